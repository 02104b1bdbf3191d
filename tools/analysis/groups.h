/* Hitches that share a cause and a culprit. */
#pragma once

#include "analysis/hitches.h"

struct group {
    VEC(const struct hitch *) hitches; /* in order of time */
    const struct hitch *worst;
    double extra_ms;
    double period_ms;       /* 0 unless they recur evenly in time, */
    uint64_t period_frames; /* or at an exact count of frames */
};

typedef VEC(struct group) group_list;

/* Fills an empty list, the costliest first. It borrows the hitches. */
void groups_build(group_list *groups, const hitch_list *hitches, struct strtab *strings);
void groups_finish(group_list *groups);
