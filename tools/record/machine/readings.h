/* What the sources of this folder hand in. Each adds to a list that its caller owns. */
#pragma once

#include <stdbool.h>

#include "formats/notes_format.h"
#include "record/proc/thread_table.h"

struct program_name {
    char text[32];
};

/* A level at `time_ns`, or how much a total grew since `since_ns`. A total's first reading shows
 * that its source is there, so a source hands that in even if it is 0. */
struct machine_reading {
    enum noted_counter counter;
    uint64_t value;
    int64_t time_ns, since_ns; /* the second is 0 for a level */
    struct program_name program;
    struct noted_thread thread;
};

typedef VEC(struct machine_reading) reading_list;

void readings_add_level(reading_list *readings, enum noted_counter counter, int64_t time_ns,
                        uint64_t value);

/* A total that the kernel keeps. A zeroed one has not been read yet. */
struct kernel_total {
    uint64_t value;
    int64_t read_ns;
};

/* Returns how much it grew, which is 0 the first time. A GPU's totals may fall for a moment. */
uint64_t kernel_total_advance(struct kernel_total *total, int64_t now_ns, uint64_t value);
/* The same, and adds that growth. Returns its reading, or NULL if there is none. */
struct machine_reading *readings_add_total(reading_list *readings, enum noted_counter counter,
                                           struct kernel_total *total, int64_t now_ns,
                                           uint64_t value);
