#include "link/providers/candidates.h"

#include "common/layer_threads.h"
#include "link/index/sleep_kind.h"
#include "util/alloc.h"

#define MOST_RUNS 48
#define MOST_ROUND_STATES 64
#define LEAST_KNOWN_SLEEPS 3

struct thread_habits {
    bool drives;        /* it is the main thread, or hands work to the GPU */
    bool keeps_apart;   /* it waits only for timers and sockets, and so for no other thread */
    double timed_share; /* of its sleeps outside Vulkan, that no thread is needed to end */
};

static struct thread_habits find_habits(const struct link_context *context, thread_id id)
{
    const struct lookup *lookup = context->lookup;
    const struct thread *thread = &lookup->timeline->threads.items[id];
    struct thread_state_range states =
        schedule_states(&lookup->timeline->schedule, id, 0, INT64_MAX);
    struct slice_range calls = slice_index_range(&lookup->calls, id, 0, INT64_MAX);
    bool is_alone = context->pools->threads[id].size == 1;
    bool drives = thread->tid == lookup->timeline->processes.items[thread->process].pid;
    double known = 0, timed = 0;
    int64_t since_ns;

    for (size_t i = 0; i < calls.count && !drives; i++)
        drives = lookup_slice(lookup, calls.items[i].slice)->role != ROLE_COMPILE;
    for (const struct thread_state *state = states.items; states.count--; state++) {
        if (state->kind != THREAD_ASLEEP || !sleep_was_read(state) ||
            slice_index_before(&lookup->calls, id, state->end_ns, &since_ns))
            continue;
        known++;
        timed += state->sleep.cause == SLEEP_FUTEX || state->sleep.cause == SLEEP_PIPE
                     ? (state->sleep.is_untimed ? 0 : 0.1)
                     : 1;
    }
    return (struct thread_habits){
        .drives = drives && is_alone,
        .keeps_apart = !drives && is_alone && known >= LEAST_KNOWN_SLEEPS && timed >= known,
        .timed_share = (timed + 1) / (known + 1),
    };
}

void candidates_init(struct candidates *candidates, struct link_context context)
{
    const struct timeline *timeline = context.lookup->timeline;

    *candidates = (struct candidates){
        .context = context,
        .habits = xcalloc(timeline->threads.count, sizeof(*candidates->habits)),
        .last_runs = xcalloc(timeline->threads.count, sizeof(*candidates->last_runs)),
        .at_hand = xcalloc(timeline->threads.count, sizeof(*candidates->at_hand)),
    };
    for (thread_id id = 1; id < timeline->threads.count; id++)
        candidates->habits[id] = find_habits(&context, id);
}

void candidates_finish(struct candidates *candidates)
{
    free(candidates->habits);
    free(candidates->last_runs);
    free(candidates->at_hand);
    vec_finish(&candidates->nearby);
}

/* A poll may be for the clock, and a sleep may have timed out. */
static struct waker_candidate nobody_for(const struct candidates *candidates,
                                         const struct wait *wait,
                                         const struct thread_state *example)
{
    const struct link_context *context = &candidates->context;
    unsigned traits = example ? functions_stack_traits(context->functions, example->stack) : 0;
    enum sleep_cause cause = example ? example->sleep.cause : SLEEP_TIMER;

    /* Only a signal, or a thread of a process that is not recorded, could be the cause. */
    if (example ? example->sleep.is_untimed : wait->spins)
        return (struct waker_candidate){.odds = 0.2, .likelihood = 0.005};
    if (cause == SLEEP_FUTEX && example->stack && !(traits & TRAIT_UNTIMED_WAIT))
        return (struct waker_candidate){
            .odds = 1,
            .likelihood = sleep_timeout_odds(context->lookup, wait->sleep, example->stack)};
    if (traits & TRAIT_TIMED_WAIT)
        return (struct waker_candidate){.odds = 1, .likelihood = 1};
    if (traits & TRAIT_UNTIMED_WAIT)
        return (struct waker_candidate){.odds = 0.2, .likelihood = 0.05};
    if (cause == SLEEP_UNKNOWN)
        return (struct waker_candidate){.odds = 0.3,
                                        .likelihood = candidates->habits[wait->thread].timed_share};
    if (cause == SLEEP_FUTEX || cause == SLEEP_PIPE)
        return (struct waker_candidate){.odds = 0.3, .likelihood = 1};
    return (struct waker_candidate){.odds = 1, .likelihood = 1};
}

/* How often the thread went to sleep on a timer during the wait. One that goes round like that, as
 * to mix audio, had as many chances to meet the wait's end by accident. */
static size_t count_rounds(const struct lookup *lookup, const struct wait *wait,
                           const struct thread_state *run)
{
    const struct thread_state *state = run, *latest = NULL;
    size_t rounds = 0;

    while (run - state < MOST_ROUND_STATES &&
           (state = schedule_previous(&lookup->timeline->schedule, state)) &&
           (!latest || state->begin_ns >= wait->begin_ns)) {
        if (state->kind == THREAD_ASLEEP && !rounds++)
            latest = state;
    }
    return latest && latest->end_ns > wait->begin_ns &&
                   sleep_example(lookup, latest)->sleep.cause == SLEEP_TIMER
               ? rounds
               : 0;
}

/* Whether it took another thread to wake it for this run. */
static bool was_idle(const struct lookup *lookup, const struct thread_state *run)
{
    const struct thread_state *sleep = schedule_previous(&lookup->timeline->schedule, run);

    if (sleep && sleep->kind == THREAD_WOKEN)
        sleep = schedule_previous(&lookup->timeline->schedule, sleep);
    if (!sleep || sleep->kind != THREAD_ASLEEP)
        return false;

    const struct thread_state *example = sleep_example(lookup, sleep);
    return example->sleep.is_untimed || example->sleep.cause == SLEEP_UNKNOWN ||
           (example->sleep.cause == SLEEP_FUTEX &&
            sleep_timeout_odds(lookup, sleep, example->stack) < 1);
}

static struct waker_candidate candidate_for(const struct candidates *candidates,
                                            const struct wait *wait,
                                            const struct thread_state *example,
                                            const struct thread_state *run)
{
    const struct link_context *context = &candidates->context;
    const struct lookup *lookup = context->lookup;
    const struct thread_habits *habits = &candidates->habits[run->thread];
    /* A game's main threads hand work on and keep running. Its workers mostly stop. */
    struct waker_candidate candidate = {
        .thread = run->thread, .run = run, .odds = habits->drives ? 1 : 0.4};

    timing_evidence(lookup->timeline, context->functions, wait, &candidate);
    if (lookup_process_of(lookup, run->thread) != lookup_process_of(lookup, wait->thread))
        candidate.likelihood *=
            !example || example->sleep.cause == SLEEP_FUTEX ? 0.02 : OTHER_PROCESS_FACTOR;
    if (wait->sleep && wait->sleep->sleep.owner)
        candidate.likelihood *= wait->sleep->sleep.owner == run->thread ? 1000 : 1;

    if (habits->keeps_apart)
        candidate.likelihood *= 0.25;
    /* A pool's threads are woken together, and mostly by the thread that wakes others just then.
     * And since a spin's end is not seen, a thread that is woken in its last turn is its effect. */
    if ((wait->spins ? run->begin_ns > wait->end_ns - wait->turn_ns
                     : context->pools->threads[run->thread].size > 1 && candidate.just_began) &&
        was_idle(lookup, run)) {
        candidate.likelihood = MIN(candidate.likelihood, 0.1);
        candidate.had_event = false;
        candidate.passes_on &= !wait->spins;
    }

    size_t rounds = habits->drives ? 0 : count_rounds(lookup, wait, run);
    if (rounds && wait->end_ns - run->begin_ns < (wait->end_ns - wait->begin_ns) / 2) {
        candidate.likelihood *= 0.2 / (double)rounds;
        candidate.had_event = candidate.passes_on = false;
    }
    return candidate;
}

/* A woken thread shows as asleep until it has a CPU, which other programs may keep from it. */
static int64_t reach_of(const struct wait *wait)
{
    int64_t length_ns = wait->end_ns - wait->begin_ns;

    if (!wait->sleep)
        return MIN(wait->turn_ns + PROMPT_NS, length_ns);
    return MIN(MIN(MAX(length_ns / 4, MAX_WAKE_LATENCY_NS), MAX_STARVED_LATENCY_NS), length_ns);
}

/* The layer's threads wake nobody, and a Vulkan driver's only those that sleep inside it. */
static bool can_wake(const struct link_context *context, const struct wait *wait,
                     const struct thread_state *example, thread_id thread)
{
    const struct timeline *timeline = context->lookup->timeline;
    const char *name = lookup_text(context->lookup, timeline->threads.items[thread].name);
    int64_t since_ns;

    if (thread == wait->thread || layer_thread_has_name(name))
        return false;
    return !(context->pools->threads[thread].entry_traits & TRAIT_VULKAN_DRIVER) ||
           context->pools->threads[wait->thread].entry_traits & TRAIT_VULKAN_DRIVER ||
           slice_index_before(&context->lookup->calls, wait->thread, wait->end_ns, &since_ns) ||
           (example &&
            functions_stack_traits(context->functions, example->stack) & TRAIT_VULKAN_DRIVER);
}

/* A pool is no likelier for having many threads. */
static void share_pools(struct candidates *candidates, struct waker_candidate *items, size_t count)
{
    const struct pools *pools = candidates->context.pools;

    for (size_t i = 0; i < count; i++)
        candidates->at_hand[pool_of(pools, items[i].thread)]++;
    for (size_t i = 0; i < count; i++)
        items[i].pool_share = 1.0 / candidates->at_hand[pool_of(pools, items[i].thread)];
    for (size_t i = 0; i < count; i++)
        candidates->at_hand[pool_of(pools, items[i].thread)] = 0;
}

void candidates_add(struct candidates *candidates, const struct wait *wait, candidate_list *list)
{
    const struct link_context *context = &candidates->context;
    const struct thread_state *example =
        wait->sleep ? sleep_example(context->lookup, wait->sleep) : NULL;
    size_t first = list->count;

    vec_push(list, nobody_for(candidates, wait, example));
    cpu_runs_find_last(context->runs, wait->end_ns - reach_of(wait), wait->end_ns, MOST_RUNS,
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
        if (can_wake(context, wait, example, thread))
            vec_push(list, candidate_for(candidates, wait, example, *run));
    }
    share_pools(candidates, list->items + first, list->count - first);
    if (wait->sleep)
        wineserver_weigh(context->server, wait->sleep, list->items + first, list->count - first);
}
