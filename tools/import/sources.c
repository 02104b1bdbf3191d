#include "import/sources.h"

#include <dirent.h>
#include <errno.h>
#include <string.h>
#include <sys/stat.h>
#include <sys/sysmacros.h>

#include "control/journal.h"
#include "import/archive_reader.h"
#include "import/file_kinds.h"
#include "import/unpacker.h"
#include "util/alloc.h"
#include "util/message.h"

struct unpacking {
    struct sources *sources;
    bool is_repeat;
};

/* Takes over the file and its path. */
static bool add_known(struct sources *sources, struct input_file *file, char *path, bool is_repeat)
{
    struct source source = {path, *file, import_find_reader(file), sources->input_count, is_repeat};

    if (source.reader) {
        vec_push(&sources->list, source);
    } else {
        input_file_finish(file);
        free(path);
    }
    return source.reader;
}

static void add_member(void *user, struct input_file *member, char *path)
{
    const struct unpacking *unpacking = user;

    member->unpack_budget = &unpacking->sources->unpack_budget;
    if (archive_recognises(member)) {
        message("%s: an archive inside an archive; unpack the outer one first", path);
        input_file_finish(member);
        free(path);
    } else {
        add_known(unpacking->sources, member, path, unpacking->is_repeat);
    }
}

static void add_archive(struct sources *sources, const struct input_file *file, bool is_repeat)
{
    size_t first = sources->list.count;

    sources->unpack_budget += unpacker_limit(file->size);
    if (!archive_unpack(file, add_member, &(struct unpacking){sources, is_repeat})) {
        for (; sources->list.count > first; sources->list.count--) {
            input_file_finish(&vec_last(&sources->list)->file);
            free(vec_last(&sources->list)->path);
        }
    } else if (sources->list.count == first) {
        message("%s: no capture in this archive", file->path);
    }
}

static bool was_seen(struct sources *sources, const struct stat *status)
{
    uint32_t device = major(status->st_dev) << 20 | minor(status->st_dev);
    bool seen = map_get(&sources->seen, status->st_ino, device);

    map_put(&sources->seen, status->st_ino, device, 1);
    return seen;
}

/* A folder may hold other things, so there only unreadable files are reported. An archive in it is
 * most likely of the folder itself. */
static void add_file(struct sources *sources, const char *name, bool in_folder)
{
    struct input_file file;
    struct stat status;

    if (stat(name, &status)) {
        message("%s: %s", name, strerror(errno));
        return;
    }
    if (in_folder && (!S_ISREG(status.st_mode) || !strcmp(basename(name), JOURNAL_NAME)))
        return;

    char *path = xstrdup(name);
    const char *problem = input_file_init(&file, path);
    if (problem || !file.size) {
        message("%s: %s", path, problem ? problem : "the file is empty");
    } else if (!archive_recognises(&file)) {
        const char *kind = file_kind(&file);
        if (!add_known(sources, &file, path, was_seen(sources, &status)) && !in_folder)
            message("%s: not a capture, nor any other file that qprof reads%s%s", name,
                    *kind ? "; it is " : "", kind);
        return;
    } else if (!in_folder) {
        add_archive(sources, &file, was_seen(sources, &status));
    }
    input_file_finish(&file);
    free(path);
}

static void add_folder(struct sources *sources, const char *path)
{
    const char *separator = path[strlen(path) - 1] == '/' ? "" : "/";
    size_t first = sources->list.count;
    struct dirent **entries;
    bool has_folders = false;

    int count = scandir(path, &entries, NULL, versionsort);
    if (count < 0) {
        message("%s: %s", path, strerror(errno));
        return;
    }
    for (int i = 0; i < count; i++) {
        char *file_path = xasprintf("%s%s%s", path, separator, entries[i]->d_name);
        add_file(sources, file_path, true);
        has_folders |= entries[i]->d_type == DT_DIR && *entries[i]->d_name != '.';
        free(file_path);
        free(entries[i]);
    }
    free(entries);
    if (sources->list.count == first)
        message("%s: no capture in this folder%s", path,
                has_folders ? "; if it is in a folder inside, name that one" : "");
}

bool sources_add(struct sources *sources, const char *path)
{
    size_t first = sources->list.count;
    struct stat status;

    if (!stat(path, &status) && S_ISDIR(status.st_mode))
        add_folder(sources, path);
    else
        add_file(sources, path, false);
    sources->input_count++;
    return sources->list.count > first;
}

bool sources_add_all(struct sources *sources, const struct import_options *options)
{
    bool ok = true;

    for (size_t i = 0; i < options->path_count; i++)
        ok &= sources_add(sources, options->paths[i]);
    return ok;
}

bool sources_add_bytes(struct sources *sources, const char *name, const void *bytes, size_t size)
{
    char *path = xstrdup(name);
    struct input_file file = {.path = path, .bytes = bytes, .size = size};
    size_t first = sources->list.count;

    if (archive_recognises(&file)) {
        add_archive(sources, &file, false);
        free(path);
    } else {
        add_known(sources, &file, path, false);
    }
    sources->input_count++;
    return sources->list.count > first;
}

void sources_finish(struct sources *sources)
{
    vec_foreach (source, &sources->list) {
        input_file_finish(&source->file);
        free(source->path);
    }
    vec_finish(&sources->list);
    map_finish(&sources->seen);
}
