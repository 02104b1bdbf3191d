#include "timeline/sample_runs.h"

#include "util/alloc.h"

/* Stacks that differ only in their lines are one here, and go by the lowest of their ids. */
struct run_node {
    stack_id same;
    stack_id caller;
    uint32_t depth; /* 1 for a root */
    string_id name;
};

typedef VEC(struct sample_run) run_list;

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

static struct run_node *find_nodes(const struct profile *profile)
{
    struct run_node *nodes = xcalloc(profile->stacks.count, sizeof(*nodes));
    struct callees callees = {.first = xcalloc(profile->stacks.count, sizeof(*callees.first))};

    for (stack_id id = 1; id < profile->stacks.count; id++) {
        const struct run_node *caller = &nodes[profile_caller(profile, id)];

        if (caller->depth == UINT16_MAX)
            nodes[id] = *caller;
        else
            nodes[id] =
                (struct run_node){find_same(&callees, profile, caller->same, id), caller->same,
                                  caller->depth + 1, profile_frame(profile, id)->name};
    }
    map_finish(&callees.others);
    free(callees.first);
    return nodes;
}

static uint16_t shared_depth(const struct run_node *nodes, stack_id one, stack_id other)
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

static track_id track_of(const struct sample_runs *runs, size_t index)
{
    const struct timeline *timeline = runs->timeline;

    return timeline->threads.items[timeline->profile.samples.items[index].thread].sample_track;
}

/* How many runs the sample is in. */
static uint32_t depth_of(const struct sample_runs *runs, size_t index)
{
    stack_id stack = runs->timeline->profile.samples.items[index].stack;

    return track_of(runs, index) ? runs->nodes[stack].depth : 0;
}

/* From the innermost outwards, each ends no sooner than the one before. */
static void open_runs(const struct sample_runs *runs, run_list *open, size_t first)
{
    const struct profile *profile = &runs->timeline->profile;
    const struct run_node *node = &runs->nodes[profile->samples.items[first].stack];
    track_id track = track_of(runs, first);
    size_t from = open->count, end = first;
    int64_t begin_ns = edge_ns(runs, first, -1), end_ns = begin_ns;

    vec_reserve(open, node->depth - from);
    for (open->count = node->depth; node->depth > from; node = &runs->nodes[node->caller]) {
        if (end == first || runs->shared[end] >= node->depth) {
            do
                end++;
            while (runs->shared[end] >= node->depth);
            end_ns = MAX(edge_ns(runs, end - 1, +1), begin_ns);
        }
        open->items[node->depth - 1] = (struct sample_run){
            begin_ns, end_ns, track, node->name, node->depth - 1, (uint32_t)(end - first)};
    }
}

void sample_runs_init(struct sample_runs *runs, const struct timeline *timeline)
{
    const sample_list *samples = &timeline->profile.samples;

    *runs = (struct sample_runs){
        .timeline = timeline,
        .nodes = find_nodes(&timeline->profile),
        .shared = xcalloc(samples->count + 1, sizeof(*runs->shared)),
    };
    for (size_t i = 0; i < samples->count; i++) {
        const struct sample *sample = &samples->items[i];
        if (i && track_of(runs, i) && is_one_run(timeline, sample - 1, sample))
            runs->shared[i] = shared_depth(runs->nodes, sample[-1].stack, sample->stack);
        runs->count += depth_of(runs, i) - runs->shared[i];
    }
}

void sample_runs_finish(struct sample_runs *runs)
{
    free(runs->shared);
    free(runs->nodes);
}

static size_t first_sample(const struct sample_runs *runs, unsigned part, unsigned part_count)
{
    size_t index = 0;

    if (part == part_count)
        return runs->timeline->profile.samples.count;
    for (uint64_t begun = 0; begun < runs->count * part / part_count; index++)
        begun += depth_of(runs, index) - runs->shared[index];
    return index;
}

void sample_runs_visit(const struct sample_runs *runs, unsigned part, unsigned part_count,
                       sample_run_visitor *visit, void *user)
{
    size_t first = first_sample(runs, part, part_count);
    size_t end = first_sample(runs, part + 1, part_count);
    run_list open = {0};

    for (size_t i = first; i < end; i++) {
        if (depth_of(runs, i) > open.count)
            open_runs(runs, &open, i);
        for (size_t depth = runs->shared[i]; depth < open.count; depth++)
            visit(user, &open.items[depth], false);
        while (open.count > runs->shared[i + 1])
            visit(user, &open.items[--open.count], true);
    }
    vec_finish(&open);
}
