/* Lists of the costliest things. A zeroed ranking is empty. */
#pragma once

#include "analysis/critical_path/costs.h"

/* Sums those of equal name, executor and cause. */
void ranking_add(struct ranking *ranking, struct ranked item);
/* Drops what is not positive, and puts the costliest first. Nothing may be added afterwards. */
void ranking_sort(struct ranking *ranking);

/* Each of these fills an empty ranking, and sorts it. */

/* By cause, executor and the function or label that the time belongs to. */
void ranking_of_costs(struct ranking *ranking, struct analysis *analysis,
                      const struct costs *costs);
/* The time that a process took to make each pipeline and shader. */
void ranking_of_pipelines(struct ranking *ranking, const struct analysis *analysis,
                          process_id process);
/* The GPU time of each label and render pass, with what they hold, and of each named batch. */
void ranking_of_labels(struct ranking *ranking, const struct analysis *analysis,
                       process_id process);
/* The time that each thread spent in each call that waits, and each queue behind each semaphore. */
void ranking_of_waits(struct ranking *ranking, const struct analysis *analysis, process_id process);
