/* What else the path tells about a hitch whose cause and executor are known: the pipeline or file,
 * the task, who waited, who had the CPU, and the state of the GPU's memory. */
#pragma once

#include "analysis/critical_path/path.h"

/* `path` is that of `frame_count` frames. Returns whether events were lost along it. */
bool hitch_context_add(struct hitch *hitch, struct analysis *analysis, const struct path *path,
                       size_t frame_count);
