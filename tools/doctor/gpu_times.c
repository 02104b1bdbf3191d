#include "doctor/gpu_times.h"

#include <math.h>
#include <string.h>

#include "analysis/base/statistics.h"
#include "doctor/probe/protocol.h"
#include "util/alloc.h"

/* Even the quickest tenth of the slices must not be this much longer than their batches. */
#define MOST_OVERHEAD_NS 1e6

/* A number for each batch or label. */
struct distances {
    number_list longer, earlier, later;
    number_list outside; /* by how much the inner of the two spans sticks out */
};

static void read_batches(const char *output, span_list *batches)
{
    for (const char *at = output; (at = strstr(at, PROBE_BATCH_LINE));) {
        char *end;
        int64_t begin_ns = strtoll(at + strlen(PROBE_BATCH_LINE), &end, 10);
        int64_t length_ns = strtoll(end, &end, 10);

        vec_push(batches, (struct span){begin_ns, begin_ns + length_ns});
        at = end;
    }
}

static double excess_ns(struct span outer, struct span inner)
{
    return (double)((outer.end_ns - outer.begin_ns) - (inner.end_ns - inner.begin_ns));
}

static double overhang_ns(struct span outer, struct span inner, bool is_placed)
{
    if (!is_placed)
        return -excess_ns(outer, inner);
    return (double)MAX(outer.begin_ns - inner.begin_ns, inner.end_ns - outer.end_ns);
}

/* A batch's slice encloses the probe's timestamps, and they enclose its label's. */
static void measure(struct distances *batches, struct distances *labels,
                    const struct timeline *timeline, const span_list *own, bool is_placed)
{
    vec_foreach (slice, &timeline->slices) {
        struct span span = {slice->begin_ns, slice->end_ns};

        if (slice->category == CATEGORY_GPU && batches->longer.count < own->count) {
            struct span batch = own->items[batches->longer.count];
            vec_push(&batches->longer, excess_ns(span, batch));
            vec_push(&batches->outside, overhang_ns(span, batch, is_placed));
            vec_push(&batches->earlier, (double)(batch.begin_ns - span.begin_ns));
            vec_push(&batches->later, (double)(span.end_ns - batch.end_ns));
        } else if (slice->category == CATEGORY_GPU_LABEL && !(slice->flags & SLICE_INFERRED)) {
            size_t number = strtoul(strtab_get(&timeline->strings, slice->name), NULL, 10);
            if (number < own->count)
                vec_push(&labels->outside, overhang_ns(own->items[number], span, is_placed));
        }
    }
}

static double quantile(number_list *numbers, double share)
{
    numbers_sort(numbers);
    return numbers_quantile(numbers, share);
}

static char *judge(const struct gpu_times *times, struct distances *batches,
                   struct distances *labels)
{
    double outside_ns = quantile(&batches->outside, 0.9);
    double label_outside_ns = quantile(&labels->outside, 0.9);
    double overhead_ns = quantile(&batches->longer, 0.1);
    int64_t proven_ns = times->clock.queues.items[0].error.proven_ns;

    if (batches->longer.count < times->batch_count)
        return xasprintf("only %zu of %zu batches have GPU times", batches->longer.count,
                         times->batch_count);
    if (times->clock.source == GPU_CLOCK_CONTRADICTED)
        return xasprintf("the driver's calibration is off by %+.3f ms, so qprof infers the times",
                         (double)times->clock.skew_ns / 1e6);
    if (proven_ns > TRIAL_TOLERANCE_NS)
        return xasprintf("fences show the clock to be off by at least %.0f us",
                         (double)proven_ns / 1e3);
    if (outside_ns > TRIAL_TOLERANCE_NS)
        return xasprintf("slices miss the program's own timestamps by %.0f us", outside_ns / 1e3);
    if (label_outside_ns > TRIAL_TOLERANCE_NS)
        return xasprintf("labels lie %.0f us outside the program's own timestamps",
                         label_outside_ns / 1e3);
    if (overhead_ns > MOST_OVERHEAD_NS)
        return xasprintf("slices are at least %.0f us too long", overhead_ns / 1e3);
    return NULL;
}

static void distances_finish(struct distances *distances)
{
    vec_finish(&distances->longer);
    vec_finish(&distances->earlier);
    vec_finish(&distances->later);
    vec_finish(&distances->outside);
}

static void compare(struct gpu_times *times, const struct trial *trial, const span_list *own)
{
    bool is_placed = times->clock.source == GPU_CLOCK_CALIBRATED && own->items[0].begin_ns;
    struct distances batches = {0}, labels = {0};
    struct timeline timeline;

    timeline_init(&timeline);
    trial_read_timeline(trial, &timeline);
    measure(&batches, &labels, &timeline, own, is_placed);
    timeline_finish(&timeline);

    times->batch_count = own->count;
    times->longer_ns = quantile(&batches.longer, 0.5);
    times->earlier_ns = is_placed ? quantile(&batches.earlier, 0.5) : (double)NAN;
    times->later_ns = is_placed ? quantile(&batches.later, 0.5) : (double)NAN;
    times->fault = judge(times, &batches, &labels);
    distances_finish(&batches);
    distances_finish(&labels);
}

void gpu_times_init(struct gpu_times *times, struct trials *trials, const char *probe,
                    const char *queue)
{
    struct trial trial;
    span_list own = {0};

    *times = (struct gpu_times){0};
    trial_init(&trial, trials, TRIAL_WITH_LAYER, probe, "times", queue);
    read_batches(trial.output, &own);
    if (trial.status)
        times->fault = trial_blame(&trial, trials, probe, "times", queue);
    else if (own.count && own.count != (size_t)PROBE_BURSTS * CLOCK_TEST_BURST)
        times->fault = xstrdup("the test's results are lost among the driver's messages");
    else if (own.count && !trial_read_clock_test(&trial, &times->clock))
        times->fault = xstrdup("nothing was captured; `qprof doctor` may say why");
    else if (own.count)
        compare(times, &trial, &own);
    vec_finish(&own);
    trial_finish(&trial);
}

void gpu_times_finish(struct gpu_times *times)
{
    free(times->fault);
    clock_test_finish(&times->clock);
}
