/* Numbers that change over time, such as a GPU's load or a thread's page faults. Part of the
 * timeline. Writers show every counter, and need not know what it counts. */
#pragma once

#include <stdbool.h>
#include <stdint.h>

#include "timeline/ids.h"
#include "util/strtab.h"
#include "util/vec.h"

enum counter_kind {
    COUNTER_LEVEL, /* keeps each value until the next */
    COUNTER_TOTAL, /* a running total, which is taken to grow evenly between two readings */
};

struct counter_reading {
    int64_t time_ns;
    double value;
};

/* It belongs to its thread, or else to its process, or else to the machine. A process's devices,
 * queues and windows have counters of the same names, which their tracks tell apart. */
struct counter {
    string_id name;
    string_id unit; /* 0 for a plain count */
    enum counter_kind kind;
    process_id process;
    thread_id thread;
    track_id track;
    VEC(struct counter_reading) values; /* in order of time, once counter_sort() has seen to it */
};

/* Whether it has readings, and is of that whole process or of the machine. */
static inline bool counter_tells_of(const struct counter *counter, process_id process)
{
    return counter->values.count && !counter->thread &&
           (!counter->process || counter->process == process);
}

void counter_add(struct counter *counter, int64_t time_ns, double value);
/* Needed only if values were added out of order. */
void counter_sort(struct counter *counter);

/* Before the first reading it is that reading. Both give 0 for NULL, or if there are no values. */
double counter_at(const struct counter *counter, int64_t time_ns);
double counter_growth(const struct counter *counter, int64_t begin_ns, int64_t end_ns);
