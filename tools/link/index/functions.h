/* What the name and the library of a function tell about it. */
#pragma once

#include "timeline/timeline.h"

enum function_trait {
    /* Part of the system or of a language's runtime, such as memcpy: its caller explains more. */
    TRAIT_GENERIC = 1 << 0,
    TRAIT_TIME = 1 << 1,           /* the system's way to read a clock, or to sleep */
    TRAIT_NAMED_FOR_TIME = 1 << 2, /* such as now_ms, and so a wrapper if it calls one of those */
    TRAIT_FILE_IO = 1 << 3,        /* reads or writes a file, or handles a page fault */
    TRAIT_UNTIMED_WAIT = 1 << 4,   /* only another thread can end it */
    TRAIT_TIMED_WAIT = 1 << 5,
    TRAIT_JIT_COMPILER = 1 << 6,
    TRAIT_LAYER = 1 << 7, /* qprof's own */
    TRAIT_IN_LIBRARY = 1 << 8,
    TRAIT_SPIN = 1 << 9,         /* what a thread does while it waits without sleeping */
    TRAIT_OBJECT_WAIT = 1 << 10, /* for Windows objects, which Wine may do by reading a pipe */
    TRAIT_PASSES_TIME = 1 << 11, /* named for that, as sleep_ms is */
};

/* Borrows both tables. Initialise one as {.strings = ..., .stacks = ...}. */
struct functions {
    const struct strtab *strings;
    const struct profile *stacks;
    VEC(uint16_t) traits; /* by frame, as far as they were asked for */
};

void functions_finish(struct functions *functions);

/* Of the stack's innermost function, and of any of its functions. */
unsigned functions_traits(struct functions *functions, stack_id stack);
unsigned functions_stack_traits(struct functions *functions, stack_id stack);

/* The stack up to its innermost function that is neither generic nor a wrapper of a clock, or the
 * stack itself if it has none. */
stack_id functions_owner(struct functions *functions, stack_id stack);

/* Equal for all the lines of one function. */
static inline uint64_t function_key(const struct profile *profile, stack_id stack)
{
    const struct stack_frame *frame = profile_frame(profile, stack);

    return (uint64_t)frame->name << 32 | frame->binary;
}
