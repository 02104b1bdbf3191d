#include "analysis/attribution/blame.h"

#include <math.h>
#include <string.h>

#include "analysis/attribution/confidence.h"
#include "analysis/attribution/contributions.h"
#include "analysis/attribution/gpu_work.h"
#include "analysis/attribution/hitch_context.h"
#include "analysis/attribution/kernel_time.h"
#include "analysis/attribution/twin.h"
#include "common/hitch_rule.h"
#include "util/time.h"

#define LOAD_REACH_NS (50 * NS_PER_MS)
/* Of the extra time, for work to be blamed for the waiting that came with it. */
#define LEAST_WORK_SHARE 0.3
#define LEAST_WORK_SHARE_WHEN_BUSY 0.1
/* Of its cause's time. A function with less explains nothing. */
#define LEAST_CULPRIT_SHARE 0.25

struct attribution {
    struct analysis *analysis;
    const struct call_counts *calls;
    struct hitch *hitch;
    const struct difference *difference;
    contribution_list parts;
    double extra_ns, total_ns;
    struct cpu_load load;
    bool is_new; /* usual frames hardly do the work that is blamed */
    struct answer_evidence evidence;
};

void blamer_init(struct blamer *blamer, struct analysis *analysis)
{
    blamer->analysis = analysis;
    call_counts_init(&blamer->calls, &analysis->timeline->profile);
    machine_counters_init(&blamer->machine, analysis->timeline);
}

void blamer_finish(struct blamer *blamer)
{
    call_counts_finish(&blamer->calls);
    machine_counters_finish(&blamer->machine);
}

static bool is_work(enum cause cause)
{
    return cause == CAUSE_CPU || cause == CAUSE_COMPILE || cause == CAUSE_IO ||
           cause == CAUSE_UNKNOWN;
}

static bool has_new_part(const struct attribution *attribution, enum cause cause)
{
    vec_foreach (part, &attribution->parts) {
        if (part->cause == cause && part->is_new)
            return true;
    }
    return false;
}

/* More work brings more waiting with it: for a CPU on a busy machine, and under vsync or a limiter
 * for the next refresh. Returns the share of the extra time that `cause` accounts for in that way.
 */
static double consequent_share(const struct attribution *attribution, enum cause cause)
{
    const struct hitch *hitch = attribution->hitch;
    const double *shares = hitch->shares;
    double own_hitch_share = HITCH_MIN_EXTRA_MS * NS_PER_MS / attribution->total_ns, share = 0;
    double least =
        cpu_load_is_over(attribution->load, BUSY_LOAD) && has_new_part(attribution, cause)
            ? fmin(fmax(own_hitch_share, LEAST_WORK_SHARE_WHEN_BUSY), LEAST_WORK_SHARE)
            : LEAST_WORK_SHARE;

    if (is_work(cause) && shares[cause] >= least * (1 - shares[CAUSE_PRESENT]))
        share += shares[CAUSE_PREEMPTED];
    if (cause != CAUSE_PRESENT && hitch->series->is_paced &&
        hitch->series->pacer <= PACER_DISPLAY &&
        shares[cause] >= fmin(own_hitch_share / 2, LEAST_WORK_SHARE))
        share += fmin(shares[CAUSE_PRESENT], hitch->usual_ms * NS_PER_MS / attribution->total_ns);
    return share;
}

static void choose_cause(struct attribution *attribution)
{
    struct hitch *hitch = attribution->hitch;

    vec_foreach (part, &attribution->parts)
        hitch->shares[part->cause] += part->ns / attribution->total_ns;
    for (enum cause cause = 0; cause < CAUSE_COUNT; cause++) {
        double share = hitch->shares[cause] + consequent_share(attribution, cause);
        if (hitch->shares[cause] > 0 && share > attribution->evidence.cause_share) {
            hitch->cause = cause;
            attribution->evidence.cause_share = share;
        }
    }
}

static const struct contribution *largest_part(const struct attribution *attribution)
{
    const struct contribution *largest = NULL;

    vec_foreach (part, &attribution->parts) {
        if (part->cause == attribution->hitch->cause && (!largest || part->ns > largest->ns))
            largest = part;
    }
    return largest;
}

/* One function may have run on several executors, as where the main thread helps a pool. */
static struct culprit find_culprit(struct attribution *attribution)
{
    const struct difference *difference = attribution->difference;
    struct costs extra = {0};

    vec_foreach (part, &attribution->parts) {
        vec_foreach (cost, &difference->extra.items) {
            if (part->cause == attribution->hitch->cause && cost_is_part_of(cost, &part->recorded))
                costs_add(&extra, *cost, 1);
        }
    }
    /* A read's wait may be too short to count by itself. */
    vec_foreach (cost, &difference->own.items) {
        if (attribution->hitch->cause == CAUSE_IO && cost->cause == CAUSE_IO &&
            !costs_find(&extra, *cost))
            costs_add(&extra, *cost, 1);
    }

    struct culprit culprit =
        culprit_find(&attribution->analysis->functions, attribution->calls, difference, &extra);
    costs_finish(&extra);
    return culprit;
}

/* The thread with the most time in the culprit, or else with the most of that part. Also finds how
 * sure it is that this time was on the path. */
static void find_executor(struct attribution *attribution, const struct contribution *part,
                          stack_id culprit)
{
    const struct analysis *analysis = attribution->analysis;
    const struct profile *stacks = &analysis->report->stacks;
    struct costs blamed = {0}, sums = {0};
    double ns = 0, doubtful_ns = 0;

    vec_foreach (cost, &attribution->difference->by_thread.items) {
        struct cost pooled = {.executor = analysis_pool_of(analysis, cost->executor),
                              .cause = cost->cause};
        if (culprit ? stack_has_function(stacks, cost->stack, function_key(stacks, culprit)) &&
                          cost->cause == part->recorded.cause
                    : cost_is_part_of(&pooled, &part->recorded)) {
            costs_add(&blamed, *cost, 1);
            ns += cost->ns;
            doubtful_ns += cost->doubtful_ns;
        }
    }
    costs_sum_executors(&sums, &blamed);
    attribution->hitch->executor =
        sums.items.count ? sums.items.items->executor : part->recorded.executor;
    attribution->evidence.on_path = ns > 0 ? 1 - doubtful_ns / ns : 1;
    costs_finish(&blamed);
    costs_finish(&sums);
}

static void blame_kernel(struct attribution *attribution, const struct contribution *part)
{
    struct analysis *analysis = attribution->analysis;
    struct hitch *hitch = attribution->hitch;

    if (!analysis->timeline->profile.samples.count) {
        hitch->note = "the capture has no samples";
        return;
    }

    struct kernel_time time = kernel_time_find(
        analysis, attribution->calls, attribution->difference, part->recorded.executor.thread);
    hitch->owner = OWNER_KERNEL;
    hitch->inferred = true;
    hitch->stack = time.last_seen.hottest;
    hitch->note = time.note ? time.note : "or its virtual CPU was paused";
    if (time.last_seen.stack)
        hitch->culprit = report_function(analysis->report, time.last_seen.stack);
    attribution->evidence.culprit_share = time.share;
    attribution->evidence.is_guessed = !time.is_enclosed || !time.last_seen.is_unusual;
}

/* A call that compiles or presents is the driver's time, whoever made it. */
static enum owner owner_of_function(struct analysis *analysis, const struct hitch *hitch,
                                    struct culprit culprit)
{
    if (hitch->cause == CAUSE_COMPILE)
        return functions_compiler_owner(&analysis->functions, culprit.hottest);
    if (hitch->cause == CAUSE_PRESENT &&
        !contribution_is_limiter(analysis, hitch->series, culprit.hottest))
        return functions_owner(&analysis->functions, culprit.hottest) == OWNER_OVERLAY
                   ? OWNER_OVERLAY
                   : OWNER_UNKNOWN;
    return functions_owner(&analysis->functions, culprit.code);
}

/* What looks like work may be a wait for a thread that was not found. */
static void doubt_work(struct attribution *attribution, struct culprit culprit)
{
    struct analysis *analysis = attribution->analysis;
    struct hitch *hitch = attribution->hitch;
    struct report *report = analysis->report;
    thread_id twin = culprit.is_unusual && attribution->difference->slow->count == 1
                         ? twin_find(analysis, &attribution->difference->path,
                                     hitch->executor.thread, culprit.stack)
                         : 0;

    if (twin)
        hitch->note = report_text(
            report, strtab_printf(&report->strings,
                                  "or it was polling for \"%s\", whose work ended just then",
                                  report_executor_name(report, (struct executor){.thread = twin})));
    else if (functions_stack_traits(&analysis->functions, culprit.hottest) & TRAIT_SPIN)
        hitch->note = "it was spinning, and what for is not known";
    else
        return;
    attribution->evidence.is_guessed = true;
}

static void blame_function(struct attribution *attribution, struct culprit culprit, double cause_ns)
{
    struct analysis *analysis = attribution->analysis;
    const struct profile *profile = &analysis->timeline->profile;
    struct hitch *hitch = attribution->hitch;

    hitch->stack = culprit.hottest;
    hitch->job = culprit.job;
    hitch->culprit = report_function(analysis->report, culprit.stack);
    hitch->owner = owner_of_function(analysis, hitch, culprit);
    if (hitch->cause == CAUSE_IO)
        return;
    if (hitch->cause == CAUSE_CPU)
        doubt_work(attribution, culprit);
    if (counterparts_may_have_moved(attribution->difference->counterparts, culprit.stack)) {
        hitch->note =
            "the builds differ and have no symbols, so it may be old code at a new address";
        attribution->evidence.is_guessed = true;
    }
    hitch->culprit_ms = fmin(culprit.ns / NS_PER_MS, hitch->ms);
    attribution->evidence.culprit_share = culprit.ns / cause_ns;
    attribution->evidence.culprit_lead = 1 - culprit.rival_ns / culprit.ns;
    if (hitch->cause == CAUSE_CPU && profile->samples.count)
        attribution->evidence.sample_count = culprit.ns *
                                             (double)attribution->difference->slow->count /
                                             profile->samples.items->weight_ns;
}

static void conclude(struct attribution *attribution)
{
    struct hitch *hitch = attribution->hitch;

    choose_cause(attribution);

    const struct contribution *part = largest_part(attribution);
    if (!part) {
        hitch->shares[CAUSE_UNKNOWN] = 1;
        hitch->note = "no part of its path stands out";
        return;
    }

    double cause_ns = hitch->shares[hitch->cause] * attribution->total_ns;
    struct culprit culprit = find_culprit(attribution);
    bool is_named = culprit.stack && hitch->cause != CAUSE_PREEMPTED && !part->in_kernel &&
                    culprit.ns > 0 &&
                    (culprit.ns >= LEAST_CULPRIT_SHARE * cause_ns || hitch->cause == CAUSE_IO);

    attribution->is_new = part->is_new;
    hitch->inferred = part->inferred;
    hitch->note = part->note;
    hitch->culprit_ms = fmin(cause_ns / NS_PER_MS, hitch->ms);
    attribution->evidence.is_guessed = part->cause != part->recorded.cause &&
                                       part->cause != CAUSE_PRESENT && part->cause != CAUSE_IO;
    find_executor(attribution, part, is_named && hitch->cause != CAUSE_IO ? culprit.stack : 0);
    if (is_named)
        blame_function(attribution, culprit, cause_ns);
    else if (part->in_kernel ||
             (hitch->cause == CAUSE_CPU && part->recorded.cause == CAUSE_UNKNOWN))
        blame_kernel(attribution, part);
    else if (hitch->cause == CAUSE_PREEMPTED)
        hitch->culprit = "no free CPU";
}

static double foreign_load(const struct analysis *analysis, const frame_set *frames)
{
    const struct frame_row *row = frames->items[frames->count / 2];

    return load_foreign_share(&analysis->graph->runs, &analysis->timeline->schedule,
                              row->begin_ns - LOAD_REACH_NS, row->end_ns + LOAD_REACH_NS);
}

/* Where no function tells. */
static enum owner owner_by_path(const struct analysis *analysis, const struct hitch *hitch)
{
    thread_id thread = hitch->cause == CAUSE_PREEMPTED ? hitch->rival : hitch->executor.thread;

    if (hitch->cause == CAUSE_COMPILE)
        return OWNER_DRIVER;
    if (hitch->cause == CAUSE_GPU)
        return OWNER_GAME;
    if (hitch->cause == CAUSE_PRESENT)
        return OWNER_COMPOSITOR;
    if (!thread || hitch->cause == CAUSE_UNKNOWN || !strcmp(hitch->culprit, STOPPED_NAME))
        return OWNER_UNKNOWN;
    return analysis->graph->pools.threads[thread].owner;
}

void blame_difference(struct blamer *blamer, struct hitch *hitch,
                      const struct difference *difference)
{
    const frame_set *slow = difference->slow;
    struct analysis *analysis = blamer->analysis;
    struct attribution attribution = {
        .analysis = analysis,
        .calls = &blamer->calls,
        .hitch = hitch,
        .difference = difference,
        .extra_ns = hitch_extra_ms(hitch) * NS_PER_MS,
        .evidence = {1, 0, 1, 1, .sample_count = (double)INFINITY},
    };

    hitch->cause = CAUSE_UNKNOWN;
    hitch->culprit = "unknown";

    struct conditions conditions = conditions_find(&blamer->machine, difference);
    attribution.load = (struct cpu_load){foreign_load(analysis, slow),
                                         conditions_crowding(&conditions, attribution.extra_ns)};
    contributions_find(&attribution.parts, analysis, attribution.calls, difference,
                       attribution.extra_ns, attribution.load);
    vec_foreach (part, &attribution.parts)
        attribution.total_ns += part->ns;
    /* What the program did not delay on its way to the display, the display did. */
    if (hitch->measure != MEASURE_FRAME && attribution.total_ns < attribution.extra_ns) {
        vec_push(&attribution.parts,
                 (struct contribution){CAUSE_PRESENT,
                                       {.cause = CAUSE_PRESENT},
                                       .ns = attribution.extra_ns - attribution.total_ns});
        attribution.total_ns = attribution.extra_ns;
    }
    conclude(&attribution);
    attribution.evidence.has_drop =
        hitch_context_add(hitch, analysis, &difference->path, slow->count);
    if (conditions_blame(&conditions, hitch, attribution.is_new) &&
        hitch->cause == CAUSE_PREEMPTED) {
        /* Counters that moved bear it out, whichever thread it was that waited. */
        if (attribution.load.crowding > CROWDING_STEADY) {
            attribution.evidence.is_guessed = false;
            attribution.evidence.on_path = 1;
        }
    } else if (attribution.load.crowding == CROWDING_STEADY && hitch->cause == CAUSE_PRESENT) {
        attribution.evidence.is_guessed = true;
        hitch->note = "other programs kept the CPUs busy";
    } else if (hitch->cause == CAUSE_PRESENT && slow->count == 1 &&
               hitch->series->pacer == PACER_SLEEP && !analysis->timeline->schedule.has_wakers &&
               contribution_is_limiter(analysis, hitch->series, hitch->stack)) {
        attribution.evidence.is_guessed = true;
        hitch->note = "the limiter overslept, or was woken and got no CPU";
    }
    if (!hitch->owner)
        hitch->owner = owner_by_path(analysis, hitch);
    if (hitch->condition || strcmp(hitch->culprit, "unknown") != 0)
        hitch->confidence = confidence_of(&attribution.evidence);
    gpu_work_compare(hitch, analysis, difference);

    vec_finish(&attribution.parts);
}

void blame_frames(struct blamer *blamer, struct hitch *hitch, const frame_set *slow,
                  const frame_set *usual)
{
    struct difference difference;

    if (!slow->count) {
        hitch->cause = CAUSE_UNKNOWN;
        hitch->culprit = "unknown";
        hitch->shares[CAUSE_UNKNOWN] = 1;
        hitch->note = blamer->analysis->timeline->is_excerpt
                          ? "its events were not read; --frames with its number reads them"
                          : "its events were not kept";
        return;
    }
    difference_init(&difference, blamer->analysis, hitch->series, hitch->measure, slow, usual, NULL,
                    hitch_extra_ms(hitch) * NS_PER_MS);
    blame_difference(blamer, hitch, &difference);
    difference_finish(&difference);
}
