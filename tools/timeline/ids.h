/* An id is an index into the timeline's array of that kind. 0 means none. */
#pragma once

#include <stdint.h>

typedef uint32_t process_id, thread_id, track_id, slice_id, counter_id;
typedef uint32_t binary_id, stack_frame_id, stack_id;

#define CPU_UNKNOWN UINT16_MAX
typedef uint32_t queue_id; /* an index into the timeline's queues, plus one */
