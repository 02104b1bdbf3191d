#include "analysis/wake_suspects.h"

#include <string.h>

#include "analysis/sleep_kind.h"
#include "util/alloc.h"

#define LEAST_EVENT_EVIDENCE 2

static bool begins_with(const char *text, const char *start)
{
    return !strncmp(text, start, strlen(start));
}

void wake_suspects_init(struct wake_suspects *suspects, const struct lookup *lookup,
                        struct functions *functions)
{
    const struct timeline *timeline = lookup->timeline;

    *suspects = (struct wake_suspects){
        .lookup = lookup,
        .functions = functions,
        .roles = xcalloc(timeline->threads.count, sizeof(*suspects->roles)),
    };
    cpu_runs_init(&suspects->runs, &timeline->schedule);
    for (thread_id id = 1; id < timeline->threads.count; id++) {
        const struct thread *thread = &timeline->threads.items[id];
        const struct process *process = &timeline->processes.items[thread->process];
        const char *name = lookup_text(lookup, thread->name);

        if (thread->tid == process->pid ||
            slice_index_range(&lookup->calls, id, 0, INT64_MAX).count)
            suspects->roles[id] |= THREAD_DRIVES;
        if (begins_with(lookup_text(lookup, process->name), "wineserver"))
            suspects->roles[id] |= THREAD_RELAYS;
        if (!strcmp(name, "qprof-writer") || !strcmp(name, "qprof-gpu"))
            suspects->roles[id] |= THREAD_WATCHES;
    }
}

void wake_suspects_finish(struct wake_suspects *suspects)
{
    cpu_runs_finish(&suspects->runs);
    free(suspects->roles);
    vec_finish(&suspects->nearby);
}

static struct wake_suspect nobody_for(struct wake_suspects *suspects,
                                      const struct thread_state *sleep)
{
    unsigned traits = functions_stack_traits(suspects->functions, sleep->stack);
    enum sleep_cause cause = sleep->sleep.cause;
    bool may_time_out = !sleep->sleep.is_untimed && traits & (TRAIT_TIMED_WAIT | TRAIT_TIME);

    if (sleep->sleep.is_untimed || suspects->roles[sleep->thread] & THREAD_RELAYS ||
        (traits & TRAIT_UNTIMED_WAIT && !may_time_out))
        return (struct wake_suspect){.odds = 0.2, .likelihood = 0.05};
    if (!may_time_out && (cause == SLEEP_UNKNOWN || cause == SLEEP_FUTEX || cause == SLEEP_PIPE))
        return (struct wake_suspect){.odds = 0.3, .likelihood = 1};
    return (struct wake_suspect){.odds = 1, .likelihood = 1};
}

static struct wake_suspect suspect_for(struct wake_suspects *suspects,
                                       const struct thread_state *sleep, enum sleep_cause cause,
                                       const struct thread_state *run)
{
    struct wake_evidence evidence = wake_evidence(suspects->functions, sleep, run);
    unsigned roles = suspects->roles[run->thread];
    bool is_relayed = (roles | suspects->roles[sleep->thread]) & THREAD_RELAYS;
    /* A game's main threads hand work on and keep running. Its workers mostly stop. */
    struct wake_suspect suspect = {
        .thread = run->thread,
        .odds = roles & THREAD_DRIVES ? 0.8 : 0.4,
        .likelihood = evidence.event + evidence.running * (roles & THREAD_DRIVES ? 3 : 0.7),
        .had_event = evidence.event >= LEAST_EVENT_EVIDENCE,
        .ran_ns = MIN(run->end_ns, sleep->end_ns),
    };

    if (lookup_process_of(suspects->lookup, run->thread) !=
        lookup_process_of(suspects->lookup, sleep->thread))
        suspect.likelihood *= cause == SLEEP_FUTEX ? 0.02 : is_relayed ? 2 : 0.3;
    return suspect;
}

static bool is_last_run(const state_list *runs, const struct thread_state *run)
{
    vec_foreach (other, runs) {
        if ((*other)->thread == run->thread && *other > run)
            return false;
    }
    return true;
}

void wake_suspects_add(struct wake_suspects *suspects, const struct thread_state *sleep,
                       wake_suspect_list *list)
{
    const struct thread_state *example = sleep_example(suspects->lookup, sleep);

    vec_push(list, nobody_for(suspects, example));
    cpu_runs_find(&suspects->runs, MAX(sleep->begin_ns, sleep->end_ns - MAX_WAKE_LATENCY_NS),
                  sleep->end_ns, &suspects->nearby);
    vec_foreach (run, &suspects->nearby) {
        if ((*run)->thread != sleep->thread && is_last_run(&suspects->nearby, *run) &&
            !(suspects->roles[(*run)->thread] & THREAD_WATCHES))
            vec_push(list, suspect_for(suspects, sleep, example->sleep.cause, *run));
    }
}
