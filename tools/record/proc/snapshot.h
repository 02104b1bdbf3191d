/* Makes up the records that the kernel would have written for what exists before sampling starts.
 * Each function appends whole records, of the layout in events.c, to `out`. */
#pragma once

#include <sys/types.h>

#include "record/proc/proc.h"
#include "util/bytes.h"

void snapshot_kernel(byte_buffer *out, int64_t time_ns);
/* Its mappings, its threads' names, and which of them are asleep. */
/* Tells of the threads in `only`, or of all if that is NULL. */
void snapshot_process(byte_buffer *out, int64_t time_ns, pid_t pid, const tid_list *only);
void snapshot_switch(byte_buffer *out, int64_t time_ns, pid_t pid, pid_t tid, uint32_t cpu,
                     uint16_t misc);
