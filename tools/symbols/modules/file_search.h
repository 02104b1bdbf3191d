/* Finds binaries and separate debug files. Only a search by name can give a file of another build.
 * The caller owns each result, which is NULL if nothing was found. Not thread-safe. */
#pragma once

#include "symbols/base/debuginfod.h"
#include "symbols/elf/elf_file.h"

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

/* Looks for the file that the binary's .gnu_debuglink names, as file_search_beside() does. */
struct elf_file *file_search_by_link(struct file_search *search, const struct elf_file *binary,
                                     const char *path, const char *live_folder);

enum indexed_kind {
    INDEXED_ELF,
    INDEXED_ELF_WITH_DWARF,
    INDEXED_PE,
    INDEXED_PE_WITH_NAMES,
    INDEXED_PDB,
};

/* The path of such a file in the user's folders, which lasts as long as `search`. */
const char *file_search_indexed(struct file_search *search, const struct build_id *id,
                                enum indexed_kind kind);

typedef VEC(char *) path_list;

/* The files in the user's folders that have the name in `path`, with or without ".debug" after it
 * and in any letter case. Those whose own paths end most like it come first. */
path_list file_search_by_name(struct file_search *search, const char *path);

/* Where a file called `name` may be, which belongs to the binary that is installed at `path`.
 * Unless it is NULL, `live_folder` is that path's folder inside a container. The caller checks the
 * build. */
path_list file_search_beside(struct file_search *search, const char *path, const char *live_folder,
                             const char *name);
void path_list_finish(path_list *paths);
