#include "analysis/wakers.h"

#include "analysis/sleep_kind.h"
#include "util/alloc.h"

/* Wine's tick count can be this old. */
#define LOG_TICK_NS (30 * NS_PER_MS)
#define MIN_PROBABILITY 0.55
/* Where it was surely some thread, the likeliest needs less. */
#define MAX_NOBODY_SHARE 0.02
#define MIN_PROBABILITY_AMONG_THREADS 0.4
/* Of the likeliest suspect's weight. */
#define MIN_CHAIN_SHARE 0.1
/* A shorter sleep is part of one stretch of work. */
#define LEAST_REST_NS 500000
#define MIN_TIMEOUT_NS 1000000

void wakers_init(struct wakers *wakers, const struct lookup *lookup, struct functions *functions)
{
    *wakers = (struct wakers){
        .lookup = lookup,
        .answers = xcalloc(lookup->timeline->schedule.states.count, sizeof(*wakers->answers)),
    };
    wake_suspects_init(&wakers->suspects, lookup, functions);
}

void wakers_finish(struct wakers *wakers)
{
    wake_suspects_finish(&wakers->suspects);
    wake_habits_finish(&wakers->habits);
    vec_finish(&wakers->list);
    free(wakers->answers);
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
            activity.sleeps += state->end_ns - state->begin_ns >= LEAST_REST_NS &&
                               state->begin_ns > sleep->begin_ns && state->end_ns < sleep->end_ns;
        else
            activity.awake_ns +=
                MIN(state->end_ns, sleep->end_ns) - MAX(state->begin_ns, sleep->begin_ns);
    }
    return activity;
}

static double weight_of(const struct wake_suspect *suspect)
{
    return suspect->odds * suspect->likelihood;
}

static bool are_chained(const struct wake_suspect *best, const struct wake_suspect *other)
{
    return best->thread && other->thread && weight_of(other) >= MIN_CHAIN_SHARE * weight_of(best) &&
           ((best->had_event && other->had_event) || best->relays || other->relays);
}

/* Threads that stir at the same moment mostly do so in a chain. The last of them is then the waker,
 * and if it is not, its own sleep still leads to the one that is. */
static const struct wake_suspect *choose(const wake_suspect_list *list)
{
    const struct wake_suspect *best = list->items;
    double total = 0, chain = 0;

    vec_foreach (suspect, list) {
        total += weight_of(suspect);
        if (weight_of(suspect) > weight_of(best))
            best = suspect;
    }

    const struct wake_suspect *last = best;
    vec_foreach (suspect, list) {
        if (suspect != best && !are_chained(best, suspect))
            continue;
        chain += weight_of(suspect);
        if (suspect->ran_ns > last->ran_ns)
            last = suspect;
    }
    bool was_someone = weight_of(list->items) < MAX_NOBODY_SHARE * total;
    return chain >= (was_someone ? MIN_PROBABILITY_AMONG_THREADS : MIN_PROBABILITY) * total
               ? last
               : list->items;
}

static thread_id infer_waker(struct wakers *wakers, const struct thread_state *sleep)
{
    wakers->list.count = 0;
    wake_suspects_add(&wakers->suspects, sleep, &wakers->list);
    bool may_time_out = wakers->list.items->odds >= 1;
    /* wineserver answers whoever asks. */
    if (!(wakers->suspects.roles[sleep->thread] & THREAD_RELAYS))
        wake_habits_apply(&wakers->habits, &wakers->suspects, sleep, &wakers->list);

    /* A thread that comes and goes had that many chances to meet a timeout by accident. */
    const struct wake_suspect *waker = choose(&wakers->list);
    if (waker->thread && may_time_out && !(wakers->suspects.roles[waker->thread] & THREAD_RELAYS) &&
        waker->likelihood < 4 * (double)activity_during(wakers, waker->thread, sleep).sleeps)
        return 0;
    return waker->thread;
}

/* To read from a pipe whose other end was itself idle is to wait for input, not for a thread. */
static bool is_worth_following(const struct wakers *wakers, const struct thread_state *sleep,
                               thread_id waker)
{
    int64_t awake_ns = activity_during(wakers, waker, sleep).awake_ns;

    if (sleep->sleep.cause != SLEEP_PIPE || wakers->suspects.roles[waker] & THREAD_RELAYS)
        return awake_ns > 0;
    return awake_ns > (sleep->end_ns - sleep->begin_ns) / 4;
}

/* wineserver also ends a wait whose time is up, and is then no more than the timer. */
static bool relayed_nothing(struct wakers *wakers, const struct thread_state *sleep,
                            thread_id relay)
{
    if (!(wakers->suspects.roles[relay] & THREAD_RELAYS) ||
        wakers->suspects.roles[sleep->thread] & THREAD_RELAYS)
        return false;

    struct thread_state_range states =
        schedule_states(&wakers->lookup->timeline->schedule, relay, sleep->begin_ns, sleep->end_ns);
    for (size_t i = states.count; i-- > 0;) {
        const struct thread_state *rest = &states.items[i];
        if (rest->kind == THREAD_ASLEEP && rest->end_ns < sleep->end_ns)
            return rest->end_ns - MAX(rest->begin_ns, sleep->begin_ns) >= MIN_TIMEOUT_NS &&
                   !wakers_find(wakers, rest).waker;
    }
    return false;
}

/* A sleep that lasts past the process's last event was ended by its death, or not at all. */
static bool outlasts_process(const struct lookup *lookup, const struct thread_state *sleep)
{
    int64_t cut_off_ns =
        lookup->timeline->processes.items[lookup_process_of(lookup, sleep->thread)].cut_off_ns;

    return sleep->begin_ns < cut_off_ns && cut_off_ns <= sleep->end_ns;
}

/* A log's coarse times cannot place a wake-up, but it names who signalled a long wait. */
static thread_id logged_waker(const struct lookup *lookup, const struct thread_state *sleep)
{
    int64_t length_ns = sleep->end_ns - sleep->begin_ns, since_ns;
    const struct indexed_slice *wait = slice_index_before(
        &lookup->coarse_waits, sleep->thread, sleep->begin_ns + length_ns / 2, &since_ns);

    if (!wait || length_ns < LOG_TICK_NS / 2 || llabs(wait->end_ns - sleep->end_ns) > LOG_TICK_NS)
        return 0;

    struct edge_range edges = lookup_edges_to(lookup, wait->slice);
    const struct slice *signal = lookup_slice(lookup, edges.count ? edges.items->from : 0);
    thread_id waker = timeline_track_thread(lookup->timeline, signal->track);
    return waker != sleep->thread && signal->end_ns > sleep->begin_ns ? waker : 0;
}

static thread_id find_waker(struct wakers *wakers, const struct thread_state *sleep)
{
    if (!sleep_can_have_waker(sleep_example(wakers->lookup, sleep)) ||
        outlasts_process(wakers->lookup, sleep))
        return 0;

    bool was_recorded = wakers->lookup->timeline->schedule.has_wakers;
    thread_id waker = was_recorded ? sleep->waker : infer_waker(wakers, sleep);
    if (waker && relayed_nothing(wakers, sleep, waker))
        waker = 0;
    if (!was_recorded && !(wakers->suspects.roles[waker] & THREAD_RELAYS)) {
        thread_id logged = logged_waker(wakers->lookup, sleep);
        waker = logged ? logged : waker;
    }
    return waker && is_worth_following(wakers, sleep, waker) ? waker : 0;
}

struct wake wakers_find(struct wakers *wakers, const struct thread_state *sleep)
{
    const struct schedule *schedule = &wakers->lookup->timeline->schedule;
    uint32_t *answer = &wakers->answers[sleep - schedule->states.items];

    if (!*answer)
        *answer = find_waker(wakers, sleep) + 1;

    struct wake wake = {*answer - 1, sleep->end_ns, !schedule->has_wakers,
                        wakers->suspects.roles[*answer - 1] & THREAD_RELAYS};
    struct thread_state_range states = schedule_states(
        schedule, wake.waker, MAX(sleep->begin_ns, sleep->end_ns - MAX_STARVED_LATENCY_NS),
        sleep->end_ns);

    /* It can have done so no later than it last ran. */
    while (states.count && states.items[states.count - 1].kind != THREAD_RUNNING)
        states.count--;
    if (states.count)
        wake.time_ns = MIN(wake.time_ns, states.items[states.count - 1].end_ns);
    return wake;
}
