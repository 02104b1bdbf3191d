/* Lists of the costliest things. A zeroed ranking is empty. */
#pragma once

#include "analysis/costs.h"

struct ranked {
    string_id name;
    struct place place;
    enum cause cause;
    double ms, longest_ms;
    uint64_t count; /* 0 where the time is not made of countable things */
};

struct ranking {
    VEC(struct ranked) items;
    struct map ids;
};

void ranking_finish(struct ranking *ranking);
/* Sums those of equal name, place and cause. */
void ranking_add(struct ranking *ranking, struct ranked item);
/* Drops what is not positive, and puts the costliest first. Nothing may be added afterwards. */
void ranking_sort(struct ranking *ranking);

/* Each of these fills an empty ranking, and sorts it. */

/* By cause, place and the function or label that the time belongs to. */
void ranking_of_costs(struct ranking *ranking, struct walker *walker, const struct costs *costs);
/* The time that a process took to make each pipeline and shader. */
void ranking_of_pipelines(struct ranking *ranking, const struct lookup *lookup, process_id process);
/* The GPU time of each label and render pass, with what they hold, and of each named batch. */
void ranking_of_labels(struct ranking *ranking, const struct lookup *lookup, process_id process);
/* The time that each thread spent in each call that waits, and each queue behind each semaphore. */
void ranking_of_waits(struct ranking *ranking, const struct lookup *lookup, process_id process);
