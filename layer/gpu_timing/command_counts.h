/* Counts a region's commands by their innermost label, or else by their pipeline. That needs no
 * timestamps, so it tells what had more to do where the budget allows none. */
#pragma once

#include "common/sideband.h"

/* A scene has hundreds. The largest are kept apart, and the rest are counted together. */
#define MAX_COUNTS 8

/* The beginning of a label, padded with NULs. */
struct short_label {
    char text[64];
};

struct command_count {
    uint64_t pipeline; /* 0 if it goes by the label */
    enum sb_run_kind kind;
    struct sb_count work;
    struct short_label label;
};

/* A zeroed one is empty. */
struct command_counts {
    struct command_count largest[MAX_COUNTS];
    uint32_t count;
    struct command_count rest; /* with neither pipeline nor label */
    struct sb_count total;
};

void command_counts_add(struct command_counts *counts, const struct command_count *added);

static inline void command_counts_clear(struct command_counts *counts)
{
    counts->count = 0;
    counts->rest.work = counts->total = (struct sb_count){0};
}
