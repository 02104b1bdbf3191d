/* What a function's module tells about it. Its name counts only where that is a documented
 * interface of a known library, or one that a language reserves: a game's own names mean nothing.
 */
#pragma once

#include "timeline/owner.h"
#include "timeline/timeline.h"

enum function_trait {
    /* Part of the system or of a language's runtime, such as memcpy: its caller explains more. */
    TRAIT_GENERIC = 1 << 0,
    TRAIT_CLOCK = 1 << 1,        /* reads one */
    TRAIT_FILE_IO = 1 << 2,      /* reads or writes a file, or handles a page fault */
    TRAIT_UNTIMED_WAIT = 1 << 3, /* only another thread can end it */
    TRAIT_TIMED_WAIT = 1 << 4,
    TRAIT_OBJECT_WAIT = 1 << 5, /* for Windows objects, which Wine may do by reading a pipe */
    TRAIT_SPIN = 1 << 6,        /* waits without sleeping */
    TRAIT_JIT_COMPILER = 1 << 7,
    TRAIT_SHADER_COMPILER = 1 << 8,
    TRAIT_LLVM = 1 << 9,
    TRAIT_LAYER = 1 << 10, /* qprof's own */
    TRAIT_IN_LIBRARY = 1 << 11,
    TRAIT_VULKAN_DRIVER = 1 << 12,
    TRAIT_SOFTWARE_GPU = 1 << 13, /* in a driver that renders on the CPU */
    TRAIT_POLL = 1 << 14,         /* asks without waiting, as work may do too */
};

struct frame_facts {
    uint16_t traits;
    uint8_t owner; /* enum owner; unknown for code that anyone may call */
    bool is_known;
};

/* Borrows its first three members, and the rest begin as zero. */
struct functions {
    const struct strtab *strings;
    const struct profile *stacks;
    const struct map *main_loops;   /* of main_loops_find() */
    VEC(struct frame_facts) frames; /* as far as they were asked for */
    VEC(uint16_t) stack_traits;
    struct map module_rows;  /* by binary */
    struct map first_frames; /* by function: the one whose facts were found */
};

void functions_finish(struct functions *functions);

/* Of the stack's innermost function, and of any of its functions. */
unsigned functions_traits(struct functions *functions, stack_id stack);
unsigned functions_stack_traits(struct functions *functions, stack_id stack);

/* Whether the stack is in a driver's or a translation layer's compiler. */
bool functions_compile_shader(struct functions *functions, stack_id stack);
/* Whose compiler the stack is in: a translation layer's, or else the driver's. */
enum owner functions_compiler_owner(struct functions *functions, stack_id stack);
/* Whose code the stack's innermost function is, or for a generic one who called it. */
enum owner functions_owner(struct functions *functions, stack_id stack);

/* Whether the stack's innermost function is a library's, and has no name. */
bool functions_is_stripped(struct functions *functions, stack_id stack);
/* Whether the stack's innermost function is one that main_loops_find() found. */
bool functions_is_main_loop(const struct functions *functions, stack_id stack);
/* Whether `caller` tells more than the stripped `code` under it does. For a driver's or an
 * overlay's code, any caller does. For the game's, it takes a name, and not that of a main loop. */
bool functions_stands_for(struct functions *functions, stack_id caller, stack_id code);

/* The stack up to its innermost function that is not generic, or up to the caller that stands for
 * that. Or else the stack itself. */
stack_id functions_own_part(struct functions *functions, stack_id stack);
/* The outermost function that is not generic, or 0 if the stack is cut. */
stack_id functions_entry(struct functions *functions, stack_id stack);

/* Equal for all the lines of one function. */
static inline uint64_t function_key(const struct profile *profile, stack_id stack)
{
    const struct stack_frame *frame = profile_frame(profile, stack);

    return (uint64_t)frame->name << 32 | frame->binary;
}

static inline bool stack_has_function(const struct profile *profile, stack_id stack, uint64_t key)
{
    while (stack && function_key(profile, stack) != key)
        stack = profile_caller(profile, stack);
    return stack;
}

static inline bool stack_has_name(const struct profile *profile, stack_id stack, string_id name)
{
    while (stack && profile_frame(profile, stack)->name != name)
        stack = profile_caller(profile, stack);
    return stack;
}

/* `stack` up to its innermost function that `other` has too. */
static inline stack_id stack_shared_part(const struct profile *profile, stack_id stack,
                                         stack_id other)
{
    while (stack && !stack_has_function(profile, other, function_key(profile, stack)))
        stack = profile_caller(profile, stack);
    return stack;
}
