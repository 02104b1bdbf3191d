/* The buffers that the kernel writes perf records to, one for each CPU. Each belongs to an event
 * that records nothing, so it can be sized before the events that use it are described. */
#pragma once

#include <linux/perf_event.h>

#include "util/bytes.h"

struct ring {
    int fd, cpu;
    struct perf_event_mmap_page *control; /* NULL unless it is mapped */
};

/* A zeroed one is empty. */
struct rings {
    VEC(struct ring) all;
    size_t size;             /* of the data of each, which starts one page in */
    uint32_t stack_sizes[2]; /* that their samples have room for; 0 for none */
    bool only_samples;       /* so a loss is written as PERF_RECORD_LOST_SAMPLES */
};

/* These return 0 or an errno, which is ENOMEM if the user may not lock that much. `size` is a power
 * of two. Mapping again replaces the memory. Call finish either way. */
int rings_init(struct rings *rings);
int rings_map(struct rings *rings, size_t size);
void rings_finish(struct rings *rings);

/* Opens an event that writes to `ring`, and is on CLOCK_MONOTONIC. Returns its descriptor, or -1
 * with errno set. */
int ring_open_event(const struct ring *ring, const struct perf_event_attr *attr, pid_t tid);

/* Moves whole records from the rings to the end of `out`. One thread at a time may call. */
void rings_drain(const struct rings *rings, byte_buffer *out);
