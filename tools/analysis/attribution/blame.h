/* Says where the extra time of slow frames went, by comparing their critical paths with those of
 * usual frames. This serves a hitch, a slowdown, two ranges and two captures alike. */
#pragma once

#include "analysis/attribution/conditions.h"
#include "analysis/attribution/culprit.h"
#include "analysis/attribution/difference.h"

/* Borrows the analysis. */
struct blamer {
    struct analysis *analysis;
    struct call_counts calls;
    struct machine_counters machine;
};

void blamer_init(struct blamer *blamer, struct analysis *analysis);
void blamer_finish(struct blamer *blamer);

/* `hitch` comes with its series, row, measure and times, and gets the rest but for its path. Only
 * frames that have a path may be in the sets. */
void blame_frames(struct blamer *blamer, struct hitch *hitch, const frame_set *slow,
                  const frame_set *usual);
/* The same for a difference that is already made, of at least one slow frame. */
void blame_difference(struct blamer *blamer, struct hitch *hitch,
                      const struct difference *difference);
