#include "link/providers/timing_evidence.h"

#include "util/alloc.h"
#include "util/time.h"

/* Beyond this an event is no rarer, as far as the evidence goes. */
#define LONGEST_GAP_NS ((int64_t)200 * NS_PER_MS)
#define MAX_STATES 128
#define MAX_START_STATES 16
#define MAX_SAMPLES 256
#define MAX_JOB_STATES 1024
#define MAX_ASKED 4
#define LONG_SLEEP_NS (20 * NS_PER_MS)
#define SHORT_SLEEP_RATIO 16
/* A shorter sleep has too few samples of its waker. */
#define MIN_SAMPLED_SLEEP_NS (2 * NS_PER_MS)

struct moment {
    const struct schedule *schedule;
    const struct thread_state *run;
    int64_t woke_ns;
};

/* The density, per nanosecond, of the distance between a wake-up and what its waker did with it. */
static double closeness(int64_t distance_ns)
{
    static const struct {
        int64_t within_ns;
        double share;
    } bands[] = {{60000, 0.4},
                 {300000, 0.25},
                 {1500000, 0.15},
                 {MAX_WAKE_LATENCY_NS, 0.13},
                 {MAX_STARVED_LATENCY_NS, 0.07}};

    for (size_t i = 0; i < ARRAY_SIZE(bands); i++) {
        if (llabs(distance_ns) < bands[i].within_ns)
            return bands[i].share / (double)(2 * bands[i].within_ns);
    }
    return 0;
}

/* The same thread's next (+1) or previous (-1) state, or NULL. */
static const struct thread_state *neighbour(const struct schedule *schedule,
                                            const struct thread_state *state, int direction)
{
    size_t index = (size_t)(state - schedule->states.items + direction);

    return index < schedule->states.count && state[direction].thread == state->thread
               ? &state[direction]
               : NULL;
}

static int64_t length_of(const struct thread_state *state)
{
    return state ? MIN(state->end_ns - state->begin_ns, LONGEST_GAP_NS) : LONGEST_GAP_NS;
}

/* The first state of the stretch without sleep that holds the run. */
static const struct thread_state *stretch_start(const struct moment *moment)
{
    const struct thread_state *first = moment->run, *before;

    for (int i = 0; i < MAX_STATES && (before = neighbour(moment->schedule, first, -1)) &&
                    before->kind != THREAD_ASLEEP;
         i++)
        first = before;
    return first;
}

/* The woken thread may take the waker's CPU, so the time after the wake-up is counted in CPU time.
 */
static double stop_evidence(const struct moment *moment, int64_t awake_since_ns)
{
    const struct thread_state *state = moment->run;
    int64_t distance_ns = MAX(moment->woke_ns - state->end_ns, 0), after_ns = 0;

    for (int i = 0; i < MAX_STATES && after_ns < MAX_WAKE_LATENCY_NS; i++) {
        const struct thread_state *next = neighbour(moment->schedule, state, +1);

        if (state->kind == THREAD_RUNNING)
            after_ns += MAX(state->end_ns - MAX(state->begin_ns, moment->woke_ns), 0);
        if (state->exits || (next && next->kind == THREAD_ASLEEP)) {
            int64_t gap_ns = MAX(state->end_ns - awake_since_ns, length_of(next));
            return closeness(MAX(distance_ns, after_ns)) * (double)MIN(gap_ns, LONGEST_GAP_NS);
        }
        if (!next)
            break;
        state = next;
    }
    return 0;
}

/* Whether it woke, or was made, just as the other went to sleep: it was given a job to do. */
static double request_evidence(const struct moment *moment, int64_t slept_ns)
{
    struct thread_state_range states =
        schedule_states(moment->schedule, moment->run->thread, slept_ns - NS_PER_MS,
                        slept_ns + MAX_WAKE_LATENCY_NS);
    double evidence = 0;

    for (size_t i = 0; i < MIN(states.count, MAX_STATES); i++) {
        const struct thread_state *state = &states.items[i];
        const struct thread_state *before = neighbour(moment->schedule, state, -1);
        if (!before || before->kind == THREAD_ASLEEP)
            evidence =
                MAX(evidence, closeness(state->begin_ns - slept_ns) * (double)length_of(before));
    }
    return evidence;
}

/* The same for a long sleep: it set to work at about that time, and has had no real rest since. */
static bool worked_throughout(const struct moment *moment, const struct thread_state *sleep)
{
    int64_t length_ns = sleep->end_ns - sleep->begin_ns;
    const struct thread_state *state = moment->run;

    if (length_ns < LONG_SLEEP_NS)
        return false;
    for (int i = 0; i < MAX_JOB_STATES && state->begin_ns > sleep->begin_ns - length_ns / 8; i++) {
        const struct thread_state *before = neighbour(moment->schedule, state, -1);
        if (!before || (before->kind == THREAD_ASLEEP &&
                        length_of(before) >= length_of(sleep) / SHORT_SLEEP_RATIO))
            return state->begin_ns < sleep->begin_ns + length_ns / 8;
        state = before;
    }
    return false;
}

static bool has_function(const struct profile *profile, stack_id stack, uint64_t function)
{
    while (stack && function_key(profile, stack) != function)
        stack = profile_caller(profile, stack);
    return stack;
}

/* The outermost of the program's own functions that `sample` is in and the next two are not. */
static stack_id function_left(struct functions *functions, const struct sample *sample)
{
    const struct profile *profile = functions->stacks;
    stack_id left = 0;

    for (stack_id at = sample->stack; at; at = profile_caller(profile, at)) {
        uint64_t function = function_key(profile, at);
        if (functions_traits(functions, at) & (TRAIT_GENERIC | TRAIT_NAMED_FOR_TIME))
            continue;
        if (has_function(profile, sample[1].stack, function) ||
            has_function(profile, sample[2].stack, function))
            break;
        left = at;
    }
    return left;
}

/* Whether it left a function that it had long been in. Time is counted in its samples, since it may
 * have lost its CPU or made short calls to another thread on either side of the wake-up. */
static double change_evidence(struct functions *functions, const struct moment *moment)
{
    const struct profile *profile = functions->stacks;
    struct sample_range samples =
        profile_samples(profile, moment->run->thread, moment->woke_ns - LONGEST_GAP_NS,
                        moment->woke_ns + LONGEST_GAP_NS);
    int64_t distance_ns = 0;
    double evidence = 0.08;
    size_t after, seen = 0;

    /* The waker may be in that function for one sample more. */
    vec_partition(after, &samples, sample, sample->time_ns < moment->woke_ns);
    for (size_t i = MIN(after + 1, MAX(samples.count, 2) - 2);
         i-- > 0 && distance_ns < MAX_WAKE_LATENCY_NS;) {
        const struct sample *sample = &samples.items[i];
        stack_id left = function_left(functions, sample);
        int64_t inside_ns = 0;

        for (size_t back = 0;
             left && back <= MIN(i, MAX_SAMPLES) &&
             has_function(profile, (sample - back)->stack, function_key(profile, left));
             back++)
            inside_ns += (sample - back)->weight_ns;
        if (left)
            evidence = MAX(evidence,
                           0.3 + (double)inside_ns * 0.3 / (double)MAX(distance_ns, 2 * NS_PER_MS));
        distance_ns += MAX(sample->weight_ns, 1);
        seen++;
    }
    return seen < 3 ? MAX(evidence, 0.5) : evidence;
}

/* It may have been woken, or have got its CPU back, only to pass the word on. */
static double start_evidence(const struct moment *moment, const struct thread_state *sleep)
{
    const struct thread_state *state = moment->run;
    double evidence = 0;

    for (int i = 0; i < MAX_START_STATES && state && state->begin_ns > sleep->begin_ns; i++) {
        const struct thread_state *before = neighbour(moment->schedule, state, -1);
        if (!before || before->kind != THREAD_RUNNING)
            evidence = MAX(evidence, closeness(moment->woke_ns - state->begin_ns) *
                                         (double)length_of(before));
        state = before;
    }
    return evidence;
}

struct wake_evidence wake_evidence(const struct timeline *timeline, struct functions *functions,
                                   const struct thread_state *sleep, const struct thread_state *run)
{
    struct moment moment = {&timeline->schedule, run, sleep->end_ns};
    const struct thread_state *start = stretch_start(&moment);
    const struct thread_state *next = neighbour(moment.schedule, run, +1);
    /* A thread can also start a job and then wait for something else, so this only tips a scale. */
    double asked = MIN(0.8 + 0.2 * request_evidence(&moment, sleep->begin_ns), MAX_ASKED);
    if (worked_throughout(&moment, sleep))
        asked = MAX_ASKED;

    struct wake_evidence evidence = {
        .event = asked * (0.5 * stop_evidence(&moment, start->begin_ns) +
                          0.25 * start_evidence(&moment, sleep)),
    };

    /* A short sleep, as for a server's answer, is no more of a stop than a preemption is. */
    if (run->end_ns >= sleep->end_ns ||
        (next && (next->kind == THREAD_PREEMPTED ||
                  length_of(next) < length_of(sleep) / SHORT_SLEEP_RATIO))) {
        double through =
            length_of(sleep) < MIN_SAMPLED_SLEEP_NS ? 0.5 : change_evidence(functions, &moment);
        evidence.running = asked * (sleep->end_ns - run->end_ns < 300000 ? through : through / 3);
    }
    return evidence;
}
