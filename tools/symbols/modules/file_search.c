#include "symbols/modules/file_search.h"

#include <dirent.h>
#include <elfutils/libdwelf.h>
#include <lzma.h>
#include <string.h>

#include "symbols/pe/pdb.h"
#include "symbols/pe/pe_file.h"
#include "util/alloc.h"

#define SYSTEM_DEBUG_FOLDER "/usr/lib/debug"

struct indexed_file {
    char *path;
    struct build_id build_id;
    enum indexed_kind kind;
};

void file_search_finish(struct file_search *search)
{
    vec_foreach (file, &search->index)
        free(file->path);
    vec_finish(&search->index);
}

static void index_file(struct file_search *search, const char *path)
{
    struct elf_file *elf = elf_file_open(path);
    struct pe_file *pe = elf ? NULL : pe_file_open(path);
    struct indexed_file entry = {.kind = INDEXED_PDB};

    if (elf) {
        entry.build_id = elf->build_id;
        entry.kind = elf_file_has_dwarf(elf) ? INDEXED_ELF_WITH_DWARF : INDEXED_ELF;
    } else if (pe) {
        entry.build_id = pe->build_id;
        entry.kind = pe_file_has_names(pe) ? INDEXED_PE_WITH_NAMES : INDEXED_PE;
    } else {
        entry.build_id = pdb_build_id(path);
    }
    if (elf || pe || entry.build_id.size) {
        entry.path = xstrdup(path);
        vec_push(&search->index, entry);
    }
    elf_file_destroy(elf);
    pe_file_destroy(pe);
}

/* Follows links to files, as build-id folders need, but not links to folders, which can loop. */
static void index_folder(struct file_search *search, const char *folder)
{
    struct dirent **entries = NULL;
    int count = scandir(folder, &entries, NULL, alphasort);

    for (int i = 0; i < count; i++) {
        const char *name = entries[i]->d_name;
        char *path = xasprintf("%s/%s", folder, name);
        struct stat status;

        if (lstat(path, &status) || !S_ISDIR(status.st_mode))
            index_file(search, path);
        else if (strcmp(name, ".") != 0 && strcmp(name, "..") != 0)
            index_folder(search, path);
        free(path);
        free(entries[i]);
    }
    free(entries);
}

static void index_folders(struct file_search *search)
{
    for (size_t i = 0; !search->indexed && i < search->folder_count; i++)
        index_folder(search, search->folders[i]);
    search->indexed = true;
}

const char *file_search_indexed(struct file_search *search, const struct build_id *id,
                                enum indexed_kind kind)
{
    index_folders(search);
    vec_foreach (entry, &search->index) {
        if (entry->kind == kind && build_id_matches(&entry->build_id, id))
            return entry->path;
    }
    return NULL;
}

static bool can_serve(const struct elf_file *file, enum file_role role)
{
    if (role == FILE_BINARY)
        return elf_file_has_code(file);
    return elf_file_has_dwarf(file) || elf_file_section(file, ".symtab");
}

/* Takes `path`, which may be NULL. */
static struct elf_file *try_id(char *path, const struct build_id *id, enum file_role role)
{
    struct elf_file *file = path ? elf_file_open(path) : NULL;

    free(path);
    if (file && build_id_matches(&file->build_id, id) && can_serve(file, role))
        return file;
    elf_file_destroy(file);
    return NULL;
}

static struct elf_file *search_index(struct file_search *search, const struct build_id *id,
                                     enum file_role role, enum indexed_kind kind)
{
    struct elf_file *file = NULL;

    index_folders(search);
    vec_foreach (entry, &search->index) {
        if (!file && entry->kind == kind && build_id_matches(&entry->build_id, id))
            file = try_id(xstrdup(entry->path), id, role);
    }
    return file;
}

static struct elf_file *search_id_folders(const struct build_id *id, enum file_role role)
{
    static const char *const perf_names[] = {"debug", "elf", "vdso"};
    struct build_id_text hex = build_id_text(id);
    const char *home = getenv("HOME");
    struct elf_file *file = try_id(xasprintf(SYSTEM_DEBUG_FOLDER "/.build-id/%.2s/%s%s", hex.text,
                                             hex.text + 2, role == FILE_DEBUG ? ".debug" : ""),
                                   id, role);

    for (size_t i = 0; !file && home && i < ARRAY_SIZE(perf_names); i++) {
        file = try_id(xasprintf("%s/.debug/.build-id/%.2s/%s/%s", home, hex.text, hex.text + 2,
                                perf_names[i]),
                      id, role);
    }
    return file;
}

/* Of two files that may each be NULL, keeps the first unless only the second has DWARF. */
static struct elf_file *keep_better(struct elf_file *first, struct elf_file *second)
{
    bool take_second = !first || (second && elf_file_has_dwarf(second));

    elf_file_destroy(take_second ? first : second);
    return take_second ? second : first;
}

static bool is_enough(const struct elf_file *file, enum file_role role)
{
    return file && (role == FILE_BINARY || elf_file_has_dwarf(file));
}

struct elf_file *file_search_by_id(struct file_search *search, const struct build_id *id,
                                   enum file_role role)
{
    if (!id->size)
        return NULL;

    struct elf_file *file = search_index(search, id, role, INDEXED_ELF_WITH_DWARF);
    if (!file)
        file = search_index(search, id, role, INDEXED_ELF);
    if (!is_enough(file, role))
        file = keep_better(file, search_id_folders(id, role));
    if (!is_enough(file, role) && search->use_debuginfod)
        file = keep_better(file, try_id(debuginfod_fetch(id, role), id, role));
    return file;
}

/* Takes `path`. Without a build id, the link's checksum of the whole debug file decides. */
static struct elf_file *try_link(char *path, const struct elf_file *binary, uint32_t checksum)
{
    if (binary->build_id.size)
        return try_id(path, &binary->build_id, FILE_DEBUG);

    struct elf_file *file = elf_file_open(path);
    size_t size = file ? (size_t)file->status.st_size : 0;
    const uint8_t *bytes = file ? elf_file_bytes(file, 0, size) : NULL;

    free(path);
    if (bytes && lzma_crc32(bytes, size, 0) == checksum)
        return file;
    elf_file_destroy(file);
    return NULL;
}

path_list file_search_beside(struct file_search *search, const char *path, const char *live_folder,
                             const char *name)
{
    static const char *const subfolders[] = {"", "/.debug"};
    int length = (int)(basename(path) - path);
    path_list paths = {0};

    for (size_t i = 0; i < ARRAY_SIZE(subfolders); i++) {
        if (live_folder)
            vec_push(&paths, xasprintf("%s%s/%s", live_folder, subfolders[i], name));
        if (length)
            vec_push(&paths, xasprintf("%.*s%s/%s", length - 1, path, subfolders[i], name));
    }
    vec_push(&paths, xasprintf(SYSTEM_DEBUG_FOLDER "%.*s%s", length, path, name));
    index_folders(search);
    vec_foreach (entry, &search->index) {
        if (!strcmp(basename(entry->path), name))
            vec_push(&paths, xstrdup(entry->path));
    }
    return paths;
}

static bool has_name(const char *path, const char *name)
{
    const char *own = basename(path);
    size_t length = strlen(name);

    return !strncasecmp(own, name, length) && (!own[length] || !strcasecmp(own + length, ".debug"));
}

static size_t shared_end(const char *a, const char *b)
{
    size_t a_length = strlen(a), b_length = strlen(b), count = 0;

    while (count < MIN(a_length, b_length) && a[a_length - count - 1] == b[b_length - count - 1])
        count++;
    return count;
}

static int compare_likeness(const void *a, const void *b, void *path)
{
    const char *a_path = *(char *const *)a, *b_path = *(char *const *)b;
    int order = COMPARE(shared_end(b_path, path), shared_end(a_path, path));

    return order ? order : strcmp(a_path, b_path);
}

path_list file_search_by_name(struct file_search *search, const char *path)
{
    path_list paths = {0};

    index_folders(search);
    vec_foreach (entry, &search->index) {
        if (has_name(entry->path, basename(path)))
            vec_push(&paths, xstrdup(entry->path));
    }
    if (paths.count)
        qsort_r(paths.items, paths.count, sizeof(*paths.items), compare_likeness, (void *)path);
    return paths;
}

void path_list_finish(path_list *paths)
{
    vec_foreach (path, paths)
        free(*path);
    vec_finish(paths);
}

struct elf_file *file_search_by_link(struct file_search *search, const struct elf_file *binary,
                                     const char *path, const char *live_folder)
{
    GElf_Word checksum;
    const char *name = dwelf_elf_gnu_debuglink(binary->elf, &checksum);
    struct elf_file *file = NULL;

    if (!name)
        return NULL;
    path_list paths = file_search_beside(search, path, live_folder, name);
    for (size_t i = 0; !file && i < paths.count; i++)
        file = try_link(xstrdup(paths.items[i]), binary, checksum);
    path_list_finish(&paths);
    return file;
}
