/* Finds binaries and separate debug files. It never returns a file of another build. The caller
 * owns each result, which is NULL if nothing was found. Not thread-safe. */
#pragma once

#include "symbols/debuginfod.h"
#include "symbols/elf_file.h"

struct file_search {
    const char *const *folders; /* the user's own, searched at any depth; borrowed */
    size_t folder_count;
    bool use_debuginfod;

    VEC(struct indexed_file) index; /* of `folders` */
    bool indexed;
};

void file_search_finish(struct file_search *search);

/* Looks in the user's folders, the system's and perf's build-id folders, and on debuginfod. */
struct elf_file *file_search_by_id(struct file_search *search, const struct build_id *id,
                                   enum file_role role);

/* Looks for the file that the binary's .gnu_debuglink names. `path` is where the binary is
 * installed, which need not be where it was opened. */
struct elf_file *file_search_by_link(struct file_search *search, const struct elf_file *binary,
                                     const char *path);
