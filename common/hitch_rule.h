/* What makes a frame a hitch. The report lists those, and the flight recorder must keep them. */
#pragma once

#include <stdbool.h>

/* The usual length is the median of the frames this far to either side. */
#define HITCH_USUAL_REACH 9
#define HITCH_MIN_EXTRA_MS 4.0

static inline bool hitch_is_long_enough(double extra_ms, double usual_ms)
{
    return extra_ms >= HITCH_MIN_EXTRA_MS && extra_ms >= 0.25 * usual_ms;
}

/* `low_ms` and `high_ms` are the quartiles of the extra time of many frames nearby. Where slow
 * frames are common, they must not pass for the noise that hides them. Once they are over a quarter
 * of all, the upper quartile is one of them, and only the lower one tells the noise. */
static inline bool hitch_exceeds_noise(double extra_ms, double usual_ms, double low_ms,
                                       double high_ms)
{
    return extra_ms > high_ms + 2 * (high_ms - low_ms) || extra_ms > -12 * low_ms ||
           (extra_ms > usual_ms && extra_ms > 4 * HITCH_MIN_EXTRA_MS);
}
