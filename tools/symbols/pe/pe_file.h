/* An open Windows program or library. An "address" is relative to the image's base, as all of PE's
 * tables have it. See Microsoft's "PE Format". Not thread-safe. */
#pragma once

#include <sys/stat.h>

#include "formats/build_id.h"
#include "util/cursor.h"
#include "util/vec.h"

struct pe_section {
    char name[32];
    uint32_t address, size;
    struct cursor bytes; /* fewer than `size` if the rest are zeros */
    bool is_code;
};

struct pe_range {
    uint32_t address, size;
};

struct pe_file {
    char *path;
    int fd;
    struct stat status; /* when it was opened */
    int64_t checked_ns; /* when it was last seen to be so */
    struct cursor bytes;

    uint16_t machine; /* as in an ELF header; EM_NONE for any but x86's two */
    uint64_t image_base;
    uint32_t image_size;
    VEC(struct pe_section) sections;
    struct pe_range exports, functions;
    struct cursor symbols, strings; /* COFF's */
    const char *pdb_path;           /* on the machine that linked it, or NULL */
    /* The PDB's GUID and age, which mingw's --build-id also fills in, or else a checksum of the
     * code. Stripping changes neither. */
    struct build_id build_id;
};

/* NULL for anything but PE. Never blocks on a pipe or a device. */
struct pe_file *pe_file_open(const char *path);
void pe_file_destroy(struct pe_file *file);

/* False once the file has been written over, after which nothing in it may be read. */
bool pe_file_is_intact(struct pe_file *file);

/* These return NULL if there is none. */
const struct pe_section *pe_file_section(const struct pe_file *file, const char *name);
const struct pe_section *pe_file_section_at(const struct pe_file *file, uint64_t address);

/* The bytes from `address` to the end of its section. */
struct cursor pe_file_bytes(const struct pe_file *file, uint64_t address);
/* The name that `bytes` start with, and one in COFF's string table; or "". */
const char *pe_name(struct cursor bytes);
const char *pe_file_string(const struct pe_file *file, uint32_t offset);

/* Whether it names more than its exports. */
bool pe_file_has_names(const struct pe_file *file);

#define PE_GUID_SIZE 16

/* In the order of bytes in which a GUID is printed, as in binutils and perf, and then the age. */
struct build_id pe_build_id(const uint8_t guid[static PE_GUID_SIZE], uint32_t age);
