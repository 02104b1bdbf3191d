/* What a frame that was slow on the GPU asked of it, beyond what usual frames do. */
#pragma once

#include "analysis/attribution/difference.h"

/* Whether any count of its commands is well above those of the usual frames. */
bool gpu_work_has_grown(struct analysis *analysis, const struct difference *difference);

/* Call once the hitch has its confidence. Does nothing unless a queue took much of its time. */
void gpu_work_compare(struct hitch *hitch, struct analysis *analysis,
                      const struct difference *difference);
