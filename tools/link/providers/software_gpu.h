/* Where the GPU is threads of the program, as with lavapipe, a batch is also slow when they get no
 * CPU. This tells that from more work. It borrows the timeline. */
#pragma once

#include "link/index/pools.h"

struct software_gpu {
    const struct timeline *timeline;
    VEC(thread_id) threads;
};

/* Summed over the driver's threads. */
struct software_gpu_time {
    double running_ns, preempted_ns;
    double sampled_ns; /* less than `running_ns` where a virtual CPU was paused */
};

void software_gpu_init(struct software_gpu *gpu, const struct timeline *timeline,
                       const struct pools *pools);
void software_gpu_finish(struct software_gpu *gpu);

/* Adds `factor` times what a process's driver did in a span. That is nothing on a real GPU. */
void software_gpu_add_time(const struct software_gpu *gpu, process_id process, int64_t begin_ns,
                           int64_t end_ns, double factor, struct software_gpu_time *time);
/* Whether batches took `extra_ns` longer for want of a CPU, given what the driver did more of. */
bool software_gpu_was_starved(const struct software_gpu *gpu, struct software_gpu_time extra,
                              double extra_ns, bool is_new_work, bool is_machine_busy);
/* Such a driver compiles a shader when a batch first draws with it. This is the share of a span's
 * work that went to that. */
double software_gpu_compile_share(const struct software_gpu *gpu, struct functions *functions,
                                  process_id process, int64_t begin_ns, int64_t end_ns);
