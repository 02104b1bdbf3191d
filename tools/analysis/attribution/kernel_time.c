#include "analysis/attribution/kernel_time.h"

#include <math.h>

#include "common/machine.h"
#include "util/alloc.h"
#include "util/text.h"
#include "util/time.h"

/* The kernel counts a call's bytes when it returns, and the recorder reads them some time later. */
#define COUNTER_LAG_NS (10 * NS_PER_MS)

/* A function that is seen around one gap may just as well have been called twice. */
#define LEAST_ENCLOSED_GAPS 3

/* A counter is mentioned if it grew by this much for each millisecond. */
static const struct {
    const char *name, *verb, *noun;
    double least_per_ms;
} telling_counters[] = {
    {THREAD_BYTES_READ, "read", "bytes", 1e5},
    {THREAD_BYTES_WRITTEN, "wrote", "bytes", 1e5},
    {THREAD_PAGE_FAULTS, "had", "page faults", 10},
};

struct gaps {
    struct analysis *analysis;
    struct costs before,
        enclosed; /* by the stack before a gap, and by what it shares with the next */
    double ns;
    size_t count;               /* of those that cost a sample */
    const struct step *counted; /* the last whose growth was added */
    double growth[ARRAY_SIZE(telling_counters)];
};

static void add_gaps(struct gaps *gaps, const struct step *step)
{
    struct sample_range samples =
        profile_samples(&gaps->analysis->timeline->profile, step->executor.thread, 0, INT64_MAX);
    size_t at;

    vec_partition(at, &samples, sample, sample->time_ns <= step->begin_ns);
    for (at -= at > 0; at < samples.count && samples.items[at].time_ns < step->end_ns; at++) {
        const struct sample *sample = &samples.items[at];
        bool has_next = at + 1 < samples.count;
        int64_t gap_ns = MIN(has_next ? sample[1].time_ns : INT64_MAX, step->end_ns) -
                         MAX(sample->time_ns + sample->weight_ns, step->begin_ns);
        if (gap_ns <= 0)
            continue;

        struct cost gap = {(double)gap_ns, .stack = sample->stack, .cause = CAUSE_CPU};
        gaps->ns += gap.ns;
        costs_add(&gaps->before, gap, 1);
        gap.stack = stack_shared_part(&gaps->analysis->timeline->profile, sample->stack,
                                      has_next ? sample[1].stack : 0);
        costs_add(&gaps->enclosed, gap, 1);
        gaps->count += gap_ns > sample->weight_ns;
    }
}

/* Steps come latest first, and the time after one may be that of the one before. */
static void add_growth(struct gaps *gaps, const struct step *step)
{
    int64_t end_ns = step->end_ns + COUNTER_LAG_NS;

    if (gaps->counted && gaps->counted->executor.thread == step->executor.thread &&
        gaps->counted->begin_ns >= step->end_ns)
        end_ns = MIN(end_ns, gaps->counted->begin_ns);
    gaps->counted = step;
    for (size_t i = 0; i < ARRAY_SIZE(telling_counters); i++)
        gaps->growth[i] +=
            counter_growth(timeline_find_counter(gaps->analysis->timeline, 0, step->executor.thread,
                                                 telling_counters[i].name),
                           step->begin_ns, end_ns);
}

static const char *describe(const struct gaps *gaps, size_t frame_count)
{
    struct report *report = gaps->analysis->report;

    for (size_t i = 0; i < ARRAY_SIZE(telling_counters); i++) {
        if (gaps->growth[i] > telling_counters[i].least_per_ms * gaps->ns / NS_PER_MS)
            return report_text(
                report,
                strtab_printf(
                    &report->strings, "it %s %s %s", telling_counters[i].verb,
                    text_count((uint64_t)llround(gaps->growth[i] / (double)frame_count)).text,
                    telling_counters[i].noun));
    }
    return NULL;
}

struct kernel_time kernel_time_find(struct analysis *analysis, const struct call_counts *calls,
                                    const struct difference *difference, thread_id pool)
{
    struct gaps gaps = {.analysis = analysis};
    struct kernel_time found = {0};

    vec_foreach (step, &difference->path.steps) {
        if (step->kind == STEP_RUNNING &&
            analysis_pool_of(analysis, step->executor).thread == pool) {
            add_gaps(&gaps, step);
            add_growth(&gaps, step);
        }
    }

    const struct profile *profile = &analysis->timeline->profile;
    double enclosed_ns = 0;

    found.note = describe(&gaps, difference->slow->count);
    found.last_seen = culprit_find(&analysis->functions, calls, difference, &gaps.before);
    found.share = gaps.ns > 0 ? found.last_seen.ns / gaps.ns : 0;
    vec_foreach (gap, &gaps.enclosed.items) {
        if (stack_has_function(profile, gap->stack, function_key(profile, found.last_seen.stack)))
            enclosed_ns += gap->ns;
    }
    found.is_enclosed = gaps.count >= LEAST_ENCLOSED_GAPS && enclosed_ns > found.last_seen.ns / 2;
    costs_finish(&gaps.before);
    costs_finish(&gaps.enclosed);
    return found;
}
