#include "link/providers/polling.h"

#include "link/index/sleep_kind.h"
#include "util/time.h"

#define LEAST_LOOP_NS (4 * NS_PER_MS)
#define LEAST_TURNS 3
#define LONGEST_NAP_NS (30 * NS_PER_MS)
/* The CPU time between two naps, and between finishing a job and going to sleep. */
#define LONGEST_LOOK_NS 300000
#define LEAST_BUSY_SHARE 0.8
#define SPIN_DEPTH 4

struct finder {
    poll_list *polls;
    const struct lookup *lookup;
    const struct timeline *timeline;
    struct functions *functions;
};

/* It may be preempted once more on its way to sleep. */
static bool is_last_of_job(const struct schedule *schedule, const struct thread_state *run)
{
    int64_t after_ns = 0;

    for (const struct thread_state *state = run; after_ns <= LONGEST_LOOK_NS; state++) {
        if (state->exits || state->kind == THREAD_ASLEEP)
            return true;
        if (state == vec_last(&schedule->states) || state[1].thread != run->thread)
            return false;
        after_ns += state[1].kind == THREAD_RUNNING ? state[1].end_ns - state[1].begin_ns : 0;
    }
    return false;
}

/* When the thread went to sleep or ended within `last_turn`, after being busy since `begin_ns`. */
static int64_t stop_ns(const struct schedule *schedule, thread_id thread, int64_t begin_ns,
                       struct span last_turn)
{
    struct thread_state_range last =
        schedule_states(schedule, thread, last_turn.begin_ns, last_turn.end_ns + 1);
    int64_t stopped_ns = 0, busy_ns = 0;

    for (size_t i = 0; i < last.count; i++) {
        const struct thread_state *state = &last.items[i];
        if (state->kind == THREAD_RUNNING && state->end_ns <= last_turn.end_ns &&
            is_last_of_job(schedule, state))
            stopped_ns = state->end_ns;
    }
    if (stopped_ns <= begin_ns)
        return 0;

    struct thread_state_range all = schedule_states(schedule, thread, begin_ns, stopped_ns);
    for (size_t i = 0; i < all.count; i++) {
        const struct thread_state *state = &all.items[i];
        if (state->kind == THREAD_RUNNING || state->kind == THREAD_PREEMPTED ||
            state->sleep.cause == SLEEP_FILE)
            busy_ns += state->end_ns - MAX(state->begin_ns, begin_ns);
    }
    return (double)busy_ns >= LEAST_BUSY_SHARE * (double)(stopped_ns - begin_ns) ? stopped_ns : 0;
}

static void add_loop(const struct finder *finder, thread_id thread, int64_t begin_ns,
                     struct span last_turn)
{
    const struct lookup *lookup = finder->lookup;
    struct poll poll = {.begin_ns = begin_ns, .thread = thread};

    if (last_turn.end_ns - begin_ns < LEAST_LOOP_NS ||
        slice_index_range(&lookup->calls, thread, begin_ns, last_turn.begin_ns).count)
        return;
    for (thread_id other = 1; other < finder->timeline->threads.count; other++) {
        if (other == thread ||
            lookup_process_of(lookup, other) != lookup_process_of(lookup, thread))
            continue;

        int64_t done_ns = stop_ns(&finder->timeline->schedule, other, begin_ns, last_turn);
        if (done_ns > poll.done_ns) {
            poll.done_ns = done_ns;
            poll.awaited = other;
        }
    }
    if (poll.awaited)
        vec_push(finder->polls, poll);
}

static bool is_nap(const struct finder *finder, const struct thread_state *state)
{
    enum sleep_cause cause = state->sleep.cause;
    int64_t since_ns;

    return state->end_ns - state->begin_ns <= LONGEST_NAP_NS && !state->sleep.is_untimed &&
           (cause == SLEEP_UNKNOWN || cause == SLEEP_TIMER || cause == SLEEP_FUTEX) &&
           !slice_index_before(&finder->lookup->calls, state->thread, state->end_ns, &since_ns);
}

static bool is_like_nap(const struct finder *finder, const struct thread_state *sleep)
{
    const struct thread_state *example = sleep_example(finder->lookup, sleep);

    return example != sleep && is_nap(finder, example);
}

static void find_nap_loops(const struct finder *finder, thread_id thread)
{
    struct thread_state_range states =
        schedule_states(&finder->timeline->schedule, thread, 0, INT64_MAX);
    const struct thread_state *first = NULL, *last = NULL;
    int64_t look_ns = 0;
    size_t naps = 0, timed_naps = 0;

    for (size_t i = 0; i < states.count; i++) {
        const struct thread_state *state = &states.items[i];
        bool naps_now = state->kind == THREAD_ASLEEP && is_nap(finder, state);

        look_ns += state->kind == THREAD_RUNNING ? state->end_ns - state->begin_ns : 0;
        if (look_ns > LONGEST_LOOK_NS || (state->kind == THREAD_ASLEEP && !naps_now)) {
            if (naps >= LEAST_TURNS && (timed_naps || is_like_nap(finder, last)))
                add_loop(finder, thread, first->begin_ns,
                         (struct span){last->begin_ns, last->end_ns});
            naps = timed_naps = 0;
        }
        if (naps_now) {
            first = naps++ ? first : state;
            last = state;
            timed_naps += state->sleep.cause != SLEEP_UNKNOWN;
            look_ns = 0;
        }
    }
}

static bool is_spinning(const struct finder *finder, stack_id stack)
{
    for (int depth = 0; stack && depth < SPIN_DEPTH; depth++) {
        if (functions_traits(finder->functions, stack) & TRAIT_SPIN)
            return true;
        stack = profile_caller(&finder->timeline->profile, stack);
    }
    return false;
}

/* Some samples fall on the loop's own instructions. */
static bool is_in_loop(const struct finder *finder, const struct sample *sample, stack_id owner)
{
    const struct profile *profile = &finder->timeline->profile;

    return function_key(profile, functions_owner(finder->functions, sample->stack)) ==
           function_key(profile, owner);
}

static void find_spin_loops(const struct finder *finder, thread_id thread)
{
    struct sample_range samples = profile_samples(&finder->timeline->profile, thread, 0, INT64_MAX);

    for (size_t first = 0, end; first < samples.count; first = end) {
        const struct sample *start = &samples.items[first];
        size_t spins = 0;

        end = first + 1;
        if (!is_spinning(finder, start->stack))
            continue;

        stack_id owner = functions_owner(finder->functions, start->stack);
        for (end = first; end < samples.count && is_in_loop(finder, &samples.items[end], owner);
             end++)
            spins += is_spinning(finder, samples.items[end].stack);
        if (spins >= LEAST_TURNS && 2 * spins > end - first && end < samples.count)
            add_loop(finder, thread, start->time_ns,
                     (struct span){samples.items[end - 1].time_ns - LONGEST_LOOK_NS,
                                   samples.items[end].time_ns + LONGEST_LOOK_NS});
    }
}

static int compare_polls(const void *a, const void *b)
{
    const struct poll *left = a, *right = b;

    return left->thread != right->thread ? COMPARE(left->thread, right->thread)
                                         : COMPARE(left->begin_ns, right->begin_ns);
}

void polls_find(poll_list *polls, const struct lookup *lookup, struct functions *functions)
{
    struct finder finder = {polls, lookup, lookup->timeline, functions};

    for (thread_id thread = 1; thread < lookup->timeline->threads.count; thread++) {
        find_nap_loops(&finder, thread);
        find_spin_loops(&finder, thread);
    }
    vec_sort(polls, compare_polls);
}

const struct poll *polls_before(const poll_list *polls, thread_id thread, int64_t time_ns)
{
    size_t after;

    vec_partition(after, polls, poll,
                  poll->thread != thread ? poll->thread < thread : poll->begin_ns < time_ns);
    return after && polls->items[after - 1].thread == thread ? &polls->items[after - 1] : NULL;
}
