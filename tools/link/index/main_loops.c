#include "link/index/main_loops.h"

#define MOST_PROBES 32
/* A thread also starts up and shuts down. */
#define LEAST_SHARE 0.9

/* Whole stacks of one thread, spread over its life. */
struct probes {
    stack_id stacks[MOST_PROBES];
    size_t count;
};

static size_t probe_step(size_t count)
{
    return count / MOST_PROBES + 1;
}

static void add_probe(struct probes *probes, struct functions *functions, stack_id stack)
{
    if (functions_entry(functions, stack))
        probes->stacks[probes->count++] = stack;
}

static struct probes probe_work(const struct lookup *lookup, struct functions *functions,
                                thread_id thread)
{
    struct sample_range samples = profile_samples(&lookup->timeline->profile, thread, 0, INT64_MAX);
    struct probes probes = {0};

    for (size_t i = 0; i < samples.count; i += probe_step(samples.count))
        add_probe(&probes, functions, samples.items[i].stack);
    return probes;
}

static struct probes probe_sleeps(const struct lookup *lookup, struct functions *functions,
                                  thread_id thread)
{
    struct probes probes = {0};
    size_t first, end;

    vec_partition(first, &lookup->read_sleeps, sleep, (*sleep)->thread < thread);
    vec_partition(end, &lookup->read_sleeps, sleep, (*sleep)->thread <= thread);
    for (size_t i = first; i < end; i += probe_step(end - first))
        add_probe(&probes, functions, lookup->read_sleeps.items[i]->stack);
    return probes;
}

static bool is_in_most(const struct profile *profile, const struct probes *probes, uint64_t key)
{
    size_t count = 0;

    for (size_t i = 0; i < probes->count; i++)
        count += stack_has_function(profile, probes->stacks[i], key);
    return (double)count >= LEAST_SHARE * (double)probes->count;
}

static void add_common_callers(struct map *loops, const struct profile *profile,
                               const struct probes *work, const struct probes *sleeps)
{
    /* Only so many probes can lack one. */
    for (size_t i = 0; (double)i <= (1 - LEAST_SHARE) * (double)work->count; i++) {
        for (stack_id at = work->stacks[i]; at; at = profile_caller(profile, at)) {
            uint64_t key = function_key(profile, at);

            if (is_in_most(profile, sleeps, key) && is_in_most(profile, work, key))
                map_put(loops, key, 0, 1);
        }
    }
}

void main_loops_find(struct map *loops, const struct lookup *lookup, const struct pools *pools,
                     struct functions *functions)
{
    const struct timeline *timeline = lookup->timeline;

    for (thread_id id = 1; id < timeline->threads.count; id++) {
        const struct thread *thread = &timeline->threads.items[id];
        if (pool_of(pools, id) != id)
            continue;

        struct probes work = probe_work(lookup, functions, id);
        struct probes sleeps = probe_sleeps(lookup, functions, id);
        /* A thread that was made for one task may well spend its life in one telling call. */
        if (sleeps.count || thread->tid == timeline->processes.items[thread->process].pid)
            add_common_callers(loops, &timeline->profile, &work, &sleeps);
    }
}
