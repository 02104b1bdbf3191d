#include "analysis/attribution/grown_work.h"

#include <math.h>
#include <string.h>

#include "util/time.h"

#define MEASURES ARRAY_SIZE(((struct counted_work *)NULL)->amounts)

/* How many times the next largest growth the culprit's must be. */
#define LEAST_LEAD 2
/* Of the extra time, for counts to explain it. */
#define LEAST_EXPLAINED_SHARE 0.25
/* What is left of the confidence if the growth explains the time where all work costs the same, and
 * if it does so only where this work costs more than the rest. */
#define CONFIDENCE_IF_EVEN 0.85
#define CONFIDENCE_IF_COSTLY 0.55
/* The same, for a part that may have cost most of its time in usual frames too. */
#define CONFIDENCE_IF_NEWLY_TIMED 0.45
/* That part's time, as a multiple of all that the GPU's time grew by. */
#define MOST_OVERSTATEMENT 1.2

/* Of one label or pipeline, or of the work that may be any one's. */
struct amounts {
    string_id name;
    double slow[MEASURES], usual_mean[MEASURES], usual_most[MEASURES];
    double in_frame[MEASURES];
};

struct comparison {
    const struct lookup *lookup;  /* of the frames being read; a diff's usual ones have their own */
    struct strtab *strings;       /* the report's, which has the slow frames' names */
    const char *region;           /* NULL for whole batches */
    VEC(struct amounts) amounts;  /* of what the slow frame has; the first has no name */
    struct map indices;           /* by name */
    double usual_total[MEASURES]; /* in the region */
};

static const struct counted_work *first_work(const struct timeline *timeline, slice_id batch)
{
    size_t at;

    vec_partition(at, &timeline->graphics.counted_work, work, work->batch < batch);
    return timeline->graphics.counted_work.items + at;
}

static bool is_in_region(const struct comparison *comparison, const struct counted_work *work)
{
    return !comparison->region ||
           !strcmp(lookup_text(comparison->lookup, work->within), comparison->region);
}

static void add_slow(struct comparison *comparison, const struct counted_work *work)
{
    uint32_t index = map_get(&comparison->indices, work->name, 0);

    if (!is_in_region(comparison, work))
        return;
    if (!index && work->name) {
        index = (uint32_t)comparison->amounts.count;
        map_put(&comparison->indices, work->name, 0, index);
        vec_push(&comparison->amounts, (struct amounts){.name = work->name});
    }
    for (size_t i = 0; i < MEASURES; i++)
        comparison->amounts.items[index].slow[i] += (double)work->amounts[i];
}

/* Which regions are timed varies, so work is usual wherever it lies in a usual frame. */
static void add_usual(struct comparison *comparison, const struct counted_work *work)
{
    string_id name = strtab_add(comparison->strings, lookup_text(comparison->lookup, work->name));
    uint32_t index = map_get(&comparison->indices, name, 0);
    bool is_inside = is_in_region(comparison, work);

    for (size_t i = 0; i < MEASURES; i++) {
        if (is_inside)
            comparison->usual_total[i] += (double)work->amounts[i];
        if (index || (is_inside && !work->name))
            comparison->amounts.items[index].in_frame[i] += (double)work->amounts[i];
    }
}

static void visit_work(struct comparison *comparison, const batch_list *batches,
                       void (*visit)(struct comparison *, const struct counted_work *))
{
    const struct timeline *timeline = comparison->lookup->timeline;

    vec_foreach (batch, batches) {
        const struct counted_work *end = first_work(timeline, *batch + 1);

        for (const struct counted_work *work = first_work(timeline, *batch); work < end; work++)
            visit(comparison, work);
    }
}

/* All the work that has no name may be any one's, so it counts against each one's growth. */
static void add_usual_frames(struct comparison *comparison, const batch_lists *frames)
{
    const struct amounts *rest = comparison->amounts.items;

    vec_foreach (batches, frames) {
        vec_foreach (amounts, &comparison->amounts)
            memset(amounts->in_frame, 0, sizeof(amounts->in_frame));
        visit_work(comparison, batches, add_usual);
        vec_foreach (amounts, &comparison->amounts) {
            for (size_t i = 0; i < MEASURES; i++) {
                double most = amounts->in_frame[i] + (amounts == rest ? 0 : rest->in_frame[i]);
                amounts->usual_mean[i] += most / (double)frames->count;
                amounts->usual_most[i] = fmax(amounts->usual_most[i], most);
            }
        }
    }
    for (size_t i = 0; i < MEASURES; i++)
        comparison->usual_total[i] /= (double)frames->count;
}

/* As a multiple of all that the region usually holds. */
static double growth_of(const struct comparison *comparison, const struct amounts *amounts)
{
    double growth = 0;

    for (size_t i = 0; i < MEASURES; i++)
        growth = fmax(growth, (amounts->slow[i] - amounts->usual_mean[i]) /
                                  fmax(comparison->usual_total[i], 1));
    return growth;
}

/* As a multiple of what it usually does itself; 0 if it has not grown. */
static double own_growth_of(const struct amounts *amounts)
{
    double growth = 0;

    for (size_t i = 0; i < MEASURES; i++) {
        if (has_grown(amounts->slow[i], amounts->usual_mean[i], amounts->usual_most[i]))
            growth = fmax(growth, amounts->slow[i] / fmax(amounts->usual_mean[i], 1e-9) - 1);
    }
    return growth;
}

static const struct amounts *find_leader(const struct comparison *comparison)
{
    const struct amounts *leader = comparison->amounts.items;

    vec_foreach (amounts, &comparison->amounts) {
        if (growth_of(comparison, amounts) > growth_of(comparison, leader))
            leader = amounts;
    }
    vec_foreach (amounts, &comparison->amounts) {
        if (amounts != leader &&
            LEAST_LEAD * growth_of(comparison, amounts) > growth_of(comparison, leader))
            return NULL;
    }
    return leader->name && own_growth_of(leader) > 0 ? leader : NULL;
}

static double usual_ns_in(const struct profile *stacks, const struct difference *difference,
                          stack_id region)
{
    double ns = 0;

    vec_foreach (cost, &difference->baseline.items) {
        if (cost->cause == CAUSE_GPU &&
            stack_has_function(stacks, cost->stack, function_key(stacks, region)))
            ns += cost->ns;
    }
    return ns;
}

/* Returns 0 if no such growth could take the extra time. */
static double confidence_in(const struct comparison *comparison, const struct amounts *leader,
                            double usual_ns, double extra_ns)
{
    double needed = usual_ns > 0 ? LEAST_EXPLAINED_SHARE * extra_ns / usual_ns : 0;

    if (own_growth_of(leader) < needed)
        return 0;
    return usual_ns > 0 && growth_of(comparison, leader) >= needed ? CONFIDENCE_IF_EVEN
                                                                   : CONFIDENCE_IF_COSTLY;
}

static struct comparison compare(struct analysis *analysis, const struct difference *difference,
                                 const char *region, const batch_list *slow,
                                 const batch_lists *usual)
{
    struct comparison comparison = {
        .lookup = analysis->lookup, .strings = &analysis->report->strings, .region = region};

    vec_push(&comparison.amounts, (struct amounts){0});
    visit_work(&comparison, slow, add_slow);
    comparison.lookup = difference_usual_analysis(difference, analysis)->lookup;
    add_usual_frames(&comparison, usual);
    return comparison;
}

static void comparison_finish(struct comparison *comparison)
{
    vec_finish(&comparison->amounts);
    map_finish(&comparison->indices);
}

/* Usual frames may have had the culprit without timing it. Then all its time seems new, and what it
 * usually takes seems to have gone from the regions around it. */
static void doubt_newly_timed(struct hitch *hitch, struct analysis *analysis,
                              const struct difference *difference, const batch_list *slow,
                              const batch_lists *usual)
{
    const struct profile *stacks = &analysis->report->stacks;
    stack_id region = report_culprit_stack(analysis->report, hitch);
    double culprit_ns = 0, all_ns = 0;

    if (usual_ns_in(stacks, difference, region) > 0)
        return;
    vec_foreach (cost, &difference->extra.items) {
        if (cost->cause == CAUSE_GPU &&
            stack_has_function(stacks, cost->stack, function_key(stacks, region)))
            culprit_ns += cost->ns;
        all_ns += cost->cause == CAUSE_GPU ? cost->ns : 0;
    }
    if (culprit_ns < MOST_OVERSTATEMENT * all_ns)
        return;

    struct comparison comparison = compare(analysis, difference, NULL, slow, usual);
    uint32_t index = map_get(&comparison.indices, profile_frame(stacks, region)->name, 0);

    if (index && own_growth_of(&comparison.amounts.items[index]) == 0) {
        hitch->confidence *= CONFIDENCE_IF_NEWLY_TIMED;
        hitch->note =
            "usual frames have it too but did not time it, so something else may have grown";
    }
    comparison_finish(&comparison);
}

void grown_work_blame(struct hitch *hitch, struct analysis *analysis,
                      const struct difference *difference, const batch_list *slow,
                      const batch_lists *usual)
{
    struct report *report = analysis->report;
    stack_id region = report_culprit_stack(report, hitch);

    if (!region || !usual->count || !analysis->timeline->graphics.counted_work.count ||
        !difference_usual_analysis(difference, analysis)->timeline->graphics.counted_work.count)
        return;
    doubt_newly_timed(hitch, analysis, difference, slow, usual);

    struct comparison comparison =
        compare(analysis, difference,
                profile_caller(&report->stacks, region) ? hitch->culprit : NULL, slow, usual);
    const struct amounts *leader = find_leader(&comparison);
    double confidence = leader ? confidence_in(&comparison, leader,
                                               usual_ns_in(&report->stacks, difference, region),
                                               hitch->culprit_ms * NS_PER_MS)
                               : 0;

    if (confidence > 0 && leader->name != profile_frame(&report->stacks, region)->name) {
        hitch->stack = profile_push_made_up(&report->stacks, region, FRAME_NAMED, leader->name);
        if (!hitch->note)
            hitch->note = report_text(
                report, strtab_printf(&report->strings,
                                      "that is what grew most in %s, which was timed as a whole",
                                      hitch->culprit));
        hitch->culprit = lookup_text(analysis->lookup, leader->name);
        hitch->confidence *= confidence;
        hitch->inferred = hitch->is_untimed = true;
    }
    comparison_finish(&comparison);
}
