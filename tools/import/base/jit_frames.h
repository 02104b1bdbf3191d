/* Turns addresses in JIT code into the timeline's frames. */
#pragma once

#include "timeline/timeline.h"

struct jit_frames {
    struct timeline *timeline;
    struct map frame_ids;
};

/* Borrows `timeline`. */
void jit_frames_init(struct jit_frames *frames, struct timeline *timeline);
void jit_frames_finish(struct jit_frames *frames);

/* The frame for code that was found in a stack at `time_ns`. */
stack_frame_id jit_frames_get(struct jit_frames *frames, const struct jit_found *found,
                              int64_t time_ns);

/* Names the frames in anonymous memory that the stacks of sleeps have. */
void jit_frames_name_sleeps(struct timeline *timeline);
