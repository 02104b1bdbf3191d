#include "analysis/summary/display.h"

#include <math.h>

#include "analysis/base/statistics.h"
#include "common/hitch_rule.h"
#include "util/time.h"

/* A frame that just misses a refresh waits half a refresh longer than most do. One that waited this
 * much longer was ready for a refresh that did not show it. */
#define HELD_REFRESHES 0.75
/* No frame rate makes a frame wait this much longer, though such waits may set the rate. */
#define SURELY_HELD_REFRESHES 1.5
#define UNEVEN_SHARE 0.1
/* A skip in every 50 frames is seen, since it never stops. */
#define JUDDER_SHARE 0.02
#define LEAST_JUDDER_COUNT 4
/* A compositor's real period may be longer than the one it gives, by this share. */
#define REFRESH_ERROR 0.05

/* When it had been both presented and drawn. */
static int64_t ready_ns(const struct lookup *lookup, const struct frame *frame)
{
    slice_id batch = lookup_last_batch(lookup, frame->present);
    int64_t present_ns = lookup_slice(lookup, frame->present)->begin_ns;

    return batch ? MAX(present_ns, lookup_slice(lookup, batch)->end_ns) : present_ns;
}

static double wait_ms(const struct lookup *lookup, const struct frame *frame)
{
    return (double)(frame->displayed_ns - ready_ns(lookup, frame)) / NS_PER_MS;
}

/* The row that was on the display before one that has a MEASURE_DISPLAY. */
static const struct frame_row *shown_before(const struct frame_row *row)
{
    do
        row--;
    while (row->frame->is_discarded);
    return row;
}

/* At 50 fps on a 60 Hz display, frames must stay for one refresh or for two. Whether this one did
 * no more than that, at a rate that is at least `least_misfit` refreshes from dividing the
 * display's. */
static bool follows_from_rate(const struct frame_row *row, double refresh_ms, double least_misfit)
{
    double due = (double)row->usual_ms[MEASURE_FRAME] / refresh_ms;
    double stayed = round((double)row->ms[MEASURE_DISPLAY] / refresh_ms);

    return due > 1 && fabs(due - round(due)) >= least_misfit && fabs(stayed - due) < 1;
}

/* Whether it, or a frame that it replaced, waited for the display through a refresh. */
static bool was_held(const struct lookup *lookup, const struct frame_row *row, double refresh_ms,
                     double usual_wait_ms)
{
    const struct frame_row *first = shown_before(row) + 1;
    double waited_ms =
        (double)(row->frame->displayed_ns - ready_ns(lookup, first->frame)) / NS_PER_MS;

    /* Where frames are discarded, the first is ready a whole interval before the one shown. */
    if (first != row)
        waited_ms -= (double)row->usual_ms[MEASURE_DISPLAY];

    bool is_judder = follows_from_rate(row, refresh_ms, REFRESH_ERROR);
    return waited_ms - usual_wait_ms >=
           (is_judder ? SURELY_HELD_REFRESHES : HELD_REFRESHES) * refresh_ms;
}

static bool was_drawn_late(const struct lookup *lookup, const struct frame_row *row)
{
    double usual_ms = (double)row->usual_ms[MEASURE_FRAME];
    int64_t ns = ready_ns(lookup, row->frame) - ready_ns(lookup, row[-1].frame);

    return hitch_is_long_enough((double)ns / NS_PER_MS - usual_ms, usual_ms);
}

static void judge_interval(struct display_summary *summary, const struct lookup *lookup,
                           struct frame_row *row, double usual_wait_ms, double median_ms)
{
    double refresh_ms = summary->refresh_ms;
    bool is_held = was_held(lookup, row, refresh_ms, usual_wait_ms);
    /* In a slowdown its neighbours miss refreshes too. */
    double usual_ms = fmin((double)row->usual_ms[MEASURE_DISPLAY], median_ms);
    double extra_ms = (double)row->ms[MEASURE_DISPLAY] - usual_ms;

    if (frame_is_off_beat(row, MEASURE_DISPLAY) && !frame_is_off_beat(row, MEASURE_FRAME)) {
        summary->uneven_count++;
        summary->judder_count += !is_held && follows_from_rate(row, refresh_ms, JUDDER_SHARE);
    }
    if (isnan(refresh_ms) || extra_ms <= 0)
        return;

    size_t missed = (size_t)llround(extra_ms / refresh_ms);
    summary->missed_refreshes += missed;
    if (is_held)
        summary->missed_when_ready += missed;
    else if (!was_drawn_late(lookup, row))
        row->slow &= (uint8_t) ~(1u << MEASURE_DISPLAY);
}

/* Any frame may have to wait for up to a refresh. */
static void judge_latency(const struct display_summary *summary, const struct lookup *lookup,
                          struct frame_row *row, double usual_wait_ms)
{
    double usual_ms = (double)row->usual_ms[MEASURE_LATENCY];
    double extra_wait_ms = wait_ms(lookup, row->frame) - usual_wait_ms;
    double other_ms = (double)row->ms[MEASURE_LATENCY] - usual_ms - extra_wait_ms;

    if (extra_wait_ms < summary->refresh_ms && !hitch_is_long_enough(other_ms, usual_ms))
        row->slow &= (uint8_t) ~(1u << MEASURE_LATENCY);
}

static void judge_evenness(struct series *series)
{
    struct display_summary *summary = &series->display;
    double count = (double)series->measures[MEASURE_DISPLAY].count;

    if (series->is_uneven)
        return;
    summary->is_rate_unfit =
        (double)summary->judder_count >= fmax(LEAST_JUDDER_COUNT, JUDDER_SHARE * count) &&
        2 * summary->judder_count > summary->uneven_count;
    summary->is_uneven =
        summary->is_rate_unfit || (double)summary->uneven_count > UNEVEN_SHARE * count;
}

void display_summarise(struct series *series, const struct lookup *lookup)
{
    struct display_summary *summary = &series->display;
    number_list refreshes = {0}, waits = {0}, latencies = {0};

    vec_foreach (row, &series->rows) {
        const struct frame *frame = row->frame;
        if (row->is_loading)
            continue;

        summary->source = MAX(summary->source, frame->display_source);
        summary->discarded_count += frame->is_discarded;
        if (frame->refresh_ns)
            vec_push(&refreshes, (double)frame->refresh_ns / NS_PER_MS);
        if (isnan(row->ms[MEASURE_LATENCY]))
            continue;
        vec_push(&waits, wait_ms(lookup, frame));
        vec_push(&latencies, (double)(frame->displayed_ns - row->begin_ns) / NS_PER_MS);
    }
    numbers_sort(&refreshes);
    numbers_sort(&waits);
    numbers_sort(&latencies);
    summary->refresh_ms = refreshes.count ? numbers_quantile(&refreshes, 0.5) : (double)NAN;
    summary->start_latency = numbers_distribution(&latencies);

    vec_foreach (row, &series->rows) {
        if (row->is_loading)
            continue;
        if (!isnan(row->ms[MEASURE_DISPLAY]))
            judge_interval(summary, lookup, row, numbers_quantile(&waits, 0.5),
                           series->measures[MEASURE_DISPLAY].p50);
        if (!isnan(row->ms[MEASURE_LATENCY]))
            judge_latency(summary, lookup, row, numbers_quantile(&waits, 0.5));
    }
    judge_evenness(series);
    vec_finish(&refreshes);
    vec_finish(&waits);
    vec_finish(&latencies);
}
