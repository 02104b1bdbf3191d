#include "report/comparison.h"

const char *trend_name(enum trend trend)
{
    static const char *const names[] = {
        [TREND_SAME] = "same",
        [TREND_SLOWER] = "slower",
        [TREND_FASTER] = "faster",
        [TREND_MIXED] = "mixed",
    };

    return names[trend];
}

enum trend comparison_main_trend(const struct comparison *comparison)
{
    const struct metric_change *metrics = comparison->metrics;

    if (comparison->trend != TREND_MIXED)
        return comparison->trend;
    if (metrics[METRIC_P50].trend)
        return metrics[METRIC_P50].trend;
    return metrics[METRIC_MEAN].trend ? metrics[METRIC_MEAN].trend : TREND_SLOWER;
}

void comparison_finish(struct comparison *comparison)
{
    vec_finish(&comparison->costs);
    vec_finish(&comparison->hitches);
}

double hitch_change_added_ms(const struct comparison *comparison, const struct hitch_change *change,
                             int side)
{
    return change->extra_ms[side] / side_frame_count(&comparison->sides[side]) -
           change->extra_ms[!side] / side_frame_count(&comparison->sides[!side]);
}
