#include "link/providers/candidates.h"

#include <string.h>

#include "link/index/sleep_kind.h"
#include "util/alloc.h"

#define LEAST_EVENT_EVIDENCE 2
#define MAX_ROUND_STATES 256
#define LONGEST_ROUND_NS 50000000
#define TICKER_FACTOR 0.2

void candidates_init(struct candidates *candidates, const struct lookup *lookup,
                     struct functions *functions, const struct cpu_runs *runs,
                     const struct wineserver *server)
{
    const struct timeline *timeline = lookup->timeline;

    *candidates = (struct candidates){
        .lookup = lookup,
        .functions = functions,
        .runs = runs,
        .server = server,
        .roles = xcalloc(timeline->threads.count, sizeof(*candidates->roles)),
        .last_runs = xcalloc(timeline->threads.count, sizeof(*candidates->last_runs)),
    };
    for (thread_id id = 1; id < timeline->threads.count; id++) {
        const struct thread *thread = &timeline->threads.items[id];
        const struct process *process = &timeline->processes.items[thread->process];
        const char *name = lookup_text(lookup, thread->name);

        if (thread->tid == process->pid ||
            slice_index_range(&lookup->calls, id, 0, INT64_MAX).count)
            candidates->roles[id] |= THREAD_DRIVES;
        if (!strcmp(name, "qprof-writer") || !strcmp(name, "qprof-gpu"))
            candidates->roles[id] |= THREAD_WATCHES;
    }
}

void candidates_finish(struct candidates *candidates)
{
    free(candidates->roles);
    free(candidates->last_runs);
    vec_finish(&candidates->nearby);
}

static struct waker_candidate nobody_for(struct candidates *candidates,
                                         const struct thread_state *sleep)
{
    unsigned traits = functions_stack_traits(candidates->functions, sleep->stack);
    enum sleep_cause cause = sleep->sleep.cause;
    bool may_time_out = traits & (TRAIT_TIMED_WAIT | TRAIT_TIME);

    /* Only a signal, or a thread of a process that is not recorded, could be the cause. */
    if (sleep->sleep.is_untimed)
        return (struct waker_candidate){.odds = 0.2, .likelihood = 0.005};
    if (traits & TRAIT_UNTIMED_WAIT && !may_time_out)
        return (struct waker_candidate){.odds = 0.2, .likelihood = 0.05};
    if (!may_time_out && (cause == SLEEP_UNKNOWN || cause == SLEEP_FUTEX || cause == SLEEP_PIPE))
        return (struct waker_candidate){.odds = 0.3, .likelihood = 1};
    return (struct waker_candidate){.odds = 1, .likelihood = 1};
}

/* For a thread that goes round on a short timer of its own, as one that mixes audio does: how often
 * it did during the sleep, and at least once. Had it been the waker, an earlier round would most
 * likely have done. 0 for any other thread. */
static size_t count_rounds(const struct candidates *candidates, const struct thread_state *sleep,
                           const struct thread_state *run)
{
    const struct thread_state *first = candidates->lookup->timeline->schedule.states.items;
    const struct thread_state *latest = NULL;
    size_t rounds = 0;

    for (const struct thread_state *state = run; state > first && run - state < MAX_ROUND_STATES;) {
        if ((--state)->thread != run->thread || (latest && state->begin_ns < sleep->begin_ns))
            break;
        if (state->kind == THREAD_ASLEEP && !rounds++)
            latest = state;
    }
    bool ticks = latest && run->end_ns - latest->begin_ns < LONGEST_ROUND_NS &&
                 sleep_example(candidates->lookup, latest)->sleep.cause == SLEEP_TIMER;
    return ticks ? rounds : 0;
}

static struct waker_candidate candidate_for(struct candidates *candidates,
                                            const struct thread_state *sleep,
                                            enum sleep_cause cause, const struct thread_state *run)
{
    struct wake_evidence evidence =
        wake_evidence(candidates->lookup->timeline, candidates->functions, sleep, run);
    unsigned roles = candidates->roles[run->thread];
    /* A game's main threads hand work on and keep running. Its workers mostly stop. */
    struct waker_candidate candidate = {
        .thread = run->thread,
        .odds = roles & THREAD_DRIVES ? 0.8 : 0.4,
        .likelihood = evidence.event + evidence.running * (roles & THREAD_DRIVES ? 3 : 0.7),
        .had_event = evidence.event >= LEAST_EVENT_EVIDENCE,
        .run = run,
    };

    if (lookup_process_of(candidates->lookup, run->thread) !=
        lookup_process_of(candidates->lookup, sleep->thread))
        candidate.likelihood *= cause == SLEEP_FUTEX ? 0.02 : OTHER_PROCESS_FACTOR;
    size_t rounds = count_rounds(candidates, sleep, run);
    if (rounds) {
        candidate.likelihood *= TICKER_FACTOR / (double)rounds;
        candidate.had_event = false;
    }
    return candidate;
}

/* A woken thread shows as asleep until it has a CPU, which other programs may keep from it. */
static int64_t reach_of(const struct thread_state *sleep)
{
    int64_t length_ns = sleep->end_ns - sleep->begin_ns;

    return MIN(MIN(MAX(length_ns / 4, MAX_WAKE_LATENCY_NS), MAX_STARVED_LATENCY_NS), length_ns);
}

void candidates_add(struct candidates *candidates, const struct thread_state *sleep,
                    candidate_list *list)
{
    const struct thread_state *example = sleep_example(candidates->lookup, sleep);
    size_t first = list->count;

    vec_push(list, nobody_for(candidates, example));
    cpu_runs_find(candidates->runs, sleep->end_ns - reach_of(sleep), sleep->end_ns,
                  &candidates->nearby);
    vec_foreach (run, &candidates->nearby) {
        const struct thread_state **last = &candidates->last_runs[(*run)->thread];
        if (!*last || *run > *last)
            *last = *run;
    }
    vec_foreach (run, &candidates->nearby) {
        thread_id thread = (*run)->thread;
        if (candidates->last_runs[thread] != *run)
            continue;
        candidates->last_runs[thread] = NULL;
        if (thread != sleep->thread && !(candidates->roles[thread] & THREAD_WATCHES))
            vec_push(list, candidate_for(candidates, sleep, example->sleep.cause, *run));
    }
    wineserver_weigh(candidates->server, sleep, list->items + first, list->count - first);
}
