/* The lengths of a window's latest frames. A zeroed history is empty. */
#pragma once

#include <stddef.h>
#include <stdint.h>

#define FRAME_HISTORY_SIZE 120

struct frame_history {
    uint64_t count; /* of all frames so far */
    int64_t lengths_ns[FRAME_HISTORY_SIZE];
};

struct quartiles {
    int64_t low_ns, median_ns, high_ns;
};

void frame_history_add(struct frame_history *history, int64_t length_ns);
/* Of the latest `count` frames, or of as many as it holds. */
struct quartiles frame_history_quartiles(const struct frame_history *history, uint64_t count);

/* Sorts the times, of which there is at least one. */
struct quartiles quartiles_of(int64_t *times_ns, size_t count);
