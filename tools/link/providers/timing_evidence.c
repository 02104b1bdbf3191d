#include "link/providers/timing_evidence.h"

#include "link/index/sleep_kind.h"
#include "util/alloc.h"
#include "util/time.h"

/* How often a waker shows each kind of event. The rest of the time it just runs on. */
#define STOP_SHARE 0.45
#define START_SHARE 0.2
#define CHANGE_SHARE 0.3
#define NO_EVENT_SHARE 0.1

/* Beyond this an event is no rarer, as far as the evidence goes. */
#define LONGEST_GAP_NS ((int64_t)200 * NS_PER_MS)
/* Bounds the work for one candidate. */
#define MOST_STEPS 128
#define WORK_SAMPLES 4
/* A sleep that is this much shorter than the wait does not end a stretch of work. */
#define SHORT_SLEEP_RATIO 16

struct moment {
    const struct schedule *schedule;
    struct functions *functions;
    const struct profile *profile;
    const struct wait *wait;
    const struct thread_state *run;
};

struct event {
    double ratio;
    int64_t time_ns;
};

/* The density, per nanosecond, of how long before a wait's end its cause came. */
static double closeness(const struct wait *wait, int64_t distance_ns, int64_t blur_ns)
{
    static const struct {
        int64_t within_ns;
        double share;
    } bands[] = {{60000, 0.45},
                 {300000, 0.25},
                 {1500000, 0.14},
                 {MAX_WAKE_LATENCY_NS, 0.11},
                 {MAX_STARVED_LATENCY_NS, 0.05}};
    double density = 0;

    for (size_t i = 0; i < ARRAY_SIZE(bands); i++) {
        int64_t within_ns = bands[i].within_ns + wait->turn_ns + blur_ns;
        density += llabs(distance_ns) < within_ns ? bands[i].share / (double)within_ns : 0;
    }
    return density;
}

static int64_t length_of(const struct thread_state *state)
{
    return state ? MIN(state->end_ns - state->begin_ns, LONGEST_GAP_NS) : LONGEST_GAP_NS;
}

static bool is_rest(const struct moment *moment, const struct thread_state *state)
{
    const struct wait *wait = moment->wait;

    return state->kind == THREAD_ASLEEP && state->sleep.cause != SLEEP_FILE &&
           length_of(state) >=
               MIN(wait->end_ns - wait->begin_ns, LONGEST_GAP_NS) / SHORT_SLEEP_RATIO;
}

/* When the stretch of work that holds the run began. */
static int64_t busy_since_ns(const struct moment *moment)
{
    const struct thread_state *first = moment->run, *before;

    for (int i = 0; i < MOST_STEPS && (before = schedule_previous(moment->schedule, first)) &&
                    !is_rest(moment, before);
         i++)
        first = before;
    return first->begin_ns;
}

/* The woken thread may take the waker's CPU, so the time after the wake-up is counted in CPU time.
 */
static struct event find_stop(const struct moment *moment, int64_t busy_ns)
{
    int64_t woke_ns = moment->wait->end_ns, after_ns = 0;
    const struct thread_state *state = moment->run;

    for (int i = 0; state && i < MOST_STEPS && after_ns < MAX_WAKE_LATENCY_NS; i++) {
        const struct thread_state *next = schedule_next(moment->schedule, state);

        if (state->kind == THREAD_RUNNING)
            after_ns += MAX(state->end_ns - MAX(state->begin_ns, woke_ns), 0);
        if (state->exits || (next && next->kind == THREAD_ASLEEP)) {
            /* Only a long rest shows that such stops are as rare as the stretch is long. */
            int64_t gap_ns = state->exits || is_rest(moment, next)
                                 ? MAX(state->end_ns - busy_ns, length_of(next) / 2)
                                 : length_of(next) + length_of(moment->run);
            /* A poll's end is known only to within its turn, so what comes after it is too late. */
            int64_t distance_ns =
                after_ns ? after_ns + moment->wait->turn_ns : woke_ns - moment->run->end_ns;
            return (struct event){closeness(moment->wait, distance_ns, 0) / 2 *
                                      (double)MIN(gap_ns, LONGEST_GAP_NS),
                                  MIN(moment->run->end_ns, woke_ns)};
        }
        state = next;
    }
    return (struct event){0};
}

/* It may have been woken, or have got its CPU back, only to pass the word on. */
static struct event find_start(const struct moment *moment)
{
    const struct thread_state *run = moment->run,
                              *before = schedule_previous(moment->schedule, run);

    if (run->begin_ns <= moment->wait->begin_ns)
        return (struct event){0};
    return (struct event){closeness(moment->wait, moment->wait->end_ns - run->begin_ns, 0) *
                              (double)length_of(before),
                          MIN(run->end_ns, moment->wait->end_ns)};
}

/* The outermost of the program's own functions that `sample` is in and the next two are not. */
static stack_id function_left(const struct moment *moment, const struct sample *sample,
                              const struct sample *last)
{
    const struct profile *profile = moment->profile;
    stack_id left = 0;

    for (stack_id at = sample->stack; at; at = profile_caller(profile, at)) {
        uint64_t function = function_key(profile, at);
        if (functions_traits(moment->functions, at) & TRAIT_GENERIC)
            continue;
        if (stack_has_function(profile, sample[1].stack, function) ||
            stack_has_function(profile, MIN(sample + 2, last)->stack, function))
            break;
        left = at;
    }
    return left;
}

/* Whether it left a function that it had long been in. Where samples cannot tell, that is as likely
 * as not. A thread that stops spinning was itself waiting, which is a start and no change. */
static struct event find_change(const struct moment *moment)
{
    const struct wait *wait = moment->wait;
    struct sample_range samples =
        profile_samples(moment->profile, moment->run->thread, wait->end_ns - LONGEST_GAP_NS,
                        wait->end_ns + MAX_STARVED_LATENCY_NS);
    struct event best = {0, MIN(moment->run->end_ns, wait->end_ns)};
    int64_t distance_ns = 0;
    size_t after;

    vec_partition(after, &samples, sample, sample->time_ns < wait->end_ns);
    if (!after || after == samples.count ||
        wait->end_ns - wait->begin_ns < 2 * (int64_t)samples.items[after].weight_ns)
        return (struct event){1, best.time_ns};

    /* The waker may be in that function for one sample more. */
    for (size_t i = MIN(after + 1, samples.count - 1);
         i-- > 0 && distance_ns < MAX_WAKE_LATENCY_NS + wait->turn_ns;) {
        const struct sample *sample = &samples.items[i];
        stack_id left = function_left(moment, sample, &samples.items[samples.count - 1]);
        int64_t inside_ns = 0;

        for (size_t back = 0; left && back <= MIN(i, MOST_STEPS) &&
                              stack_has_function(moment->profile, (sample - back)->stack,
                                                 function_key(moment->profile, left));
             back++)
            inside_ns += (sample - back)->weight_ns;

        double ratio = closeness(wait, distance_ns, sample->weight_ns) * (double)inside_ns;
        if (i == after || functions_stack_traits(moment->functions, sample->stack) & TRAIT_SPIN)
            ratio /= 8;
        if (ratio > best.ratio)
            best = (struct event){ratio, wait->turn_ns ? MIN(sample->time_ns + 1, wait->end_ns)
                                                       : best.time_ns};
        distance_ns += i < after ? MAX(sample->weight_ns, 1) : 0;
    }
    return best;
}

/* What its last few samples before the wait's end have in common. */
static uint64_t find_work(const struct moment *moment, int64_t busy_ns)
{
    const struct profile *profile = moment->profile;
    struct sample_range samples = profile_samples(profile, moment->run->thread, busy_ns,
                                                  moment->wait->end_ns - moment->wait->turn_ns);
    stack_id shared = samples.count >= WORK_SAMPLES ? samples.items[samples.count - 1].stack : 0;

    for (size_t i = 2; shared && i <= WORK_SAMPLES; i++)
        shared = stack_shared_part(profile, shared, samples.items[samples.count - i].stack);
    return shared ? function_key(profile, shared) : 0;
}

void timing_evidence(const struct timeline *timeline, struct functions *functions,
                     const struct wait *wait, struct waker_candidate *candidate)
{
    const struct thread_state *run = candidate->run;
    struct moment moment = {&timeline->schedule, functions, &timeline->profile, wait, run};
    const struct thread_state *next = schedule_next(moment.schedule, run);
    int64_t busy_ns = busy_since_ns(&moment), length_ns = wait->end_ns - wait->begin_ns;
    struct event stop = find_stop(&moment, busy_ns), start = find_start(&moment), change = {0};
    double runs_on = 0;

    /* A short sleep, as for a server's answer, is no more of a stop than a preemption is. */
    if (run->end_ns >= wait->end_ns - wait->turn_ns || (next && !is_rest(&moment, next))) {
        change = find_change(&moment);
        runs_on = wait->end_ns - wait->turn_ns - run->end_ns < PROMPT_NS ? 1 : 0.3;
    }

    double stopped = STOP_SHARE * stop.ratio, started = START_SHARE * start.ratio;
    double changed = runs_on * CHANGE_SHARE * change.ratio;
    /* One that set to work as the wait began was likely given that work by the waiter. */
    double was_asked = llabs(busy_ns - wait->begin_ns) < MAX(length_ns / 4, PROMPT_NS) ? 3 : 1;

    candidate->likelihood = was_asked * (stopped + started + changed + runs_on * NO_EVENT_SHARE);
    candidate->work = find_work(&moment, busy_ns);
    candidate->just_began =
        busy_ns > wait->begin_ns && wait->end_ns - busy_ns < PROMPT_NS && started > stopped;
    candidate->had_event = stopped + started >= 2;
    candidate->passes_on = (started > stopped + changed || candidate->had_event) &&
                           wait->end_ns - busy_ns < MAX(length_ns / 8, PROMPT_NS);
    candidate->acted_ns =
        changed > stopped + started ? change.time_ns : MIN(run->end_ns, wait->end_ns);
}
