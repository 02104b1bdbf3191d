/* An open ELF file. An "offset" is a position in the file, and an "address" is the one that the
 * linker gave it, by which symbols and unwind tables go. Not thread-safe. */
#pragma once

#include <elfutils/libdw.h>
#include <gelf.h>
#include <sys/stat.h>

#include "formats/build_id.h"
#include "util/vec.h"

struct elf_file {
    Elf *elf;
    GElf_Ehdr header;
    struct build_id build_id;
    char *path;         /* NULL for an image in memory */
    int fd;             /* -1 for an image in memory */
    struct stat status; /* when it was opened */
    int64_t checked_ns; /* when it was last seen to be so */
    void *image;
    VEC(GElf_Phdr) segments;
    Dwarf_CFI *eh_frame;
    bool eh_frame_read;
    Elf *bare; /* what `eh_frame` was read from, if not `elf` */
    void *bare_image;
};

/* Both return NULL for anything but ELF. The first never blocks on a pipe or a device, and the
 * second takes `image`, which came from malloc(). */
struct elf_file *elf_file_open(const char *path);
struct elf_file *elf_file_from_image(void *image, size_t size);
void elf_file_destroy(struct elf_file *file);

/* False once the file has been written over, after which nothing in it may be read. */
bool elf_file_is_intact(struct elf_file *file);

Elf_Scn *elf_file_section(const struct elf_file *file, const char *name);
/* False for a separate debug file, which has the headers of code but none of it. */
bool elf_file_has_code(const struct elf_file *file);
bool elf_file_has_dwarf(const struct elf_file *file);

/* The address of code at `offset`. */
bool elf_file_address(const struct elf_file *file, uint64_t offset, uint64_t *address);
/* The `size` bytes at `offset`, or NULL. */
const uint8_t *elf_file_bytes(const struct elf_file *file, uint64_t offset, size_t size);

/* NULL if it has none. */
Dwarf_CFI *elf_file_eh_frame(struct elf_file *file);
/* Where the unwind tables say that the function around `address` starts. */
bool elf_file_function_start(struct elf_file *file, uint64_t address, uint64_t *start);
