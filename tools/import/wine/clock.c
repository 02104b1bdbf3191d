#include "import/wine/clock.h"

#include "import/wine/line.h"
#include "timeline/wine_threads.h"
#include "util/alloc.h"
#include "util/message.h"
#include "util/time.h"

/* How much one sighting counts against a clock, where it counts 1 in favour. */
#define CONTRADICTION 2
#define CLEAR_LEAD 3

struct call {
    int64_t begin_ns, end_ns;
    thread_id thread;
};

struct evidence {
    const struct timeline *timeline;
    VEC(struct call) calls;   /* of Vulkan, by thread and then time */
    int64_t begin_ns, end_ns; /* of the capture */
    int64_t lag_ns;           /* how much later than it says a sighting may be */
};

struct fit {
    int64_t inside; /* how many sightings lie within the capture */
    int64_t score;
};

static int compare_calls(const void *a, const void *b)
{
    const struct call *left = a, *right = b;

    return left->thread != right->thread ? COMPARE(left->thread, right->thread)
                                         : COMPARE(left->begin_ns, right->begin_ns);
}

static void cover(struct evidence *evidence, int64_t begin_ns, int64_t end_ns)
{
    evidence->begin_ns = MIN(evidence->begin_ns, begin_ns);
    evidence->end_ns = MAX(evidence->end_ns, end_ns);
}

static void gather(struct evidence *evidence)
{
    const struct timeline *timeline = evidence->timeline;

    vec_foreach (reading, &timeline->clocks.readings)
        cover(evidence, reading->ns[HOST_MONOTONIC], reading->ns[HOST_MONOTONIC]);
    vec_foreach (sample, &timeline->profile.samples)
        cover(evidence, sample->time_ns, sample->time_ns);
    for (slice_id id = 1; id < timeline->slices.count; id++) {
        const struct slice *slice = &timeline->slices.items[id];
        if (slice->category != CATEGORY_VULKAN || slice->role == ROLE_POLL)
            continue;
        cover(evidence, slice->begin_ns, slice->end_ns);
        vec_push(&evidence->calls, (struct call){slice->begin_ns, slice->end_ns,
                                                 timeline_track_thread(timeline, slice->track)});
    }
    vec_sort(&evidence->calls, compare_calls);
}

static bool is_in_call(const struct evidence *evidence, thread_id thread, int64_t time_ns)
{
    size_t after;

    vec_partition(after, &evidence->calls, call,
                  call->thread != thread ? call->thread < thread : call->begin_ns < time_ns);
    return after && evidence->calls.items[after - 1].thread == thread &&
           evidence->calls.items[after - 1].end_ns > time_ns + evidence->lag_ns;
}

static bool is_off_cpu(const struct evidence *evidence, thread_id thread, int64_t time_ns)
{
    const struct thread_state *state =
        schedule_state_at(&evidence->timeline->schedule, thread, time_ns);

    return state && state->kind != THREAD_RUNNING && state->kind != THREAD_UNKNOWN &&
           state->end_ns > time_ns + evidence->lag_ns;
}

static struct fit try_clock(const struct evidence *evidence, const wine_sightings *sightings,
                            const struct wine_clock *clock)
{
    struct fit fit = {0};

    vec_foreach (sighting, sightings) {
        int64_t time_ns = wine_clock_convert(evidence->timeline, clock, sighting->time_ns);
        if (time_ns + evidence->lag_ns < evidence->begin_ns || time_ns > evidence->end_ns)
            continue;

        thread_id thread = wine_ids_find(evidence->timeline, sighting->pid, sighting->tid, time_ns);
        fit.inside++;
        if (thread &&
            (is_off_cpu(evidence, thread, time_ns) || is_in_call(evidence, thread, time_ns)))
            fit.score -= CONTRADICTION;
        else
            fit.score++;
    }
    return fit;
}

static struct wine_clock candidate(const struct timeline *timeline, enum host_clock host,
                                   bool coarse, int64_t time_ns)
{
    struct wine_clock clock = {.host = host};

    if (coarse && timeline->clocks.readings.count) {
        int64_t behind_ns = timeline->clocks.readings.items->ns[host] - time_ns;
        if (behind_ns > 0 && behind_ns < MAX_TIME_NS)
            clock.offset_ns =
                (behind_ns + WINE_TICK_PERIOD_NS / 2) / WINE_TICK_PERIOD_NS * WINE_TICK_PERIOD_NS;
    }
    return clock;
}

static struct wine_clock choose(const struct evidence *evidence, const wine_sightings *sightings,
                                const struct wine_clock clocks[2])
{
    struct fit likely = try_clock(evidence, sightings, &clocks[0]);
    struct fit other = try_clock(evidence, sightings, &clocks[1]);
    int64_t time_ns = sightings->items->time_ns;
    int64_t apart_ns = wine_clock_convert(evidence->timeline, &clocks[0], time_ns) -
                       wine_clock_convert(evidence->timeline, &clocks[1], time_ns);
    bool by_range = !likely.inside != !other.inside;
    bool is_clear = by_range || llabs(likely.score - other.score) >= CLEAR_LEAD;
    struct wine_clock clock =
        clocks[by_range ? !likely.inside : is_clear && other.score > likely.score];

    clock.misses = !likely.inside && !other.inside;
    clock.guessed =
        !is_clear && !clock.misses && llabs(apart_ns) > MAX(evidence->lag_ns, NS_PER_MS);
    return clock;
}

struct wine_clock wine_clock_find(struct timeline *timeline, const wine_sightings *sightings,
                                  bool coarse, enum host_clock likely)
{
    struct evidence evidence = {
        .timeline = timeline,
        .begin_ns = INT64_MAX,
        .lag_ns = coarse ? WINE_TICK_NS : 1000,
    };
    struct wine_clock clock = {.host = HOST_MONOTONIC};

    clocks_sort(&timeline->clocks);
    gather(&evidence);
    if (sightings->count && evidence.begin_ns <= evidence.end_ns) {
        enum host_clock other = likely == HOST_BOOTTIME ? HOST_MONOTONIC_RAW : HOST_BOOTTIME;
        int64_t time_ns = sightings->items->time_ns;
        clock = choose(&evidence, sightings,
                       (struct wine_clock[]){candidate(timeline, likely, coarse, time_ns),
                                             candidate(timeline, other, coarse, time_ns)});
    }
    if (!timeline->clocks.readings.count)
        clock.host = HOST_MONOTONIC;
    vec_finish(&evidence.calls);
    return clock;
}

int64_t wine_clock_convert(const struct timeline *timeline, const struct wine_clock *clock,
                           int64_t time_ns)
{
    time_ns = clocks_to_monotonic(&timeline->clocks, clock->host, time_ns + clock->offset_ns);
    return MIN(MAX(time_ns, 0), MAX_TIME_NS);
}

const char *wine_clock_name(const struct wine_clock *clock)
{
    return clock->host == HOST_BOOTTIME        ? "CLOCK_BOOTTIME"
           : clock->host == HOST_MONOTONIC_RAW ? "CLOCK_MONOTONIC_RAW"
                                               : "unchanged";
}

void wine_clock_report(const struct wine_clock *clock, const char *path)
{
    if (clock->misses)
        message("%s: its times lie outside the capture; is it from another run?", path);
    else if (clock->guessed)
        message("%s: the capture does not show which clock it is on; taking %s, and marking its "
                "times as inferred",
                path, wine_clock_name(clock));
}
