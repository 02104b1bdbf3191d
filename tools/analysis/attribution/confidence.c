#include "analysis/attribution/confidence.h"

#include <math.h>

/* Rises from `least` to 1 as `value` goes from `from` to `to`. */
static double ramp(double value, double from, double to, double least)
{
    return least + (1 - least) * fmin(fmax((value - from) / (to - from), 0), 1);
}

/* Each factor is the chance that one way of being wrong is not the case. */
double confidence_of(const struct answer_evidence *evidence)
{
    return 0.99 * ramp(evidence->on_path, 0, 0.9, 0.4) *
           ramp(evidence->cause_share, 0.4, 0.8, 0.5) * ramp(evidence->culprit_lead, 0, 0.6, 0.4) *
           ramp(evidence->culprit_share, 0.2, 0.7, 0.4) * ramp(evidence->sample_count, 1, 6, 0.5) *
           (evidence->is_guessed ? 0.6 : 1) * (evidence->has_drop ? 0.7 : 1);
}
