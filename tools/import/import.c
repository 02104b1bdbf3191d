#include "import/import.h"

#include <dirent.h>
#include <errno.h>
#include <string.h>
#include <sys/stat.h>

#include "import/file_kinds.h"
#include "import/io/archive_reader.h"
#include "import/jit/jit_inputs.h"
#include "import/notes/record_notes.h"
#include "import/perf/perf_data.h"
#include "import/perf/perf_script.h"
#include "import/sideband/reader.h"
#include "import/sources.h"
#include "import/wine/log.h"
#include "import/wine/queue_profile.h"
#include "symbols/names/names.h"
#include "timeline/compile_frames.h"
#include "timeline/jit_slices.h"
#include "timeline/stack_slices.h"
#include "util/alloc.h"
#include "util/message.h"
#include "util/progress.h"

/* Files are read in this order of formats, so that each finds what the earlier ones know: the
 * sideband needs the notes' ids for threads in containers, perf's times need the sideband's clock
 * readings, and its samples the JIT code. */
static const struct reader *const readers[] = {
    &record_notes_reader, &sideband_reader,    &jitdump_reader,  &perf_map_reader,
    &perf_data_reader,    &perf_script_reader, &wine_log_reader, &queue_profile_reader,
};

const struct reader *import_find_reader(const struct input_file *file)
{
    for (size_t i = 0; i < ARRAY_SIZE(readers); i++) {
        if (readers[i]->recognises(file))
            return readers[i];
    }
    return NULL;
}

/* An empty excerpt asks for nothing but frames. */
static bool is_needed(const struct timeline *timeline, const struct reader *reader)
{
    return !timeline->is_excerpt || timeline->excerpt.count || reader == &record_notes_reader ||
           reader == &sideband_reader;
}

static bool read_sources(struct timeline *timeline, const struct sources *sources,
                         const struct import_options *options)
{
    bool useful = timeline->is_excerpt && !timeline->excerpt.count;

    for (size_t i = 0; i < ARRAY_SIZE(readers); i++) {
        /* From here on the inputs are on Wine's clock, which is told by when the threads ran. */
        if (readers[i] == &wine_log_reader) {
            jit_inputs_finish(options->jit); /* renames the stacks that the schedule takes */
            schedule_build(&timeline->schedule);
        }
        vec_foreach (source, &sources->list) {
            if (source->reader != readers[i] || source->is_repeat || *options->refused ||
                !is_needed(timeline, readers[i]))
                continue;
            progress_step(source->file.size, "reading %s", basename(source->file.path));
            useful |= source->reader->read(timeline, &source->file, options);
        }
    }
    return useful && !*options->refused;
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

static bool read_with_names(struct timeline *timeline, const struct sources *sources,
                            struct import_options options)
{
    struct names names = {0};
    struct jit_inputs jit = {.timeline = timeline};
    bool refused = false;

    names.modules.search.folders = options.symbol_folders;
    names.modules.search.folder_count = options.symbol_folder_count;
    names.modules.search.use_debuginfod = true;
    names.observe = options.observe_place;
    names.observer = options.observer;
    options.names = &names;
    options.jit = &jit;
    options.refused = &refused;
    /* Each library stays open, and so does its debug file. */
    file_limit_raise();

    bool ok = read_sources(timeline, sources, &options);
    names_finish(&names);
    return ok;
}

/* Works out what takes more than one input. */
static void join(struct timeline *timeline)
{
    profile_sort(&timeline->profile);
    vec_foreach (counter, &timeline->counters)
        counter_sort(counter);
    compile_frames_insert(timeline);
    stack_slices_add(timeline);
    jit_slices_add(timeline);
}

bool import_sources(struct timeline *timeline, const struct sources *sources,
                    const struct import_options *options)
{
    bool ok = check_symbol_folders(options) && read_with_names(timeline, sources, *options);

    progress_step(0, "joining the inputs");
    if (ok)
        join(timeline);
    progress_end();
    return ok;
}

bool import_inputs(struct timeline *timeline, const struct import_options *options)
{
    struct sources sources = {0};
    bool ok = sources_add_all(&sources, options) && import_sources(timeline, &sources, options);

    sources_finish(&sources);
    return ok;
}

bool import_may_replace(const char *path)
{
    const char *suffix = strrchr(path, '.'), *problem = NULL;
    struct input_file file;
    struct stat status;

    /* Of a link, only the link is lost. */
    if (!strcmp(path, "-") || lstat(path, &status) || !S_ISREG(status.st_mode) || !status.st_size)
        return true;
    if (input_file_init(&file, path) || !(status.st_mode & S_IWUSR))
        problem = "is protected";
    else if (!file_is_own_trace(&file) && (archive_packing(&file) || import_find_reader(&file)))
        problem = "holds a capture, a log or an archive, which would be lost";
    else if (!file_is_own_output(&file) && !(suffix && !strcmp(suffix, ".pftrace")))
        problem = "is no earlier trace or page of qprof's, and would be lost";
    input_file_finish(&file);
    if (problem)
        message("%s: %s; remove it, or name another file", path, problem);
    return !problem;
}
