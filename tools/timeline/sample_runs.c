#include "timeline/sample_runs.h"

#include "util/alloc.h"
#include "util/progress.h"

/* Stacks that differ only in their lines are one here, and go by the lowest of their ids. */
struct node {
    stack_id same;
    stack_id caller;
    uint32_t depth; /* 1 for a root */
    string_id name;
};

struct sample_runs {
    const struct timeline *timeline;
    struct node *nodes;
    uint16_t *shared; /* by sample: how many of the runs of the one before go on in it */
    VEC(struct sample_run) open;
};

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

/* The functions that each node calls. Most call only one, which is then not in the map. */
struct callees {
    stack_id *first;
    struct map others;
};

/* Returns the first stack that came with this function and this caller. */
static stack_id find_same(struct callees *callees, const struct profile *profile, stack_id caller,
                          stack_id id)
{
    stack_id same = callees->first[caller];

    if (!same)
        return callees->first[caller] = id;

    const struct stack_frame *frame = profile_frame(profile, id);
    const struct stack_frame *first = profile_frame(profile, same);
    uint64_t function = (uint64_t)frame->binary << 32 | frame->name;
    if (frame->binary == first->binary && frame->name == first->name)
        return same;
    same = map_get(&callees->others, function, caller);
    if (!same)
        map_put(&callees->others, function, caller, same = id);
    return same;
}

static struct node *find_nodes(const struct profile *profile)
{
    struct node *nodes = xcalloc(profile->stacks.count, sizeof(*nodes));
    struct callees callees = {.first = xcalloc(profile->stacks.count, sizeof(*callees.first))};

    for (stack_id id = 1; id < profile->stacks.count; id++) {
        const struct node *caller = &nodes[profile_caller(profile, id)];

        if (caller->depth == UINT16_MAX)
            nodes[id] = *caller;
        else
            nodes[id] = (struct node){find_same(&callees, profile, caller->same, id), caller->same,
                                      caller->depth + 1, profile_frame(profile, id)->name};
    }
    map_finish(&callees.others);
    free(callees.first);
    return nodes;
}

static uint16_t shared_depth(const struct node *nodes, stack_id one, stack_id other)
{
    for (one = nodes[one].same, other = nodes[other].same; one != other;) {
        if (one > other)
            one = nodes[one].caller;
        else
            other = nodes[other].caller;
    }
    return (uint16_t)nodes[one].depth;
}

/* Where runs begin with this sample (direction -1), or end with it (+1). */
static int64_t edge_ns(const struct sample_runs *runs, size_t index, int direction)
{
    const struct timeline *timeline = runs->timeline;
    const sample_list *samples = &timeline->profile.samples;
    size_t second = index + (direction > 0);

    if (second && second < samples->count) {
        const struct sample *next = &samples->items[second];
        if (runs->shared[second] || is_one_run(timeline, next - 1, next))
            return next->time_ns - (next->time_ns - next[-1].time_ns) / 2;
    }
    return run_edge_ns(timeline, index, direction);
}

/* From the innermost outwards, each ends no sooner than the one before. */
static void open_runs(struct sample_runs *runs, size_t first, track_id track)
{
    const struct profile *profile = &runs->timeline->profile;
    const struct node *node = &runs->nodes[profile->samples.items[first].stack];
    size_t from = runs->open.count, end = first;
    int64_t begin_ns = edge_ns(runs, first, -1), end_ns = begin_ns;

    vec_reserve(&runs->open, node->depth - from);
    for (runs->open.count = node->depth; node->depth > from; node = &runs->nodes[node->caller]) {
        if (end == first || runs->shared[end] >= node->depth) {
            do
                end++;
            while (runs->shared[end] >= node->depth);
            end_ns = MAX(edge_ns(runs, end - 1, +1), begin_ns);
        }
        runs->open.items[node->depth - 1] = (struct sample_run){
            begin_ns, end_ns, track, node->name, node->depth - 1, (uint32_t)(end - first)};
    }
}

uint64_t sample_runs_visit(const struct timeline *timeline, sample_run_visitor *visit, void *user)
{
    const sample_list *samples = &timeline->profile.samples;
    struct sample_runs runs = {
        .timeline = timeline,
        .nodes = find_nodes(&timeline->profile),
        .shared = xcalloc(samples->count + 1, sizeof(*runs.shared)),
    };
    uint64_t count = 0;

    progress_step(samples->count, "writing sampled stacks");
    for (size_t i = 1; i < samples->count; i++) {
        const struct sample *sample = &samples->items[i];
        if (is_one_run(timeline, sample - 1, sample))
            runs.shared[i] = shared_depth(runs.nodes, sample[-1].stack, sample->stack);
    }
    for (size_t i = 0; i < samples->count; i++) {
        const struct sample *sample = &samples->items[i];
        track_id track = timeline->threads.items[sample->thread].sample_track;
        size_t depth = runs.open.count;

        progress_set(i);
        if (track && runs.nodes[sample->stack].depth > depth)
            open_runs(&runs, i, track);
        for (; depth < runs.open.count; depth++, count++)
            visit(user, &runs.open.items[depth], false);
        while (runs.open.count > runs.shared[i + 1])
            visit(user, &runs.open.items[--runs.open.count], true);
    }
    vec_finish(&runs.open);
    free(runs.shared);
    free(runs.nodes);
    return count;
}
