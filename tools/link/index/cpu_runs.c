#include "link/index/cpu_runs.h"

#include "util/merge_sort.h"

/* A recording without CPU numbers gets a lane for each thread. */
static uint32_t lane_of(const struct thread_state *run)
{
    return run->cpu == CPU_UNKNOWN ? CPU_UNKNOWN + run->thread : run->cpu;
}

static inline bool is_run_before(const void *a, const void *b, const void *unused)
{
    (void)unused;
    return ((const struct cpu_run *)a)->begin_ns < ((const struct cpu_run *)b)->begin_ns;
}

void cpu_runs_init(struct cpu_runs *runs, const struct schedule *schedule)
{
    size_t lane_count =
        CPU_UNKNOWN + (schedule->states.count ? vec_last(&schedule->states)->thread + 1 : 0);
    size_t *next = xcalloc(lane_count, sizeof(*next)), count = 0;

    *runs = (struct cpu_runs){.states = schedule->states.items};
    vec_foreach (state, &schedule->states)
        next[lane_of(state)] += state->kind == THREAD_RUNNING;
    for (size_t lane = 0; lane < lane_count; lane++) {
        size_t start = count;

        if (next[lane])
            vec_push(&runs->lane_starts, start);
        count += next[lane];
        next[lane] = start;
    }
    vec_push(&runs->lane_starts, count);
    vec_reserve(&runs->runs, count);
    runs->runs.count = count;
    vec_foreach (state, &schedule->states) {
        if (state->kind == THREAD_RUNNING)
            runs->runs.items[next[lane_of(state)]++] =
                (struct cpu_run){state->begin_ns, lane_of(state), (uint32_t)(state - runs->states)};
    }
    free(next);
    for (const size_t *start = runs->lane_starts.items; *start < count; start++)
        merge_sort(&runs->runs.items[*start], start[1] - *start, sizeof(struct cpu_run),
                   is_run_before, NULL);
}

void cpu_runs_finish(struct cpu_runs *runs)
{
    vec_finish(&runs->runs);
    vec_finish(&runs->lane_starts);
}

static void add_lane(const struct cpu_runs *runs, size_t index, int64_t begin_ns, int64_t end_ns,
                     size_t most, state_list *found)
{
    const size_t *starts = &runs->lane_starts.items[index];
    VEC(struct cpu_run) lane = {&runs->runs.items[starts[0]], .count = starts[1] - starts[0]};
    size_t after;

    vec_partition_keyed(after, &lane, index, run, run->begin_ns < end_ns);
    while (most-- && after-- && runs->states[lane.items[after].state].end_ns > begin_ns)
        vec_push(found, &runs->states[lane.items[after].state]);
}

void cpu_runs_find_last(const struct cpu_runs *runs, int64_t begin_ns, int64_t end_ns, size_t most,
                        state_list *found)
{
    size_t lane_count = runs->lane_starts.count - 1;

    found->count = 0;
    for (size_t i = 0; i < lane_count; i++)
        add_lane(runs, i, begin_ns, end_ns, MAX(most / lane_count, 2), found);
}

void cpu_runs_find_on(const struct cpu_runs *runs, uint16_t cpu, int64_t begin_ns, int64_t end_ns,
                      state_list *found)
{
    size_t lane_count = runs->lane_starts.count - 1, index;

    found->count = 0;
    SEARCH_FIRST(index, lane_count, runs->runs.items[runs->lane_starts.items[index]].lane >= cpu);
    if (index < lane_count && runs->runs.items[runs->lane_starts.items[index]].lane == cpu)
        add_lane(runs, index, begin_ns, end_ns, SIZE_MAX, found);
}

void cpu_runs_find(const struct cpu_runs *runs, int64_t begin_ns, int64_t end_ns, state_list *found)
{
    cpu_runs_find_last(runs, begin_ns, end_ns, SIZE_MAX, found);
}
