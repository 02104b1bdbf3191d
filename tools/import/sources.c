#include "import/sources.h"

#include <dirent.h>
#include <errno.h>
#include <fnmatch.h>
#include <string.h>
#include <sys/stat.h>

#include "common/journal.h"
#include "import/copies.h"
#include "import/file_kinds.h"
#include "import/readers.h"
#include "util/alloc.h"
#include "util/message.h"
#include "util/progress.h"

/* A browser may pack a download once more. A file that unpacks to itself has to end somewhere. */
#define MAX_LAYERS 4

enum origin {
    NAMED,
    IN_FOLDER,
    IN_ARCHIVE,
};

/* It owns its file and its path. */
struct candidate {
    char *path;
    struct input_file file;
    enum origin origin;
    unsigned layers; /* of packing that it was in */
};

struct gathering {
    struct sources *sources;
    VEC(struct candidate) archives; /* opened last, when the files beside them are known */
    const char *journal;            /* a path that named one */
    bool failed;
};

static void discard(struct candidate *candidate)
{
    input_file_finish(&candidate->file);
    free(candidate->path);
}

static void drop_from(struct sources *sources, size_t first)
{
    for (; sources->list.count > first; sources->list.count--) {
        input_file_finish(&vec_last(&sources->list)->file);
        free(vec_last(&sources->list)->path);
    }
}

static bool is_capture_file(const char *path)
{
    return !fnmatch("@(*.qprof|*.notes|perf.data)", basename(path), FNM_EXTMATCH | FNM_CASEFOLD);
}

/* A folder or an archive may hold other things, so there only what was meant for qprof is named. */
static void report_unknown(const struct candidate *candidate)
{
    const char *path = candidate->path;
    const char *flaw = candidate->file.size ? file_flaw(&candidate->file) : NULL;

    if (flaw) {
        message("%s: %s", path, flaw);
    } else if (!candidate->file.size && (candidate->origin == NAMED || is_capture_file(path))) {
        message("%s: the file is empty", path);
    } else if (candidate->origin == NAMED) {
        const char *kind = file_kind(&candidate->file);
        message("%s: not a capture, nor any other file that qprof reads%s%s", path,
                *kind ? "; it is " : "", kind);
    }
}

static void add_plain(struct gathering *gathering, struct candidate candidate)
{
    const struct reader *reader = candidate.file.size ? readers_find(&candidate.file) : NULL;

    if (reader) {
        vec_push(&gathering->sources->list,
                 (struct source){candidate.path, candidate.file, reader, false});
    } else {
        report_unknown(&candidate);
        discard(&candidate);
    }
}

/* Replaces a packed file with what it holds. Returns false if there is nothing. */
static bool unwrap(struct gathering *gathering, struct candidate *candidate)
{
    struct candidate inner = {.origin = candidate->origin, .layers = candidate->layers + 1};
    struct candidate none;

    if (inner.layers > MAX_LAYERS) {
        message("%s: packed more than %d times over, so it is refused", candidate->path,
                MAX_LAYERS);
        gathering->failed = true;
        discard(candidate);
        return false;
    }
    progress_step(candidate->file.size, "unpacking %s", basename(candidate->path));

    struct archive_reader *reader =
        archive_reader_create(&candidate->file, &gathering->sources->unpacked);
    bool has_file = archive_reader_next(reader, &inner.file, &inner.path);
    if (has_file && archive_reader_next(reader, &none.file, &none.path))
        discard(&none);

    bool refused = archive_reader_refuses(reader);
    archive_reader_destroy(reader);
    discard(candidate);
    *candidate = inner;
    if (has_file && refused)
        discard(candidate);
    gathering->failed |= refused;
    return has_file && !refused;
}

static void add_candidate(struct gathering *gathering, struct candidate candidate)
{
    enum packing packing;

    while ((packing = candidate.file.size ? archive_packing(&candidate.file) : PACKING_NONE) ==
           PACKING_ONE_FILE) {
        if (!unwrap(gathering, &candidate))
            return;
    }
    if (packing == PACKING_NONE) {
        add_plain(gathering, candidate);
    } else if (candidate.origin == IN_ARCHIVE) {
        message("%s: an archive inside an archive; unpack the outer one first", candidate.path);
        discard(&candidate);
    } else {
        vec_push(&gathering->archives, candidate);
    }
}

/* The source that lies beside the archive under the name of one of its members, or NULL. */
static const char *find_namesake(const struct sources *sources, size_t count, const char *archive,
                                 const char *member)
{
    size_t folder_length = (size_t)(basename(archive) - archive);

    for (size_t i = 0; i < count; i++) {
        const char *path = sources->list.items[i].path;
        if (!strncmp(path, archive, folder_length) &&
            !strcasecmp(path + folder_length, basename(member)))
            return path;
    }
    return NULL;
}

/* An archive beside a capture's files may be of those very files, as `pack` rewrote them, or of
 * something else altogether. It is read if it only adds to them. */
static bool add_members(struct gathering *gathering, const struct candidate *archive,
                        struct archive_reader *reader, size_t plain_count)
{
    struct sources *sources = gathering->sources;
    struct candidate member = {.origin = IN_ARCHIVE, .layers = archive->layers + 1};

    while (!gathering->failed && archive_reader_next(reader, &member.file, &member.path)) {
        const char *namesake = find_namesake(sources, plain_count, archive->path, member.path);
        size_t count = sources->list.count;

        add_candidate(gathering, member);
        if (namesake) {
            message("%s: passed over, since it holds another %s", archive->path,
                    basename(namesake));
            return false;
        }
        if (archive->origin == IN_FOLDER && sources->list.count == count && !gathering->failed) {
            message("%s: passed over, since it holds files that qprof does not read; name it as an "
                    "input to read the rest",
                    archive->path);
            return false;
        }
    }
    return true;
}

static void add_archive(struct gathering *gathering, const struct candidate *archive,
                        size_t plain_count)
{
    struct sources *sources = gathering->sources;
    size_t first = sources->list.count;

    progress_step(archive->file.size, "unpacking %s", basename(archive->path));

    struct archive_reader *reader = archive_reader_create(&archive->file, &sources->unpacked);
    bool is_wanted = add_members(gathering, archive, reader, plain_count);
    gathering->failed |= archive_reader_refuses(reader);
    archive_reader_destroy(reader);
    if (!is_wanted || gathering->failed)
        drop_from(sources, first);
    else if (sources->list.count == first)
        message("%s: no capture in this archive", archive->path);
    else
        copies_mark_repacked(&sources->list, plain_count, first);
}

static void add_file(struct gathering *gathering, const char *path, enum origin origin)
{
    struct candidate candidate = {xstrdup(path), .origin = origin};
    const char *problem = input_file_init(&candidate.file, candidate.path);

    if (!problem) {
        add_candidate(gathering, candidate);
        return;
    }
    message("%s: %s", path, problem);
    gathering->failed |= origin == NAMED;
    free(candidate.path);
}

static bool is_journal(const char *path)
{
    return !strcasecmp(basename(path), JOURNAL_NAME);
}

static void add_folder(struct gathering *gathering, const char *path)
{
    const char *separator = path[strlen(path) - 1] == '/' ? "" : "/";
    size_t before = gathering->sources->list.count + gathering->archives.count;
    struct dirent **entries;
    bool has_folders = false;

    int count = scandir(path, &entries, NULL, versionsort);
    if (count < 0) {
        message("%s: %s", path, strerror(errno));
        gathering->failed = true;
        return;
    }
    for (int i = 0; i < count; i++) {
        char *file_path = xasprintf("%s%s%s", path, separator, entries[i]->d_name);
        struct stat status;

        if (stat(file_path, &status))
            message("%s: %s", file_path, strerror(errno));
        else if (S_ISREG(status.st_mode) && !is_journal(file_path) && !gathering->failed)
            add_file(gathering, file_path, IN_FOLDER);
        has_folders |= entries[i]->d_type == DT_DIR && *entries[i]->d_name != '.';
        free(file_path);
        free(entries[i]);
    }
    free(entries);
    if (gathering->sources->list.count + gathering->archives.count == before && !gathering->failed)
        message("%s: no capture in this folder%s", path,
                has_folders ? "; if it is in a folder inside, name that one" : "");
}

static void add_path(struct gathering *gathering, const char *path)
{
    struct stat status;
    bool exists = !stat(path, &status);

    if (exists && S_ISDIR(status.st_mode))
        add_folder(gathering, path);
    else if (exists && is_journal(path))
        gathering->journal = path;
    else
        add_file(gathering, path, NAMED);
}

static bool finish_gathering(struct gathering *gathering)
{
    struct sources *sources = gathering->sources;
    size_t plain_count = sources->list.count;

    vec_foreach (archive, &gathering->archives) {
        if (!gathering->failed)
            add_archive(gathering, archive, plain_count);
        discard(archive);
    }
    vec_finish(&gathering->archives);
    if (!gathering->failed)
        copies_mark(&sources->list);
    progress_end();
    if (gathering->journal && !sources->list.count)
        message("%s: only controls a recording; name its folder", gathering->journal);
    return !gathering->failed && sources->list.count;
}

bool sources_add_all(struct sources *sources, const struct import_options *options)
{
    struct gathering gathering = {.sources = sources};

    for (size_t i = 0; i < options->path_count; i++)
        add_path(&gathering, options->paths[i]);
    return finish_gathering(&gathering);
}

bool sources_add(struct sources *sources, const char *path)
{
    return sources_add_all(sources, &(struct import_options){.paths = &path, .path_count = 1});
}

bool sources_add_bytes(struct sources *sources, const char *name, const void *bytes, size_t size)
{
    struct gathering gathering = {.sources = sources};
    char *path = xstrdup(name);
    size_t first = sources->list.count;

    add_candidate(&gathering,
                  (struct candidate){path, {.path = path, .bytes = bytes, .size = size}, NAMED, 0});
    return finish_gathering(&gathering) && sources->list.count > first;
}

void sources_finish(struct sources *sources)
{
    drop_from(sources, 0);
    vec_finish(&sources->list);
}

uint64_t sources_divisible_size(const struct sources *sources)
{
    bool has_frames = false;
    uint64_t size = 0;

    vec_foreach (source, &sources->list) {
        has_frames |= source->reader->gives & INPUT_CALLS;
        if (!source->is_repeat && source->reader->reads_excerpts)
            size += source->file.size;
    }
    return has_frames ? size : 0;
}
