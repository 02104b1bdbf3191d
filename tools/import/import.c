#include "import/import.h"

#include <assert.h>
#include <dirent.h>
#include <errno.h>
#include <string.h>
#include <sys/stat.h>

#include "import/base/jit_files.h"
#include "import/file_kinds.h"
#include "import/io/archive_reader.h"
#include "import/readers.h"
#include "import/sources.h"
#include "import/units/inferred_frames.h"
#include "symbols/names/names.h"
#include "timeline/compile_frames.h"
#include "timeline/jit_slices.h"
#include "timeline/stack_slices.h"
#include "util/alloc.h"
#include "util/message.h"
#include "util/progress.h"

typedef VEC(const struct source *) source_queue;

/* An empty excerpt asks for nothing but frames, and the ids of their threads. One with a sieve asks
 * only when the frames were. */
static bool is_needed(const struct timeline *timeline, const struct source *source)
{
    unsigned surveyed = INPUT_CALLS | (timeline->sieve.is_on ? 0 : INPUT_CONTAINER_IDS);

    return !source->is_repeat &&
           (!timeline->is_excerpt || timeline->excerpt.count || source->reader->gives & surveyed);
}

static unsigned still_to_come(const source_queue *unread)
{
    unsigned data = 0;

    vec_foreach (source, unread)
        data |= (*source)->reader->gives;
    return data;
}

/* Reads the files that need nothing more, and leaves the others. Returns whether any was of use. */
static bool read_round(struct timeline *timeline, source_queue *unread,
                       const struct import_options *options)
{
    unsigned missing = still_to_come(unread);
    size_t left = 0;
    bool useful = false;

    vec_foreach (item, unread) {
        const struct source *source = *item;
        if (source->reader->needs & missing) {
            unread->items[left++] = source;
        } else if (!*options->refused) {
            progress_step(source->file.size, "reading %s", basename(source->file.path));
            useful |= source->reader->read(timeline, &source->file, options);
        }
    }
    assert(left < unread->count); /* or else readers need each other */
    unread->count = left;
    return useful;
}

static bool read_sources(struct timeline *timeline, const struct sources *sources,
                         const struct import_options *options)
{
    bool useful = timeline->is_excerpt && !timeline->excerpt.count;
    source_queue unread = {0};

    vec_foreach (source, &sources->list) {
        if (is_needed(timeline, source))
            vec_push(&unread, source);
    }
    /* The threads' states take the stacks of sleeps, once the JIT code in those is named. */
    while (still_to_come(&unread) & (INPUT_SCHEDULE | INPUT_JIT_CODE))
        useful |= read_round(timeline, &unread, options);
    jit_inputs_finish(options->jit);
    schedule_build(&timeline->schedule);
    while (unread.count)
        useful |= read_round(timeline, &unread, options);
    vec_finish(&unread);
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
    names.observe = options.observe_address;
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
    inferred_frames_add(timeline);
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
    else if (!file_is_own_trace(&file) && (archive_packing(&file) || readers_find(&file)))
        problem = "holds a capture, a log or an archive, which would be lost";
    else if (!file_is_own_output(&file) && !(suffix && !strcmp(suffix, ".pftrace")))
        problem = "is no earlier trace or page of qprof's, and would be lost";
    input_file_finish(&file);
    if (problem)
        message("%s: %s; remove it, or name another file", path, problem);
    return !problem;
}
