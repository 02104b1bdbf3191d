/* Says where a slow frame's extra time went, by comparing its critical path with the ordinary
 * frames around it. */
#pragma once

#include "analysis/attribution/culprit.h"
#include "analysis/critical_path/path.h"

/* Borrows the analysis. */
struct blamer {
    struct analysis *analysis;
    struct call_counts calls;
};

void blamer_init(struct blamer *blamer, struct analysis *analysis);
void blamer_finish(struct blamer *blamer);

struct hitch blame_frame(struct blamer *blamer, const struct series *series,
                         const struct frame_row *row, enum measure measure);
