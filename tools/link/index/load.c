#include "link/index/load.h"

#include "util/alloc.h"

double load_foreign_share(const struct cpu_runs *runs, const struct schedule *schedule,
                          int64_t begin_ns, int64_t end_ns)
{
    state_list found = {0};
    int64_t foreign_ns = 0;

    /* Each CPU's runs come latest first. */
    cpu_runs_find(runs, begin_ns, end_ns, &found);
    for (size_t i = 1; i < found.count; i++) {
        const struct thread_state *run = found.items[i], *later = found.items[i - 1];
        bool is_preempted = run != vec_last(&schedule->states) && run[1].thread == run->thread &&
                            run[1].kind == THREAD_PREEMPTED;

        if (is_preempted && later->cpu == run->cpu && run->cpu != CPU_UNKNOWN)
            foreign_ns += MAX(MIN(later->begin_ns, run[1].end_ns) - run->end_ns, 0);
    }
    vec_finish(&found);
    return (double)foreign_ns / (double)(end_ns - begin_ns);
}
