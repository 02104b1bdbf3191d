/* What a frame that was slow on the GPU asked of it, beyond what usual frames do. */
#pragma once

#include "analysis/attribution/difference.h"

/* Call once the hitch has its confidence. Does nothing unless its cause is the GPU. */
void gpu_work_compare(struct hitch *hitch, struct analysis *analysis,
                      const struct difference *difference);
