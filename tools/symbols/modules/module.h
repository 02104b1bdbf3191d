/* The things that code is mapped from, and the files that tell about each. An address in a module
 * is an offset: into an ELF file, from the base of a Windows image, from _text in the kernel, and
 * the address itself in anonymous memory. The table owns its modules, which stay where they are.
 * Not thread-safe. */
#pragma once

#include <sys/types.h>

#include "symbols/modules/file_search.h"
#include "symbols/pe/pe_file.h"
#include "util/strtab.h"

#define MODULE_PATH_KERNEL "[kernel]"
#define MODULE_PATH_VDSO "[vdso]"
#define MODULE_PATH_VDSO32 "[vdso32]"
#define MODULE_PATH_ANONYMOUS "[anon]"
#define MODULE_PATH_UNKNOWN "[unknown]"

struct module {
    uint32_t id; /* counts up from 1 */
    struct module_key key;
    struct build_id build_id; /* the key's, or else that of the file that matched the key */

    /* Readers set these. */
    bool same_kernel;                    /* as the one running now, going by its release */
    uint64_t kernel_text;                /* where the kernel's _text was */
    uint64_t mapped_offset, mapped_size; /* of its first executable mapping */
    uint64_t file_size;                  /* of the file that was mapped; 0 if it is not known */
    int64_t file_time_ns;                /* when that was last written */
    uint32_t image_size;                 /* 0 unless it is known to be a Windows module */

    struct pe_file *image;
    char *folder; /* reaches its folder in a container, even once that is gone; or NULL */
    int folder_fd;
    struct elf_file *binary, *debug, *shared_debug, *inflated;
    Dwarf *dwarf, *shared_dwarf;
    Dwarf_CFI *debug_frame; /* owned by `dwarf` */
    bool binary_sought, debug_sought, image_sought, dwarf_read, debug_frame_sought;
    /* The file that stands in for it on the strength of its name alone, or NULL. */
    char *namesake;
    bool other_build; /* the file at its path is not the one that was recorded */
};

struct modules {
    VEC(struct module *) all;
    struct strtab keys, paths;
    struct file_search search;
    bool symbols_only; /* names come from symbol tables alone: quick, and no program is started */
};

/* A zeroed table is empty, and searches only the system's folders. */
void modules_finish(struct modules *modules);

/* Finds the module, or adds it. */
struct module *modules_get(struct modules *modules, const struct module_key *key);

/* The same for a module of another table. It gets what readers know, and keeps its own files and
 * what they have told it. */
struct module *modules_add_twin(struct modules *modules, const struct module *module);
/* A table for another thread, which searches the same places and has a twin of each module. */
void modules_init_twin(struct modules *modules, const struct modules *original);

/* Opens the module's binary as a running process sees it, mapped at [start, end). The file then
 * stays readable when it is deleted, or its container is gone. */
void module_open_live(struct module *module, pid_t pid, uint64_t start, uint64_t end);

/* Finds out whether it is a Windows module. `pid` is that of a running process that maps it, or 0.
 */
bool module_is_image(struct modules *modules, struct module *module, pid_t pid);

/* These search on first use. They return NULL if there is none, or if it has changed since. */
struct pe_file *module_image(struct modules *modules, struct module *module);
struct elf_file *module_binary(struct modules *modules, struct module *module);
struct elf_file *module_debug_file(struct modules *modules, struct module *module);
Dwarf *module_dwarf(struct modules *modules, struct module *module);
Dwarf_CFI *module_debug_frame(struct modules *modules, struct module *module);

/* The address by which the module's symbols know the code at `offset`. */
bool module_address(struct modules *modules, struct module *module, uint64_t offset,
                    uint64_t *address);

bool module_is_kernel(const struct module *module);
