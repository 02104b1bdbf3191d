/* Turns addresses in JIT code into the timeline's frames. */
#pragma once

#include "timeline/timeline.h"

/* What a frame is made of. The texts are the JIT code's own, and last as long as it does. */
struct jit_frame {
    const char *name, *file;
    uint64_t position;         /* tells the frames of one piece of code apart */
    struct jit_address in_map; /* its pid is 0 unless the code is from a map */
    jit_code_id code;
    uint32_t line;
    bool is_support, is_uncertain;
};

/* Describes code that was found in a stack at `time_ns`, and notes there that it was. */
struct jit_frame jit_frame_of(struct jit *jit, const struct jit_found *found, int64_t time_ns);

struct jit_frames {
    struct timeline *timeline;
    struct map frame_ids;
};

/* Borrows `timeline`. */
void jit_frames_init(struct jit_frames *frames, struct timeline *timeline);
void jit_frames_finish(struct jit_frames *frames);

/* Finds the frame, or adds it. Of the timeline's JIT code, it touches only `seen_in_maps`. */
stack_frame_id jit_frames_get(struct jit_frames *frames, const struct jit_frame *frame);

/* Names the frames in anonymous memory that the stacks of sleeps have. */
void jit_frames_name_sleeps(struct timeline *timeline);
