#include "import/perf/perf_clock.h"

#include <string.h>
#include <time.h>

#include "util/alloc.h"
#include "util/message.h"
#include "util/time.h"

#define MAX_ANCHORS 128
#define MIN_ANCHORS 3
#define SEARCH_NS 1000000000
#define HOOK_PREFIX "qprof_"

/* An end of a range of offsets that would put one sample inside one Vulkan call. */
struct vote {
    int64_t offset_ns;
    int change;
};

typedef VEC(struct vote) vote_list;

void perf_clock_begin(struct perf_clock *clock, struct timeline *timeline)
{
    *clock = (struct perf_clock){
        .timeline = timeline,
        .first_sample = timeline->profile.samples.count,
        .first_other_sample = timeline->profile.other_samples.count,
        .first_sleep = timeline->schedule.sleep_stacks.count,
        .first_gap = timeline->schedule.gaps.count,
    };
    vec_foreach (events, &timeline->schedule.events)
        vec_push(&clock->first_events, events->count);
}

void perf_clock_finish(struct perf_clock *clock)
{
    vec_finish(&clock->first_events);
}

int64_t perf_clock_convert(const struct perf_clock *clock, int64_t time_ns)
{
    if (clock->clock == PERF_CLOCK_UNSTATED)
        time_ns += clock->offset_ns;
    else
        time_ns =
            clocks_to_monotonic(&clock->timeline->clocks, (enum host_clock)clock->clock, time_ns);
    return MIN(MAX(time_ns, 0), MAX_TIME_NS);
}

int perf_host_clock(int id)
{
    switch (id) {
    case CLOCK_MONOTONIC:
        return HOST_MONOTONIC;
    case CLOCK_MONOTONIC_RAW:
        return HOST_MONOTONIC_RAW;
    case CLOCK_BOOTTIME:
        return HOST_BOOTTIME;
    case CLOCK_REALTIME:
        return HOST_REALTIME;
    default:
        return PERF_CLOCK_UNSTATED;
    }
}

static thread_id caller_of(const struct timeline *timeline, const struct slice *slice)
{
    return slice->category == CATEGORY_VULKAN ? timeline->tracks.items[slice->track].thread : 0;
}

/* The outermost of the layer's frames, or 0. */
static stack_id find_hook(const struct timeline *timeline, stack_id stack)
{
    stack_id hook = 0;

    for (stack_id at = stack; at; at = profile_caller(&timeline->profile, at)) {
        if (profile_is_in_layer(&timeline->profile, &timeline->strings, at))
            hook = at;
    }
    return hook;
}

/* Unless the layer was stripped, a hook is named after its call. */
static bool may_be_inside(const struct timeline *timeline, const struct sample *anchor,
                          const struct slice *call)
{
    const char *hook =
        strtab_get(&timeline->strings, profile_frame(&timeline->profile, anchor->stack)->name);
    const char *name = strtab_get(&timeline->strings, call->name);

    return strncmp(hook, HOOK_PREFIX, strlen(HOOK_PREFIX)) != 0 ||
           strstr(name, hook + strlen(HOOK_PREFIX));
}

/* Samples taken inside the layer on a thread that makes Vulkan calls, spread over the recording.
 * Each has its hook in place of its stack. */
static sample_list find_anchors(const struct perf_clock *clock)
{
    const struct timeline *timeline = clock->timeline;
    const struct profile *profile = &timeline->profile;
    sample_list anchors = {0};

    for (size_t i = clock->first_sample; i < profile->samples.count; i++) {
        struct sample anchor = profile->samples.items[i];
        anchor.stack =
            timeline->threads.items[anchor.thread].track ? find_hook(timeline, anchor.stack) : 0;
        if (anchor.stack)
            vec_push(&anchors, anchor);
    }
    for (size_t i = 0; anchors.count > MAX_ANCHORS && i < MAX_ANCHORS; i++)
        anchors.items[i] = anchors.items[i * anchors.count / MAX_ANCHORS];
    anchors.count = MIN(anchors.count, MAX_ANCHORS);
    return anchors;
}

/* perf's own clock is usually close to MONOTONIC. After a suspend it need not be, which shows in
 * samples that are nowhere near their thread's calls. */
static int64_t rough_offset_ns(const struct timeline *timeline, const struct sample *anchor)
{
    int64_t first_ns = MAX_TIME_NS, last_ns = 0;

    vec_foreach (slice, &timeline->slices) {
        if (caller_of(timeline, slice) == anchor->thread) {
            first_ns = MIN(first_ns, slice->begin_ns);
            last_ns = MAX(last_ns, MIN(slice->end_ns, MAX_TIME_NS));
        }
    }
    bool is_near = anchor->time_ns > first_ns - SEARCH_NS && anchor->time_ns < last_ns + SEARCH_NS;
    return is_near || !last_ns ? 0 : first_ns - anchor->time_ns;
}

static int compare_votes(const void *a, const void *b)
{
    const struct vote *left = a, *right = b;

    return left->offset_ns != right->offset_ns ? COMPARE(left->offset_ns, right->offset_ns)
                                               : COMPARE(left->change, right->change);
}

static vote_list cast_votes(const struct timeline *timeline, const sample_list *anchors,
                            int64_t rough_ns)
{
    vote_list votes = {0};

    vec_foreach (slice, &timeline->slices) {
        thread_id caller = caller_of(timeline, slice);
        for (size_t i = 0; caller && i < anchors->count; i++) {
            int64_t low_ns = slice->begin_ns - anchors->items[i].time_ns;
            int64_t high_ns = slice->end_ns - anchors->items[i].time_ns;
            if (anchors->items[i].thread != caller || low_ns > rough_ns + SEARCH_NS ||
                high_ns < rough_ns - SEARCH_NS ||
                !may_be_inside(timeline, &anchors->items[i], slice))
                continue;
            vec_push(&votes, (struct vote){low_ns, +1});
            vec_push(&votes, (struct vote){MIN(high_ns, MAX_TIME_NS), -1});
        }
    }
    vec_sort(&votes, compare_votes);
    return votes;
}

/* The offset that puts the most anchors inside calls. Of equals, the nearest to the rough one. */
static int64_t count_votes(const vote_list *votes, int64_t rough_ns)
{
    int64_t best_ns = rough_ns;
    int count = 0, best_count = 0;

    for (size_t i = 0; i + 1 < votes->count; i++) {
        const struct vote *vote = &votes->items[i];
        int64_t offset_ns = MIN(MAX(rough_ns, vote->offset_ns), vote[1].offset_ns);
        count += vote->change;
        if (count > best_count ||
            (count == best_count && llabs(offset_ns - rough_ns) < llabs(best_ns - rough_ns))) {
            best_count = count;
            best_ns = offset_ns;
        }
    }
    return best_count >= MIN_ANCHORS ? best_ns : rough_ns;
}

static int64_t infer_offset_ns(const struct perf_clock *clock)
{
    sample_list anchors = find_anchors(clock);
    int64_t offset_ns = clock->guess_ns;

    if (anchors.count >= MIN_ANCHORS) {
        int64_t rough_ns = rough_offset_ns(clock->timeline, &anchors.items[0]);
        vote_list votes = cast_votes(clock->timeline, &anchors, rough_ns);
        offset_ns = count_votes(&votes, rough_ns);
        vec_finish(&votes);
    }
    vec_finish(&anchors);
    return offset_ns;
}

static void mark_inferred(const struct perf_clock *clock, int64_t end_ns, const char *path,
                          const char *remedy)
{
    struct timeline *timeline = clock->timeline;
    struct slice slice = {
        .begin_ns = end_ns,
        .end_ns = end_ns,
        .track = timeline_track(timeline, 0, 0, TRACK_FLAT, "Recording"),
        .name = strtab_add(&timeline->strings, "Sample times are inferred"),
        .category = CATEGORY_INFO,
        .flags = SLICE_INFERRED,
    };

    for (size_t i = clock->first_sample; i < timeline->profile.samples.count; i++)
        slice.begin_ns = MIN(slice.begin_ns, timeline->profile.samples.items[i].time_ns);
    timeline_add_slice(timeline, slice);
    timeline_add_arg(timeline, "shift_ns", ARG_INT, (uint64_t)clock->offset_ns);
    timeline_add_text_arg(timeline, "remedy", remedy);
    timeline->profile.clock_inferred = true;
    message("%s: its clock is not known, so its times are inferred; next time, use %s", path,
            remedy);
}

#define CONVERT_FROM(clock, vec, first, field)                                                     \
    for (size_t i = (first); i < (vec)->count; i++)                                                \
    (vec)->items[i].field = perf_clock_convert(clock, (vec)->items[i].field)

static void convert_all(const struct perf_clock *clock)
{
    struct profile *profile = &clock->timeline->profile;
    struct schedule *schedule = &clock->timeline->schedule;

    CONVERT_FROM(clock, &profile->samples, clock->first_sample, time_ns);
    CONVERT_FROM(clock, &profile->other_samples, clock->first_other_sample, time_ns);
    for (thread_id thread = 0; thread < schedule->events.count; thread++) {
        size_t first = thread < clock->first_events.count ? clock->first_events.items[thread] : 0;
        CONVERT_FROM(clock, &schedule->events.items[thread], first, time_ns);
    }
    CONVERT_FROM(clock, &schedule->sleep_stacks, clock->first_sleep, time_ns);
    CONVERT_FROM(clock, &schedule->gaps, clock->first_gap, begin_ns);
    CONVERT_FROM(clock, &schedule->gaps, clock->first_gap, end_ns);
}

void perf_clock_align(struct perf_clock *clock, int id, int64_t end_ns, const char *path,
                      const char *remedy)
{
    struct schedule *schedule = &clock->timeline->schedule;

    clocks_sort(&clock->timeline->clocks);
    clock->clock = perf_host_clock(id);
    if (clock->guess_ns && !clock->timeline->clocks.readings.count)
        clock->clock = PERF_CLOCK_UNSTATED;
    if (clock->clock == PERF_CLOCK_UNSTATED)
        clock->offset_ns = infer_offset_ns(clock);

    if (clock->clock != HOST_MONOTONIC)
        convert_all(clock);
    end_ns = perf_clock_convert(clock, end_ns);
    schedule->end_ns = MAX(schedule->end_ns, end_ns);

    if (clock->clock == PERF_CLOCK_UNSTATED)
        mark_inferred(clock, end_ns, path, remedy);
}
