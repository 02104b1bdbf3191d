#include "import/import.h"

#include <dirent.h>
#include <errno.h>
#include <string.h>
#include <sys/stat.h>

#include "import/jit_inputs.h"
#include "import/perf_data.h"
#include "import/perf_script.h"
#include "import/record_notes.h"
#include "import/sideband/reader.h"
#include "import/wine/log.h"
#include "import/wine/queue_profile.h"
#include "symbols/names.h"
#include "timeline/compile_frames.h"
#include "timeline/jit_slices.h"
#include "timeline/stack_slices.h"
#include "util/alloc.h"
#include "util/message.h"

/* Files are read in this order of formats, so that each finds what the earlier ones know: perf's
 * times need the sideband's clock readings, and its samples the JIT code. */
static const struct reader *const readers[] = {
    &sideband_reader,  &record_notes_reader, &jitdump_reader,  &perf_map_reader,
    &perf_data_reader, &perf_script_reader,  &wine_log_reader, &queue_profile_reader,
};

struct source {
    char *path;
    struct input_file file;
    const struct reader *reader;
    size_t input; /* index of the user's path that led here */
    dev_t device;
    ino_t inode;
};

typedef VEC(struct source) source_list;

static const struct reader *find_reader(const struct input_file *file)
{
    for (size_t i = 0; i < ARRAY_SIZE(readers); i++) {
        if (readers[i]->recognises(file))
            return readers[i];
    }
    return NULL;
}

/* Takes `path`. A folder may hold other things, so there only unreadable files are reported. */
static bool add_file(source_list *sources, char *path, size_t input, bool in_folder)
{
    struct source source = {.path = path, .input = input};
    struct stat status;

    if (stat(path, &status)) {
        message("%s: %s", path, strerror(errno));
        goto free_path;
    }
    if (in_folder && !S_ISREG(status.st_mode))
        goto free_path;
    source.device = status.st_dev;
    source.inode = status.st_ino;

    const char *problem = input_file_init(&source.file, path);
    if (problem) {
        message("%s: %s", path, problem);
        goto free_path;
    }
    source.reader = find_reader(&source.file);
    if (source.reader) {
        vec_push(sources, source);
        return true;
    }
    if (!source.file.size)
        message("%s: the file is empty", path);
    else if (!in_folder)
        message("%s: not a capture, nor any other file that qprof reads", path);

    input_file_finish(&source.file);
free_path:
    free(path);
    return false;
}

static bool add_folder(source_list *sources, const char *path, size_t input)
{
    const char *separator = path[strlen(path) - 1] == '/' ? "" : "/";
    struct dirent **entries;
    bool found = false;

    int count = scandir(path, &entries, NULL, versionsort);
    if (count < 0) {
        message("%s: %s", path, strerror(errno));
        return false;
    }
    for (int i = 0; i < count; i++) {
        char *file_path = xasprintf("%s%s%s", path, separator, entries[i]->d_name);
        found |= add_file(sources, file_path, input, true);
        free(entries[i]);
    }
    free(entries);
    if (!found)
        message("%s: no capture in this folder", path);
    return found;
}

static bool add_input(source_list *sources, const char *path, size_t input)
{
    struct stat status;

    if (!stat(path, &status) && S_ISDIR(status.st_mode))
        return add_folder(sources, path, input);
    return add_file(sources, xstrdup(path), input, false);
}

/* `qprof convert cap cap/perf.data` names one file twice. */
static bool is_repeat(const source_list *sources, const struct source *source)
{
    for (const struct source *other = sources->items; other < source; other++) {
        if (other->device == source->device && other->inode == source->inode)
            return true;
    }
    return false;
}

static bool read_sources(struct timeline *timeline, const source_list *sources,
                         const struct import_options *options)
{
    bool *useful = xcalloc(options->path_count, sizeof(*useful));
    bool ok = true;

    for (size_t i = 0; i < ARRAY_SIZE(readers); i++) {
        /* From here on the inputs are on Wine's clock, which is told by when the threads ran. */
        if (readers[i] == &wine_log_reader)
            schedule_build(&timeline->schedule);
        vec_foreach (source, sources) {
            if (source->reader == readers[i])
                useful[source->input] |= is_repeat(sources, source) ||
                                         source->reader->read(timeline, &source->file, options);
        }
    }
    for (size_t i = 0; i < options->path_count; i++)
        ok &= useful[i];
    free(useful);
    return ok;
}

static bool check_symbol_folders(const struct import_options *options)
{
    for (size_t i = 0; i < options->symbol_folder_count; i++) {
        DIR *folder = opendir(options->symbol_folders[i]);
        if (!folder) {
            message("%s: cannot read symbols from it: %s", options->symbol_folders[i],
                    strerror(errno));
            return false;
        }
        closedir(folder);
    }
    return true;
}

static bool read_with_names(struct timeline *timeline, const source_list *sources,
                            struct import_options options)
{
    struct names names = {0};
    struct jit_inputs jit = {.timeline = timeline};

    names.modules.search.folders = options.symbol_folders;
    names.modules.search.folder_count = options.symbol_folder_count;
    names.modules.search.use_debuginfod = true;
    options.names = &names;
    options.jit = &jit;

    bool ok = read_sources(timeline, sources, &options);
    jit_inputs_finish(&jit);
    names_finish(&names);
    return ok;
}

/* Works out what takes more than one input. */
static void join(struct timeline *timeline)
{
    profile_sort(&timeline->profile);
    compile_frames_insert(timeline);
    stack_slices_add(timeline);
    jit_slices_add(timeline);
}

bool import_inputs(struct timeline *timeline, const struct import_options *options)
{
    source_list sources = {0};
    bool ok = check_symbol_folders(options);

    for (size_t i = 0; i < options->path_count; i++)
        ok &= add_input(&sources, options->paths[i], i);
    ok = ok && read_with_names(timeline, &sources, *options);
    if (ok)
        join(timeline);

    vec_foreach (source, &sources) {
        input_file_finish(&source->file);
        free(source->path);
    }
    vec_finish(&sources);
    return ok;
}
