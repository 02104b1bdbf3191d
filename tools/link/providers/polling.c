#include "link/providers/polling.h"

#include "link/index/sleep_kind.h"
#include "util/time.h"

#define LEAST_LOOP_NS (4 * NS_PER_MS)
#define LEAST_TURNS 3
#define LONGEST_NAP_NS (30 * NS_PER_MS)
/* The CPU time between two naps. */
#define LONGEST_LOOK_NS 300000

struct finder {
    poll_list *polls;
    const struct lookup *lookup;
    const struct timeline *timeline;
    struct functions *functions;
};

static void add_loop(const struct finder *finder, thread_id thread, int64_t begin_ns,
                     struct span last_turn, bool spins)
{
    if (last_turn.end_ns - begin_ns >= LEAST_LOOP_NS)
        vec_push(finder->polls,
                 (struct wait){begin_ns, last_turn.end_ns, last_turn.end_ns - last_turn.begin_ns,
                               thread, NULL, spins});
}

/* When the thread next went into a Vulkan call, which ends any loop; or `end_ns`. */
static int64_t next_call_ns(const struct finder *finder, thread_id thread, int64_t begin_ns,
                            int64_t end_ns)
{
    struct slice_range calls = slice_index_range(&finder->lookup->calls, thread, begin_ns, end_ns);

    return calls.count ? calls.items->begin_ns : end_ns;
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

/* A nap can overrun, but not end early. */
static bool is_next_nap(const struct finder *finder, const struct thread_state *earlier,
                        const struct thread_state *last, const struct thread_state *sleep)
{
    int64_t usual_ns = MIN(earlier->end_ns - earlier->begin_ns, last->end_ns - last->begin_ns);

    return is_nap(finder, sleep) && 2 * (sleep->end_ns - sleep->begin_ns) >= usual_ns &&
           next_call_ns(finder, sleep->thread, last->end_ns, sleep->begin_ns) == sleep->begin_ns;
}

/* Gives the loop's last nap. */
static const struct thread_state *follow_naps(const struct finder *finder,
                                              const struct thread_state *first)
{
    const struct thread_state *last = first, *state = first, *before_last = first;
    size_t naps = 1, even_naps = 0;
    bool is_timed = false;
    int64_t look_ns = 0;

    while ((state = schedule_next(&finder->timeline->schedule, state)) &&
           look_ns <= LONGEST_LOOK_NS) {
        look_ns += state->kind == THREAD_RUNNING ? state->end_ns - state->begin_ns : 0;
        if (state->kind != THREAD_ASLEEP)
            continue;
        if (!is_next_nap(finder, before_last, last, state))
            break;
        naps++;
        even_naps += sleeps_last_alike(last, state);
        is_timed |= state->sleep.cause == SLEEP_TIMER;
        before_last = last;
        last = state;
        look_ns = 0;
    }
    if (naps >= LEAST_TURNS && (is_timed || 2 * even_naps > naps || is_like_nap(finder, last)))
        add_loop(finder, first->thread, first->begin_ns,
                 (struct span){last->begin_ns, last->end_ns}, false);
    return last;
}

static void find_nap_loops(const struct finder *finder, thread_id thread)
{
    struct thread_state_range states =
        schedule_states(&finder->timeline->schedule, thread, 0, INT64_MAX);

    for (size_t i = 0; i < states.count; i++) {
        if (states.items[i].kind == THREAD_ASLEEP && is_nap(finder, &states.items[i]))
            i = (size_t)(follow_naps(finder, &states.items[i]) - states.items);
    }
}

static bool is_spinning(const struct finder *finder, const struct sample *sample)
{
    return functions_stack_traits(finder->functions, sample->stack) & (TRAIT_SPIN | TRAIT_POLL);
}

/* A loop also calls other things now and then, such as a clock. */
static bool is_in_loop(const struct finder *finder, const struct sample *sample, stack_id loop)
{
    const struct profile *profile = &finder->timeline->profile;
    stack_id own = functions_own_part(finder->functions, sample->stack);

    return function_key(profile, own) == function_key(profile, loop) &&
           profile_caller(profile, own) == profile_caller(profile, loop);
}

/* A spin is over by the thread's next sleep or call, if not by `end_ns`. */
static int64_t spin_end_ns(const struct finder *finder, const struct sample *sample, int64_t end_ns)
{
    struct thread_state_range states =
        schedule_states(&finder->timeline->schedule, sample->thread, sample->time_ns, end_ns);

    for (size_t i = 0; i < states.count && states.items[i].begin_ns < end_ns; i++) {
        if (states.items[i].kind == THREAD_ASLEEP)
            end_ns = MAX(states.items[i].begin_ns, sample->time_ns);
    }
    return next_call_ns(finder, sample->thread, sample->time_ns, end_ns);
}

static void find_spin_loops(const struct finder *finder, thread_id thread)
{
    struct sample_range samples = profile_samples(&finder->timeline->profile, thread, 0, INT64_MAX);

    for (size_t first = 0, end; first < samples.count; first = end) {
        const struct sample *start = &samples.items[first], *last = start;
        size_t spins = 0;
        unsigned traits = 0;
        int64_t end_ns = start->time_ns;

        end = first + 1;
        if (!is_spinning(finder, start))
            continue;

        stack_id loop = functions_own_part(finder->functions, start->stack);
        for (end = first; end < samples.count && end_ns == samples.items[end].time_ns &&
                          is_in_loop(finder, &samples.items[end], loop);
             end++) {
            last = &samples.items[end];
            spins += is_spinning(finder, last);
            traits |= functions_stack_traits(finder->functions, last->stack);
            end_ns = spin_end_ns(finder, last,
                                 end + 1 < samples.count ? last[1].time_ns
                                                         : last->time_ns + last->weight_ns);
        }
        if (spins >= LEAST_TURNS && 2 * spins > end - first)
            add_loop(finder, thread, start->time_ns, (struct span){last->time_ns, end_ns},
                     traits & TRAIT_SPIN && !(traits & TRAIT_CLOCK));
    }
}

static int compare_polls(const void *a, const void *b)
{
    const struct wait *left = a, *right = b;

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

const struct wait *polls_before(const poll_list *polls, thread_id thread, int64_t time_ns)
{
    size_t after;

    vec_partition_keyed(after, polls, thread, poll,
                        poll->thread != thread ? poll->thread < thread : poll->begin_ns < time_ns);
    return after && polls->items[after - 1].thread == thread ? &polls->items[after - 1] : NULL;
}
