#include "analysis/wakers.h"

#include <string.h>

#include "analysis/wake_evidence.h"
#include "util/alloc.h"
#include "util/time.h"

#define MIN_PROBABILITY 0.55
#define HABIT_SLEEPS 128
#define HABIT_SCALE 1e6
#define EXAMPLE_REACH_NS (10 * NS_PER_MS)
#define EXAMPLE_REACH_STATES 1024

enum thread_role {
    THREAD_DRIVES = 1 << 0, /* the process's first thread, or one that calls Vulkan */
    THREAD_RELAYS = 1 << 1, /* wineserver */
    THREAD_STUDIED = 1 << 2,
};

struct candidate {
    const struct thread_state *run;
    double weight;
};

void wakers_init(struct wakers *wakers, const struct lookup *lookup, struct functions *functions)
{
    const struct timeline *timeline = lookup->timeline;

    *wakers = (struct wakers){
        .lookup = lookup,
        .functions = functions,
        .answers = xcalloc(timeline->schedule.states.count, sizeof(*wakers->answers)),
        .roles = xcalloc(timeline->threads.count, sizeof(*wakers->roles)),
    };
    cpu_runs_init(&wakers->runs, &timeline->schedule);
    for (thread_id id = 1; id < timeline->threads.count; id++) {
        const struct process *process = &timeline->processes.items[lookup_process_of(lookup, id)];

        if (timeline->threads.items[id].tid == process->pid ||
            slice_index_range(&lookup->calls, id, 0, INT64_MAX).count)
            wakers->roles[id] |= THREAD_DRIVES;
        if (!strncmp(lookup_text(lookup, process->name), "wineserver", strlen("wineserver")))
            wakers->roles[id] |= THREAD_RELAYS;
    }
}

void wakers_finish(struct wakers *wakers)
{
    cpu_runs_finish(&wakers->runs);
    map_finish(&wakers->habits);
    free(wakers->answers);
    free(wakers->roles);
    vec_finish(&wakers->nearby);
    vec_finish(&wakers->candidates);
}

static bool is_example(const struct thread_state *other, const struct thread_state *sleep)
{
    int64_t length_ns = sleep->end_ns - sleep->begin_ns, other_ns = other->end_ns - other->begin_ns;

    return other->kind == THREAD_ASLEEP && (other->stack || other->sleep.cause) &&
           other_ns < 4 * length_ns + NS_PER_MS && length_ns < 4 * other_ns + NS_PER_MS;
}

const struct thread_state *sleep_example(const struct schedule *schedule,
                                         const struct thread_state *sleep)
{
    if (sleep->stack || sleep->sleep.cause)
        return sleep;

    struct thread_state_range near =
        schedule_states(schedule, sleep->thread, sleep->begin_ns - EXAMPLE_REACH_NS,
                        sleep->end_ns + EXAMPLE_REACH_NS);
    size_t at = (size_t)(sleep - near.items);
    for (size_t distance = 1; distance < MIN(near.count, EXAMPLE_REACH_STATES); distance++) {
        if (distance <= at && is_example(sleep - distance, sleep))
            return sleep - distance;
        if (at + distance < near.count && is_example(sleep + distance, sleep))
            return sleep + distance;
    }
    return sleep;
}

static enum sleep_cause cause_of(const struct wakers *wakers, const struct thread_state *sleep)
{
    return sleep_example(&wakers->lookup->timeline->schedule, sleep)->sleep.cause;
}

static bool can_have_waker(enum sleep_cause cause)
{
    return cause != SLEEP_TIMER && cause != SLEEP_FILE && cause != SLEEP_PAGE_FAULT &&
           cause != SLEEP_STOPPED;
}

/* The odds, before any evidence, that no thread in the capture ended the sleep. */
static double odds_of_nobody(struct wakers *wakers, const struct thread_state *sleep)
{
    unsigned traits = functions_stack_traits(wakers->functions, sleep->stack);

    if (traits & (TRAIT_TIMED_WAIT | TRAIT_TIME))
        return 1;
    if (traits & TRAIT_UNTIMED_WAIT || wakers->roles[sleep->thread] & THREAD_RELAYS)
        return 0.03;
    switch (sleep->sleep.cause) {
    case SLEEP_UNKNOWN:
    case SLEEP_FUTEX:
    case SLEEP_PIPE:
        return 0.2;
    default:
        return 1;
    }
}

static double odds_of(const struct wakers *wakers, const struct thread_state *sleep,
                      thread_id waker)
{
    unsigned roles = wakers->roles[waker], cause = sleep->sleep.cause;
    double odds = roles & THREAD_DRIVES ? 2 : 0.7;
    double habit = map_get(&wakers->habits, sleep->thread, waker) / HABIT_SCALE;
    bool relayed = (roles | wakers->roles[sleep->thread]) & THREAD_RELAYS;

    if (lookup_process_of(wakers->lookup, waker) !=
        lookup_process_of(wakers->lookup, sleep->thread))
        odds *= cause == SLEEP_FUTEX ? 0.02 : relayed ? 2 : 0.3;
    return odds * (0.4 + 3 * habit);
}

/* Lists each thread that ran shortly before the sleep ended, and returns the total weight. */
static double weigh_candidates(struct wakers *wakers, const struct thread_state *sleep)
{
    double total = odds_of_nobody(wakers, sleep);

    cpu_runs_find(&wakers->runs, MAX(sleep->begin_ns, sleep->end_ns - MAX_WAKE_LATENCY_NS),
                  sleep->end_ns, &wakers->nearby);
    wakers->candidates.count = 0;
    vec_foreach (run, &wakers->nearby) {
        size_t i = 0;
        while (i < wakers->candidates.count &&
               wakers->candidates.items[i].run->thread != (*run)->thread)
            i++;
        if (i == wakers->candidates.count)
            vec_push(&wakers->candidates, (struct candidate){.run = *run});
        wakers->candidates.items[i].run = MAX(wakers->candidates.items[i].run, *run);
    }
    vec_foreach (candidate, &wakers->candidates) {
        if (candidate->run->thread != sleep->thread)
            candidate->weight = odds_of(wakers, sleep, candidate->run->thread) *
                                wake_evidence(wakers->functions, sleep, candidate->run);
        total += candidate->weight;
    }
    return total;
}

/* A thread is mostly woken by the same few, and that decides where a single sleep leaves doubt. */
static void study_habits(struct wakers *wakers, thread_id thread)
{
    const struct timeline *timeline = wakers->lookup->timeline;
    struct thread_state_range states = schedule_states(&timeline->schedule, thread, 0, INT64_MAX);
    double *shares = xcalloc(timeline->threads.count, sizeof(*shares));
    size_t stride = states.count / HABIT_SLEEPS, studied = 0;

    for (size_t i = 0; i < states.count; i++) {
        const struct thread_state *sleep = &states.items[i];
        if (sleep->kind != THREAD_ASLEEP || !can_have_waker(sleep->sleep.cause))
            continue;

        double total = weigh_candidates(wakers, sleep);
        vec_foreach (candidate, &wakers->candidates)
            shares[candidate->run->thread] += candidate->weight / total;
        studied++;
        i += stride;
    }
    for (thread_id waker = 1; waker < timeline->threads.count; waker++) {
        if (shares[waker] > 0)
            map_put(&wakers->habits, thread, waker,
                    (uint32_t)(shares[waker] / (double)(studied + 2) * HABIT_SCALE));
    }
    free(shares);
    wakers->roles[thread] |= THREAD_STUDIED;
}

struct activity {
    size_t sleeps;
    int64_t awake_ns;
};

static struct activity activity_during(const struct wakers *wakers, thread_id thread,
                                       const struct thread_state *sleep)
{
    struct thread_state_range states = schedule_states(&wakers->lookup->timeline->schedule, thread,
                                                       sleep->begin_ns, sleep->end_ns);
    struct activity activity = {0};

    for (size_t i = 0; i < states.count; i++) {
        const struct thread_state *state = &states.items[i];
        if (state->kind == THREAD_ASLEEP)
            activity.sleeps++;
        else
            activity.awake_ns +=
                MIN(state->end_ns, sleep->end_ns) - MAX(state->begin_ns, sleep->begin_ns);
    }
    return activity;
}

static thread_id infer_waker(struct wakers *wakers, const struct thread_state *sleep)
{
    if (!(wakers->roles[sleep->thread] & THREAD_STUDIED))
        study_habits(wakers, sleep->thread);

    double total = weigh_candidates(wakers, sleep), nobody = odds_of_nobody(wakers, sleep);
    vec_foreach (candidate, &wakers->candidates) {
        thread_id waker = candidate->run->thread;
        if (candidate->weight < MIN_PROBABILITY * total)
            continue;
        /* A thread that comes and goes had that many chances to meet a timeout by accident. */
        if (nobody >= 1 && !(wakers->roles[waker] & THREAD_RELAYS) &&
            candidate->weight < 4 * nobody * (double)activity_during(wakers, waker, sleep).sleeps)
            return 0;
        return waker;
    }
    return 0;
}

/* To read from a pipe whose other end was itself idle is to wait for input, not for a thread. */
static bool is_worth_following(const struct wakers *wakers, const struct thread_state *sleep,
                               thread_id waker)
{
    int64_t awake_ns = activity_during(wakers, waker, sleep).awake_ns;

    if (sleep->sleep.cause != SLEEP_PIPE || wakers->roles[waker] & THREAD_RELAYS)
        return awake_ns > 0;
    return awake_ns > (sleep->end_ns - sleep->begin_ns) / 4;
}

static thread_id find_waker(struct wakers *wakers, const struct thread_state *sleep)
{
    if (!can_have_waker(cause_of(wakers, sleep)))
        return 0;

    thread_id waker =
        wakers->lookup->timeline->schedule.has_wakers ? sleep->waker : infer_waker(wakers, sleep);
    return waker && is_worth_following(wakers, sleep, waker) ? waker : 0;
}

struct wake wakers_find(struct wakers *wakers, const struct thread_state *sleep)
{
    const struct schedule *schedule = &wakers->lookup->timeline->schedule;
    uint32_t *answer = &wakers->answers[sleep - schedule->states.items];

    if (!*answer)
        *answer = find_waker(wakers, sleep) + 1;

    struct wake wake = {*answer - 1, sleep->end_ns, !schedule->has_wakers};
    struct thread_state_range states =
        schedule_states(schedule, wake.waker,
                        MAX(sleep->begin_ns, sleep->end_ns - MAX_WAKE_LATENCY_NS), sleep->end_ns);

    /* It can have done so no later than it last ran. */
    while (states.count && states.items[states.count - 1].kind != THREAD_RUNNING)
        states.count--;
    if (states.count)
        wake.time_ns = MIN(wake.time_ns, states.items[states.count - 1].end_ns);
    return wake;
}
