#include "analysis/attribution/counterparts.h"

#include <string.h>

#include "util/alloc.h"

enum binary_key {
    BY_PATH,
    BY_FILE,
    BY_FUNCTION,
};

/* In rising order of weight. */
enum likeness {
    SAME_ROLE = 1 << 0,
    SAME_NAME = 1 << 1,
    SAME_ENTRY = 1 << 2,
};

static const char *path_of(const struct report *report, binary_id binary)
{
    return report_text(report, report->stacks.binaries.items[binary].path);
}

void counterparts_init(struct counterparts *counterparts, struct analysis *own,
                       const struct series *own_series, struct analysis *other,
                       const struct series *other_series)
{
    const struct profile *stacks = &own->report->stacks;

    *counterparts = (struct counterparts){own, other, own_series, .other_series = other_series};
    for (binary_id id = 1; id < stacks->binaries.count; id++) {
        string_id file = strtab_add(&counterparts->files, basename(path_of(own->report, id)));

        map_put(&counterparts->binaries, stacks->binaries.items[id].path, BY_PATH, id);
        map_put(&counterparts->binaries, file, BY_FILE, id);
    }
    vec_foreach (frame, &stacks->frames) {
        if (frame->binary && frame->kind == FRAME_NAMED)
            map_put(&counterparts->binaries, frame->name, BY_FUNCTION, frame->binary);
    }
}

void counterparts_finish(struct counterparts *counterparts)
{
    vec_finish(&counterparts->stacks);
    strtab_finish(&counterparts->files);
    map_finish(&counterparts->binaries);
    map_finish(&counterparts->own_of);
    map_finish(&counterparts->other_of);
}

static string_id own_text(const struct counterparts *counterparts, string_id other)
{
    return strtab_add(&counterparts->own->report->strings,
                      report_text(counterparts->other->report, other));
}

/* Two builds may lie in two folders, and may differ in name too, as libfoo.so.1.2 and 1.3 do. */
static binary_id own_binary(struct counterparts *counterparts, binary_id other, string_id function)
{
    const struct report *report = counterparts->other->report;
    struct binary binary = report->stacks.binaries.items[other];
    string_id file = strtab_add(&counterparts->files, basename(path_of(report, other)));

    binary = (struct binary){own_text(counterparts, binary.path),
                             own_text(counterparts, binary.build_id)};

    binary_id id = map_get(&counterparts->binaries, binary.path, BY_PATH);
    id = id ? id : map_get(&counterparts->binaries, file, BY_FILE);
    id = id ? id : map_get(&counterparts->binaries, function, BY_FUNCTION);
    return id ? id : profile_binary(&counterparts->own->report->stacks, binary);
}

static stack_frame_id own_frame(struct counterparts *counterparts, stack_id other)
{
    struct stack_frame frame = *profile_frame(&counterparts->other->report->stacks, other);

    frame.name = own_text(counterparts, frame.name);
    frame.file = own_text(counterparts, frame.file);
    if (frame.binary)
        frame.binary = own_binary(counterparts, frame.binary, frame.name);
    return profile_add_frame(&counterparts->own->report->stacks, frame);
}

stack_id counterparts_own_stack(struct counterparts *counterparts, stack_id other)
{
    stack_path path = {0};
    stack_id own = 0;

    if (!counterparts || !other)
        return other;
    while (counterparts->stacks.count <= other)
        vec_push(&counterparts->stacks, 0);

    stack_id *known = counterparts->stacks.items;
    if (known[other])
        return known[other];
    profile_path(&counterparts->other->report->stacks, other, &path);
    vec_foreach (at, &path) {
        if (!known[*at])
            known[*at] =
                profile_push(&counterparts->own->report->stacks, own, own_frame(counterparts, *at));
        own = known[*at];
    }
    vec_finish(&path);
    return own;
}

/* The executors of one run. */
struct run {
    const struct analysis *analysis;
    process_id main_process;
};

/* What is the same for an executor in each run. */
struct identity {
    const char *process; /* empty for the one with the frames, whatever it is called */
    const char *name;    /* empty for a thread that kept the name of its process */
    const char *entry;
    bool is_main;
};

static struct identity identity_of(struct run run, struct executor executor)
{
    const struct timeline *timeline = run.analysis->timeline;
    const struct report *report = run.analysis->report;
    const struct thread *thread = &timeline->threads.items[executor.thread];
    process_id id = executor.queue ? lookup_queue(run.analysis->lookup, executor.queue)->process
                                   : thread->process;
    const struct process *process = &timeline->processes.items[id];
    bool is_main = executor.thread && thread->tid == process->pid;
    bool is_nameless = executor.thread && (is_main || thread->name == process->name);

    return (struct identity){
        .process = id == run.main_process ? "" : report_text(report, process->name),
        .name = is_nameless ? "" : report_executor_name(report, executor),
        .entry = report_text(report, run.analysis->graph->pools.threads[executor.thread].entry),
        .is_main = is_main,
    };
}

static unsigned likeness_of(struct identity a, struct identity b)
{
    if (a.is_main != b.is_main || strcmp(a.process, b.process) != 0 ||
        !pool_names_match(a.name, b.name))
        return 0;
    return SAME_ROLE | (strcmp(a.name, b.name) ? 0 : SAME_NAME) |
           (strcmp(a.entry, b.entry) ? 0 : SAME_ENTRY);
}

static struct executor most_alike(struct run from, struct executor executor, struct run to)
{
    const struct timeline *timeline = to.analysis->timeline;
    size_t end = executor.queue ? timeline->graphics.queues.count + 1 : timeline->threads.count;
    struct identity identity = identity_of(from, executor);
    struct executor best = {0};
    unsigned most = 0;

    for (uint32_t id = 1; id < end; id++) {
        struct executor candidate = {executor.queue ? 0 : id, executor.queue ? id : 0};
        if (!executor_equals(analysis_pool_of(to.analysis, candidate), candidate))
            continue;

        unsigned likeness = likeness_of(identity, identity_of(to, candidate));
        if (likeness > most) {
            most = likeness;
            best = candidate;
        }
    }
    return best;
}

/* Each must be the other's best match, so that a new thread is not taken for an old one. */
static struct executor pair(struct map *known, struct run from, struct executor executor,
                            struct run to)
{
    executor = analysis_pool_of(from.analysis, executor);
    if (from.analysis->timeline == to.analysis->timeline || (!executor.thread && !executor.queue))
        return executor;

    /* One more than the id, since the map has no room for 0. */
    uint32_t id = map_get(known, executor.thread, executor.queue);
    if (!id) {
        struct executor match = most_alike(from, executor, to);
        id = match.thread + match.queue;
        id = id && executor_equals(most_alike(to, match, from), executor) ? id + 1 : 1;
        map_put(known, executor.thread, executor.queue, id);
    }
    return executor.queue ? (struct executor){.queue = id - 1}
                          : (struct executor){.thread = id - 1};
}

static struct run own_run(const struct counterparts *counterparts)
{
    return (struct run){counterparts->own, counterparts->own_series->process};
}

static struct run other_run(const struct counterparts *counterparts)
{
    return (struct run){counterparts->other, counterparts->other_series->process};
}

struct executor counterparts_own_executor(struct counterparts *counterparts, struct executor other)
{
    return counterparts
               ? pair(&counterparts->own_of, other_run(counterparts), other, own_run(counterparts))
               : other;
}

struct executor counterparts_other_executor(struct counterparts *counterparts, struct executor own)
{
    return counterparts
               ? pair(&counterparts->other_of, own_run(counterparts), own, other_run(counterparts))
               : own;
}

const struct counter *counterparts_other_counter(struct counterparts *counterparts,
                                                 const struct counter *own)
{
    if (!counterparts || !own || counterparts->own->timeline == counterparts->other->timeline)
        return own;

    thread_id thread =
        counterparts_other_executor(counterparts, (struct executor){.thread = own->thread}).thread;
    if (own->thread && !thread)
        return NULL;
    return timeline_find_counter(counterparts->other->timeline, 0, thread,
                                 report_text(counterparts->own->report, own->name));
}

bool counterparts_may_have_moved(const struct counterparts *counterparts, stack_id own)
{
    if (!counterparts)
        return false;

    const struct report *report = counterparts->own->report, *other = counterparts->other->report;
    const struct stack_frame *frame = profile_frame(&report->stacks, own);
    const char *build_id =
        report_text(report, report->stacks.binaries.items[frame->binary].build_id);
    bool has_other_build = false;

    if (frame->kind != FRAME_UNNAMED)
        return false;
    vec_foreach (binary, &counterparts->other->timeline->profile.binaries) {
        if (!strcmp(basename(report_text(other, binary->path)), report_module(report, own)))
            has_other_build |= strcmp(report_text(other, binary->build_id), build_id) != 0;
    }
    return has_other_build;
}
