/* The self-test: each queue's timestamps, and their error against fences. */
#include <math.h>

#include "doctor/checks.h"
#include "doctor/probe/protocol.h"

static void judge_calibration(struct doctor *doctor, const struct clock_test *test)
{
    struct findings *findings = doctor->findings;

    if (test->source == GPU_CLOCK_CALIBRATED) {
        findings_add(findings, FINDING_OK, "calibrated timestamps: %g ns a tick, drift %+ld ppm",
                     test->period_ns, lround(test->drift_ppm));
        return;
    }
    if (test->source == GPU_CLOCK_ESTIMATED)
        findings_add(findings, FINDING_PROBLEM,
                     "no calibrated timestamps, so GPU times are inferred from fences; a newer "
                     "driver may have them");
    else
        findings_add(findings, FINDING_PROBLEM,
                     "the driver's calibration is off by %+.3f ms, so GPU times are inferred from "
                     "fences; a newer driver may mend it",
                     (double)test->skew_ns / 1e6);
    findings_mend(findings, "%s", doctor->packages->upgrade);
}

static void judge_queue(struct doctor *doctor, const struct tested_queue *queue)
{
    struct findings *findings = doctor->findings;
    const char *name = findings_text(findings, "family %u (%s)", queue->family,
                                     probe_queue_kind(queue->capabilities));
    bool is_wrong = queue->error.proven_ns > TRIAL_TOLERANCE_NS;

    if (!queue->timed_count) {
        findings_add(findings, FINDING_NOTE, "%s: %s, so its batches have no GPU times", name,
                     queue->timestamp_bits ? "its timestamps cannot be read" : "no timestamps");
        return;
    }
    findings_add(findings, is_wrong ? FINDING_PROBLEM : FINDING_OK,
                 "%s, %u bits: clock error between %+.0f and %+.0f us, by %zu fences%s", name,
                 queue->timestamp_bits, floor((double)queue->error.lowest_ns / 1e3),
                 ceil((double)queue->error.highest_ns / 1e3), queue->timed_count,
                 is_wrong ? "; please report this" : "");
    if (is_wrong)
        findings_mend(findings, "%s", doctor->packages->upgrade);
}

bool check_gpu_clock(struct doctor *doctor, const struct trial *trial, bool only_briefly)
{
    struct clock_test test = {0};
    bool captured = trial_read_clock_test(trial, &test);
    size_t batch_count = 0, timed_count = 0;

    vec_foreach (queue, &test.queues) {
        batch_count += queue->batch_count;
        timed_count += queue->timed_count;
    }
    if (captured)
        findings_add(doctor->findings, FINDING_OK, "captured %zu batches on %s", batch_count,
                     test.driver);
    if (captured && !only_briefly) {
        if (timed_count)
            judge_calibration(doctor, &test);
        vec_foreach (queue, &test.queues)
            judge_queue(doctor, queue);
    }
    clock_test_finish(&test);
    return captured;
}
