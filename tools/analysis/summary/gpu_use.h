/* How busy a process kept the GPU, and what the GPU waited for when none of its queues ran. */
#pragma once

#include "analysis/critical_path/rankings.h"

void gpu_use_init(struct gpu_use *use, struct analysis *analysis, process_id process);

/* Fills `idle`. That takes about as long as walking every frame's path. */
void gpu_use_explain_idle(struct gpu_use *use, struct analysis *analysis, process_id process);

int64_t gpu_use_busy_ns(const struct gpu_use *use, int64_t begin_ns, int64_t end_ns);
