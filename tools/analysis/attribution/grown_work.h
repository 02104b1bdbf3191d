/* Where a slow batch, label, pass or run was timed only as a whole, finds the label or pipeline in
 * it that had more to do than in usual frames. */
#pragma once

#include "analysis/attribution/difference.h"

/* Those of one frame. */
typedef VEC(slice_id) batch_list;
typedef VEC(batch_list) batch_lists;

static inline bool has_grown(double amount, double usual_mean, double usual_most)
{
    return amount > usual_most && amount >= 1.5 * usual_mean;
}

/* If one stands out, it becomes the hitch's culprit, with a lower confidence. Also lowers that of
 * a culprit which only seems new because usual frames did not time it. */
void grown_work_blame(struct hitch *hitch, struct analysis *analysis,
                      const struct difference *difference, const batch_list *slow,
                      const batch_lists *usual);
