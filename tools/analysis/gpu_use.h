/* How busy a process kept the GPU, and what the GPU waited for when none of its queues ran. */
#pragma once

#include "analysis/rankings.h"

struct queue_use {
    queue_id queue;
    uint64_t batches, untimed_batches;
    double busy_ms, longest_ms;
    double held_ms; /* by semaphores */
};

struct busy_span {
    int64_t begin_ns, end_ns;
    slice_id first, last; /* the batches that begin and end it */
};

/* What is not known is empty. */
struct device_names {
    string_id name, driver, driver_info, engine, engine_release;
};

struct gpu_use {
    VEC(struct device_names) devices; /* no two alike */
    VEC(struct queue_use) queues;
    VEC(struct busy_span) spans; /* in order, and apart */
    double busy_ms, idle_ms;     /* from the first timed batch to the last */
    struct ranking idle; /* by cause and place; the names are of calls, where it was in one */
};

void gpu_use_init(struct gpu_use *use, struct walker *walker, process_id process);
void gpu_use_finish(struct gpu_use *use);

int64_t gpu_use_busy_ns(const struct gpu_use *use, int64_t begin_ns, int64_t end_ns);
