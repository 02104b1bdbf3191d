/* Turns places in JIT code into the timeline's frames, and counts samples against the code. */
#pragma once

#include "timeline/timeline.h"

struct jit_frames {
    struct timeline *timeline;
    struct map frame_ids;
    VEC(uint64_t) last_counted; /* by code: the number of the last sample that it was in */
    uint64_t sample_number;
};

/* Borrows `timeline`. */
void jit_frames_init(struct jit_frames *frames, struct timeline *timeline);
void jit_frames_finish(struct jit_frames *frames);

/* The frame for code that was found in a stack at `time_ns`. */
stack_frame_id jit_frames_get(struct jit_frames *frames, const struct jit_found *found,
                              int64_t time_ns);

/* Starts a sample of CPU time. Then count each of its frames that is in JIT code. */
static inline void jit_frames_begin_sample(struct jit_frames *frames)
{
    frames->sample_number++;
}
void jit_frames_count(struct jit_frames *frames, const struct jit_found *found, bool is_innermost);

/* Names the frames in anonymous memory that the stacks of sleeps have. */
void jit_frames_name_sleeps(struct timeline *timeline);
