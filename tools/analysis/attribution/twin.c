#include "analysis/attribution/twin.h"

#include "link/index/sleep_kind.h"
#include "util/alloc.h"
#include "util/time.h"

#define LEAST_STRETCH_NS (8 * NS_PER_MS)
#define LEAST_BUSY_SHARE 0.7

struct stretch {
    struct span span; /* from its first sample to its last */
    int64_t turn_ns;
};

static struct stretch find_stretch(const struct profile *profile, const struct path *path,
                                   thread_id thread, uint64_t function)
{
    struct stretch stretch = {{INT64_MAX, 0}, 0};

    vec_foreach (step, &path->steps) {
        struct sample_range samples =
            profile_samples(profile, thread, step->begin_ns, step->end_ns);

        for (size_t i = 0; step->executor.thread == thread && i < samples.count; i++) {
            const struct sample *sample = &samples.items[i];
            if (stack_has_function(profile, sample->stack, function))
                stretch = (struct stretch){{MIN(stretch.span.begin_ns, sample->time_ns),
                                            MAX(stretch.span.end_ns, sample->time_ns)},
                                           sample->weight_ns};
        }
    }
    return stretch;
}

static bool is_twin(const struct timeline *timeline, const struct thread_state *run,
                    struct stretch stretch, uint64_t function)
{
    const struct thread_state *next = schedule_next(&timeline->schedule, run);
    struct span span = stretch.span;
    struct sample_range samples =
        profile_samples(&timeline->profile, run->thread, span.begin_ns, span.end_ns);

    if (run->end_ns > span.end_ns + stretch.turn_ns + PROMPT_NS ||
        !(run->exits || (next && next->kind == THREAD_ASLEEP)) || !samples.count ||
        stack_has_function(&timeline->profile, samples.items[samples.count / 2].stack, function))
        return false;
    return (double)activity_during(&timeline->schedule, run->thread, span.begin_ns, span.end_ns)
               .awake_ns > LEAST_BUSY_SHARE * (double)(span.end_ns - span.begin_ns);
}

thread_id twin_find(const struct analysis *analysis, const struct path *path, thread_id thread,
                    stack_id function)
{
    uint64_t key = function_key(&analysis->report->stacks, function);
    struct stretch stretch = find_stretch(&analysis->timeline->profile, path, thread, key);
    state_list runs = {0};
    thread_id twin = 0;

    if (stretch.span.end_ns - stretch.span.begin_ns < LEAST_STRETCH_NS)
        return 0;
    cpu_runs_find(&analysis->graph->runs, stretch.span.end_ns - PROMPT_NS,
                  stretch.span.end_ns + stretch.turn_ns, &runs);
    vec_foreach (run, &runs) {
        const struct wait *poll =
            polls_before(&analysis->graph->polls, (*run)->thread, stretch.span.end_ns);
        bool was_waiting = poll && poll->end_ns > stretch.span.end_ns - LEAST_STRETCH_NS / 2;

        if ((*run)->thread != thread && !was_waiting &&
            is_twin(analysis->timeline, *run, stretch, key))
            twin = (*run)->thread;
    }
    vec_finish(&runs);
    return twin;
}
