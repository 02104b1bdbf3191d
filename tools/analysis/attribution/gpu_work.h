/* What a frame that was slow on the GPU asked of it, beyond what usual frames do. */
#pragma once

#include "analysis/attribution/difference.h"

/* Does nothing unless the hitch's cause is the GPU. */
void gpu_work_compare(struct hitch *hitch, const struct analysis *analysis,
                      const struct difference *difference);
