#include "analysis/blame.h"

#include "analysis/circumstances.h"
#include "analysis/inquiry.h"
#include "analysis/load.h"
#include "hitch_rule.h"
#include "util/alloc.h"
#include "util/time.h"

#define NEIGHBOURS 16
#define NEIGHBOUR_REACH 100
/* With frames in flight, the work that made one slow overlaps this many around it. */
#define SPILL_FRAMES 2
/* Of the extra time. A smaller cost is not looked into. */
#define MIN_SUSPECT_SHARE 0.03
#define LOAD_REACH_NS (50 * NS_PER_MS)

void blamer_init(struct blamer *blamer, struct walker *walker)
{
    blamer->walker = walker;
    call_counts_init(&blamer->calls, &walker->lookup.timeline->profile);
    software_gpu_init(&blamer->software_gpu, &walker->functions);
}

void blamer_finish(struct blamer *blamer)
{
    call_counts_finish(&blamer->calls);
    software_gpu_finish(&blamer->software_gpu);
}

static bool is_calm(const struct series *series, size_t index, size_t margin)
{
    if (index >= series->all.count || !frame_has_path(&series->all.items[index]))
        return false;
    for (size_t i = index - MIN(index, margin); i < MIN(index + margin + 1, series->all.count);
         i++) {
        if (series->all.items[i].slow)
            return false;
    }
    return true;
}

static void find_neighbours(struct inquiry *inquiry, size_t margin)
{
    const struct series *series = inquiry->hitch->series;
    size_t index = (size_t)(inquiry->hitch->row - series->all.items);

    inquiry->neighbours.count = 0;
    for (size_t distance = 1; distance <= NEIGHBOUR_REACH && inquiry->neighbours.count < NEIGHBOURS;
         distance++) {
        if (distance <= index && is_calm(series, index - distance, margin))
            vec_push(&inquiry->neighbours, &series->all.items[index - distance]);
        if (is_calm(series, index + distance, margin))
            vec_push(&inquiry->neighbours, &series->all.items[index + distance]);
    }
}

static void measure_paths(struct inquiry *inquiry)
{
    const struct hitch *hitch = inquiry->hitch;

    find_neighbours(inquiry, SPILL_FRAMES);
    if (inquiry->neighbours.count < NEIGHBOURS / 2)
        find_neighbours(inquiry, 0);
    vec_foreach (row, &inquiry->neighbours) {
        series_path(&inquiry->path, inquiry->walker, hitch->series, *row, hitch->measure);
        costs_add_path(&inquiry->usual_path, inquiry->walker, &inquiry->path,
                       1.0 / (double)inquiry->neighbours.count);
    }
    series_path(&inquiry->path, inquiry->walker, hitch->series, hitch->row, hitch->measure);
    costs_add_path(&inquiry->own, inquiry->walker, &inquiry->path, 1);
    costs_sum_places(&inquiry->own_places, &inquiry->own);
}

static bool is_of(const struct cost *cost, const struct cost *sum)
{
    return cost->cause == sum->cause && place_equals(cost->place, sum->place);
}

/* Work that every frame does is usually hidden behind other work, and a hitch lays it bare. It is
 * no less usual for that, so `all_work` takes all of it as the baseline, not just that on the path.
 */
static void find_usual(const struct inquiry *inquiry, const struct cost *sum, bool all_work,
                       struct costs *usual)
{
    const struct schedule *schedule = &inquiry->walker->lookup.timeline->schedule;
    const struct frame_row *own = inquiry->hitch->row;

    all_work &= sum->cause == CAUSE_GPU ||
                (sum->cause == CAUSE_CPU &&
                 schedule_covers(schedule, sum->place.thread, own->begin_ns, own->end_ns));

    vec_foreach (cost, &inquiry->usual_path.items) {
        if (!all_work || !is_of(cost, sum))
            costs_add(usual, *cost, 1);
    }
    for (size_t i = 0; all_work && i < inquiry->neighbours.count; i++) {
        const struct frame_row *row = inquiry->neighbours.items[i];
        costs_add_work(usual, inquiry->walker, sum->place, row->begin_ns, row->end_ns,
                       1.0 / (double)inquiry->neighbours.count);
    }
}

static struct suspect examine(struct inquiry *inquiry, const struct cost *sum, bool all_work)
{
    struct suspect suspect = {sum->cause, sum->place, .inferred = sum->inferred_ns > sum->ns / 2};
    struct costs usual = {0}, extra = {0};
    double unsampled_ns = 0;

    find_usual(inquiry, sum, all_work, &usual);
    vec_foreach (cost, &inquiry->own.items) {
        if (is_of(cost, sum))
            costs_add(&extra, *cost, 1);
    }
    vec_foreach (cost, &usual.items) {
        if (is_of(cost, sum))
            costs_add(&extra, *cost, -1);
    }
    vec_foreach (cost, &extra.items) {
        suspect.ns += cost->ns;
        unsampled_ns += cost->stack ? 0 : cost->ns;
    }
    suspect.culprit =
        culprit_find(&inquiry->walker->functions, &inquiry->blamer->calls,
                     (struct culprit_question){&extra, &usual, sum->cause, sum->place});
    /* New work can take the place of the usual, which the sum would hide. */
    if (suspect.culprit.is_unusual && (sum->cause == CAUSE_CPU || sum->cause == CAUSE_GPU))
        suspect.ns = MAX(suspect.ns, MIN(suspect.culprit.ns, sum->ns));

    doubt_suspect(inquiry, &suspect, unsampled_ns);
    costs_finish(&usual);
    costs_finish(&extra);
    return suspect;
}

/* Returns the time that they explain. */
static double find_suspects(struct inquiry *inquiry, bool all_work)
{
    double total_ns = 0;

    inquiry->suspects.count = 0;
    vec_foreach (sum, &inquiry->own_places.items) {
        if (sum->ns < MIN_SUSPECT_SHARE * inquiry->extra_ns)
            break;

        struct suspect suspect = examine(inquiry, sum, all_work);
        if (suspect.ns >= MIN_SUSPECT_SHARE * inquiry->extra_ns) {
            vec_push(&inquiry->suspects, suspect);
            total_ns += suspect.ns;
        }
    }
    doubt_suspects(inquiry);
    return total_ns;
}

/* On a busy machine, more work brings more waiting for a CPU with it. The work is then the cause.
 */
static enum cause main_cause(const double *shares, double least_work_share)
{
    enum cause largest = CAUSE_UNKNOWN, other = CAUSE_UNKNOWN;

    for (enum cause cause = 0; cause < CAUSE_COUNT; cause++) {
        if (shares[cause] > shares[largest])
            largest = cause;
        if (cause != CAUSE_PREEMPTED && shares[cause] > shares[other])
            other = cause;
    }
    bool is_work =
        other == CAUSE_CPU || other == CAUSE_COMPILE || other == CAUSE_IO || other == CAUSE_UNKNOWN;
    return largest == CAUSE_PREEMPTED && is_work && shares[other] >= least_work_share ? other
                                                                                      : largest;
}

static void conclude(struct inquiry *inquiry, double total_ns)
{
    struct hitch *hitch = inquiry->hitch;
    const struct suspect *chief = NULL;

    vec_foreach (suspect, &inquiry->suspects)
        hitch->shares[suspect->cause] += suspect->ns / total_ns;
    /* Where the rivals are other programs, new work that would be a hitch by itself is enough. */
    double own_hitch_share = MAX(HITCH_MIN_EXTRA_MS * NS_PER_MS / total_ns, 0.1);
    hitch->cause =
        main_cause(hitch->shares, inquiry->is_machine_busy ? MIN(own_hitch_share, 0.3) : 0.3);
    vec_foreach (suspect, &inquiry->suspects) {
        if (suspect->cause == hitch->cause && (!chief || suspect->ns > chief->ns))
            chief = suspect;
    }
    if (!chief) {
        hitch->shares[CAUSE_UNKNOWN] = 1;
        hitch->note = "no part of its path stands out";
        return;
    }

    bool is_named = chief->culprit.stack && chief->cause != CAUSE_PREEMPTED;
    hitch->place = chief->place;
    hitch->stack = chief->culprit.hottest;
    hitch->inferred = chief->inferred;
    hitch->note = chief->note;
    hitch->culprit_ms = MIN((is_named ? chief->culprit.ns : chief->ns) / NS_PER_MS, hitch->ms);
    if (is_named)
        hitch->culprit = function_name(inquiry->walker->lookup.timeline, chief->culprit.stack);
    else if (chief->cause == CAUSE_PREEMPTED)
        hitch->culprit = "no free CPU";
}

struct hitch blame_frame(struct blamer *blamer, const struct series *series,
                         const struct frame_row *row, enum measure measure)
{
    struct hitch hitch = {
        .series = series,
        .row = row,
        .measure = measure,
        .ms = (double)row->ms[measure],
        .usual_ms = (double)row->usual_ms[measure],
        .culprit = "unknown",
    };
    struct inquiry inquiry = {
        .blamer = blamer,
        .walker = blamer->walker,
        .hitch = &hitch,
        .extra_ns = (hitch.ms - hitch.usual_ms) * NS_PER_MS,
    };

    if (row->is_left_out) {
        hitch.cause = CAUSE_UNKNOWN;
        hitch.shares[CAUSE_UNKNOWN] = 1;
        hitch.note = blamer->walker->lookup.timeline->is_excerpt
                         ? "its events were not read; --frames with its number reads them"
                         : "its events were not kept";
        return hitch;
    }
    inquiry.is_machine_busy = load_is_foreign(
        &blamer->walker->wakers.suspects.runs, &blamer->walker->lookup.timeline->schedule,
        row->begin_ns - LOAD_REACH_NS, row->end_ns + LOAD_REACH_NS);
    measure_paths(&inquiry);
    double total_ns = find_suspects(&inquiry, true);
    if (total_ns < 0.4 * inquiry.extra_ns)
        total_ns = find_suspects(&inquiry, false);
    /* What the program did not delay on its way to the display, the display did. */
    if (measure != MEASURE_FRAME && total_ns < inquiry.extra_ns) {
        vec_push(&inquiry.suspects,
                 (struct suspect){CAUSE_PRESENT, .ns = inquiry.extra_ns - total_ns});
        total_ns = inquiry.extra_ns;
    }
    conclude(&inquiry, total_ns);
    circumstances_add(&hitch, blamer->walker, &inquiry.path);

    vec_finish(&inquiry.neighbours);
    vec_finish(&inquiry.suspects);
    path_finish(&inquiry.path);
    costs_finish(&inquiry.own);
    costs_finish(&inquiry.own_places);
    costs_finish(&inquiry.usual_path);
    return hitch;
}
