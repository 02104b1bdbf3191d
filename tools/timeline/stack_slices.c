#include "timeline/stack_slices.h"

#include "timeline/wine_helpers.h"
#include "util/alloc.h"

/* A shorter sleep of no known cause is left to the thread's states. */
#define MIN_SLEEP_NS 1000000

struct open_slice {
    slice_id slice;
    string_id name;
    binary_id binary;
    size_t first_sample;
};

struct runs {
    struct timeline *timeline;
    VEC(struct open_slice) open; /* root first */
    stack_path path;
    size_t sample; /* index of the one being added */
};

static track_id track_under(struct timeline *timeline, thread_id thread, const char *name)
{
    return timeline_track(timeline, timeline->threads.items[thread].process,
                          timeline_thread_track(timeline, thread), TRACK_NESTED, name);
}

/* Whether the samples are close enough to stand for the time between them, and the thread kept
 * its CPU, or lost it for no longer than a sample stands for. */
static bool is_one_run(const struct timeline *timeline, const struct sample *first,
                       const struct sample *second)
{
    if (first->thread != second->thread ||
        second->time_ns - first->time_ns > (int64_t)second->weight_ns * 5 / 2)
        return false;

    struct thread_state_range states =
        schedule_states(&timeline->schedule, first->thread, first->time_ns, second->time_ns);
    for (size_t i = 0; i < states.count; i++) {
        if (states.items[i].kind == THREAD_ASLEEP)
            return false;
    }
    return true;
}

/* Where a run that starts (direction -1) or ends (+1) with this sample does so: half a sample's
 * time away, but not past halfway to its neighbour nor outside the thread's time on the CPU. */
static int64_t run_edge_ns(const struct timeline *timeline, size_t index, int direction)
{
    const sample_list *samples = &timeline->profile.samples;
    const struct sample *sample = &samples->items[index];
    size_t other = direction < 0 ? index - 1 : index + 1;
    int64_t reach_ns = sample->weight_ns / 2;

    if (other < samples->count && samples->items[other].thread == sample->thread)
        reach_ns = MIN(reach_ns, (samples->items[other].time_ns - sample->time_ns) * direction / 2);

    const struct thread_state *state =
        schedule_state_at(&timeline->schedule, sample->thread, sample->time_ns);
    if (state && state->kind == THREAD_RUNNING) {
        int64_t limit_ns = direction < 0 ? state->begin_ns : state->end_ns;
        reach_ns = MIN(reach_ns, (limit_ns - sample->time_ns) * direction);
    }
    return sample->time_ns + reach_ns * direction;
}

static void close_slices(struct runs *runs, size_t depth, int64_t end_ns)
{
    for (; runs->open.count > depth; runs->open.count--) {
        const struct open_slice *open = vec_last(&runs->open);
        struct slice *slice = &runs->timeline->slices.items[open->slice];
        slice->end_ns = MAX(end_ns, slice->begin_ns);
        runs->timeline->args.items[slice->first_arg].value = runs->sample - open->first_sample;
    }
}

static void open_slice(struct runs *runs, track_id track, const struct stack_frame *frame,
                       int64_t begin_ns)
{
    struct slice slice = {
        .begin_ns = begin_ns,
        .track = track,
        .name = frame->name,
        .category = CATEGORY_SAMPLE,
        .flags = SLICE_INFERRED,
    };
    slice_id id = timeline_add_slice(runs->timeline, slice);

    timeline_add_arg(runs->timeline, "samples", ARG_UINT, 0);
    vec_push(&runs->open, (struct open_slice){id, frame->name, frame->binary, runs->sample});
}

static void add_sample(struct runs *runs, const struct sample *sample, int64_t begin_ns)
{
    const struct profile *profile = &runs->timeline->profile;
    size_t depth = 0;

    profile_path(profile, sample->stack, &runs->path);
    for (; depth < MIN(runs->open.count, runs->path.count); depth++) {
        const struct stack_frame *frame = profile_frame(profile, runs->path.items[depth]);
        const struct open_slice *open = &runs->open.items[depth];
        if (frame->name != open->name || frame->binary != open->binary)
            break;
    }
    close_slices(runs, depth, begin_ns);

    track_id track = track_under(runs->timeline, sample->thread, "Sampled stacks");
    for (; depth < runs->path.count; depth++)
        open_slice(runs, track, profile_frame(profile, runs->path.items[depth]), begin_ns);
}

static void add_sample_slices(struct timeline *timeline, const bool *left_out)
{
    const sample_list *samples = &timeline->profile.samples;
    struct runs runs = {.timeline = timeline};

    while (runs.sample < samples->count) {
        const struct sample *sample = &samples->items[runs.sample];
        if (left_out[timeline->threads.items[sample->thread].process]) {
            runs.sample++;
            continue;
        }
        add_sample(&runs, sample,
                   runs.open.count ? sample->time_ns - (sample->time_ns - sample[-1].time_ns) / 2
                                   : run_edge_ns(timeline, runs.sample, -1));
        runs.sample++;
        if (runs.sample == samples->count || !is_one_run(timeline, sample, sample + 1))
            close_slices(&runs, 0, run_edge_ns(timeline, runs.sample - 1, +1));
    }
    vec_finish(&runs.open);
    vec_finish(&runs.path);
}

/* One function a line, innermost first. */
static string_id stack_text(struct timeline *timeline, stack_id stack)
{
    VEC(char) text = {0};

    for (stack_id at = stack; at; at = profile_caller(&timeline->profile, at)) {
        string_id name = profile_frame(&timeline->profile, at)->name;
        if (at != stack)
            vec_push(&text, '\n');
        for (const char *letter = strtab_get(&timeline->strings, name); *letter; letter++)
            vec_push(&text, *letter);
    }
    string_id id = strtab_add_sized(&timeline->strings, text.items, text.count);
    vec_finish(&text);
    return id;
}

static void add_sleep(struct timeline *timeline, const struct thread_state *state,
                      struct map *stack_texts)
{
    struct slice slice = {
        .begin_ns = state->begin_ns,
        .end_ns = state->end_ns,
        .track = track_under(timeline, state->thread, "Sleeps"),
        .name = state->stack ? profile_frame(&timeline->profile, state->stack)->name
                             : strtab_add(&timeline->strings, "asleep"),
        .category = CATEGORY_SLEEP,
    };

    timeline_add_slice(timeline, slice);
    if (state->stack) {
        if (!map_get(stack_texts, state->stack, 0))
            map_put(stack_texts, state->stack, 0, stack_text(timeline, state->stack));
        timeline_add_arg(timeline, "stack", ARG_STRING, map_get(stack_texts, state->stack, 0));
    }
    timeline_add_text_arg(timeline, "cause", sleep_cause_name(state->sleep.cause));
    timeline_add_text_arg(timeline, "syscall", strtab_get(&timeline->strings, state->sleep.call));
    timeline_add_text_arg(timeline, "file", strtab_get(&timeline->strings, state->sleep.file));
    if (state->waker)
        timeline_add_arg(timeline, "waker_tid", ARG_INT,
                         (uint64_t)timeline->threads.items[state->waker].tid);
}

void stack_slices_add(struct timeline *timeline)
{
    bool *left_out = wine_helpers_find(timeline);
    struct map stack_texts = {0};

    add_sample_slices(timeline, left_out);
    vec_foreach (state, &timeline->schedule.states) {
        bool is_long = state->end_ns - state->begin_ns >= MIN_SLEEP_NS;
        if (state->kind == THREAD_ASLEEP &&
            !left_out[timeline->threads.items[state->thread].process] &&
            (state->sleep.cause || (is_long && (state->stack || state->waker))))
            add_sleep(timeline, state, &stack_texts);
    }
    map_finish(&stack_texts);
    free(left_out);
}
