/* Names the code that a runtime's compiler was making while it held a frame up. */
#pragma once

#include "link/index/functions.h"
#include "link/index/lookup.h"

struct jit_blame {
    const char *name; /* the timeline's; empty if it is not known */
    bool inferred;
    int64_t compiler_ns; /* by its samples */
};

/* `thread` was on the critical path in [begin_ns, end_ns). */
struct jit_question {
    thread_id thread;
    int64_t begin_ns, end_ns, frame_end_ns;
};

struct jit_blame jit_blame_find(const struct lookup *lookup, struct functions *functions,
                                struct jit_question question);
