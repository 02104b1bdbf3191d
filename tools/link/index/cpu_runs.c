#include "link/index/cpu_runs.h"

#include "util/merge_sort.h"

/* Runs in one lane never overlap. A recording without CPU numbers gets a lane for each thread. */
static uint64_t lane_of(const struct thread_state *run)
{
    return run->cpu == CPU_UNKNOWN ? (uint64_t)run->thread << 16 : run->cpu;
}

static inline bool is_run_before(const void *a, const void *b, const void *unused)
{
    const struct thread_state *left = *(const struct thread_state *const *)a;
    const struct thread_state *right = *(const struct thread_state *const *)b;

    (void)unused;
    return lane_of(left) != lane_of(right) ? lane_of(left) < lane_of(right)
                                           : left->begin_ns < right->begin_ns;
}

void cpu_runs_init(struct cpu_runs *runs, const struct schedule *schedule)
{
    *runs = (struct cpu_runs){0};
    vec_foreach (state, &schedule->states) {
        if (state->kind == THREAD_RUNNING)
            vec_push(&runs->runs, state);
    }
    vec_merge_sort(&runs->runs, is_run_before, NULL);
    for (size_t i = 0; i < runs->runs.count; i++) {
        if (!i || lane_of(runs->runs.items[i]) != lane_of(runs->runs.items[i - 1]))
            vec_push(&runs->lane_starts, i);
    }
    vec_push(&runs->lane_starts, runs->runs.count);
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
    state_list lane = {&runs->runs.items[starts[0]], .count = starts[1] - starts[0]};
    size_t after;

    vec_partition_keyed(after, &lane, index, run, (*run)->begin_ns < end_ns);
    while (most-- && after-- && lane.items[after]->end_ns > begin_ns)
        vec_push(found, lane.items[after]);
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
    SEARCH_FIRST(index, lane_count,
                 lane_of(runs->runs.items[runs->lane_starts.items[index]]) >= cpu);
    if (index < lane_count && lane_of(runs->runs.items[runs->lane_starts.items[index]]) == cpu)
        add_lane(runs, index, begin_ns, end_ns, SIZE_MAX, found);
}

void cpu_runs_find(const struct cpu_runs *runs, int64_t begin_ns, int64_t end_ns, state_list *found)
{
    cpu_runs_find_last(runs, begin_ns, end_ns, SIZE_MAX, found);
}
