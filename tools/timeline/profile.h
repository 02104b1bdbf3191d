/* What the CPUs were running: samples, and the tree of call stacks that samples and sleeps point
 * into. Part of the timeline, whose string table holds the names.
 *
 * To walk a stack from its leaf to its root:
 *
 *     for (stack_id at = sample->stack; at; at = profile_caller(profile, at))
 *         use(profile_frame(profile, at));
 */
#pragma once

#include <stdbool.h>
#include <stdint.h>

#include "timeline/ids.h"
#include "util/map.h"
#include "util/strtab.h"
#include "util/vec.h"

/* A program, a library, the kernel, or a place such as "[anon]". */
struct binary {
    string_id path;
    string_id build_id; /* in hexadecimal */
};

enum stack_frame_kind {
    FRAME_NAMED,
    FRAME_UNNAMED, /* reads "libfoo.so+0x1a2b" */
    FRAME_CUT,     /* the root of a stack whose outer frames are missing */
    FRAME_COMPILE, /* made up: names the pipeline or shader that its callees compile */
    FRAME_EVENT,   /* made up: the root of one of `other_samples`, which names its event */
};

/* One line of one function. Frames are of one function when `name` and `binary` are equal. */
struct stack_frame {
    string_id name;
    binary_id binary; /* 0 for a made-up frame */
    string_id file;
    uint32_t line;
    uint64_t address;      /* in the binary; the first at which this line was seen */
    uint16_t inline_depth; /* 0 unless the compiler inlined it into its caller */
    uint8_t kind;          /* enum stack_frame_kind */
    bool in_kernel;
    bool is_spin; /* the instructions here only wait for memory to change; part of its identity */
};

/* Equal stacks have equal ids, and a stack's id is greater than its caller's. */
struct stack {
    stack_id caller;
    stack_frame_id frame;
    stack_id first_callee; /* for profile_push() */
};

struct sample {
    int64_t time_ns;
    thread_id thread;
    stack_id stack;     /* never 0 */
    uint32_t weight_ns; /* the CPU time that it stands for; a reader that can't tell leaves 0 */
    uint16_t cpu;
};

typedef VEC(struct sample) sample_list;

struct sample_range {
    const struct sample *items;
    size_t count;
};

struct profile {
    VEC(struct binary) binaries;
    VEC(struct stack_frame) frames;
    VEC(struct stack) stacks;
    sample_list samples;       /* of CPU time; after profile_sort(), by thread and then time */
    sample_list other_samples; /* of any other event, such as page faults */
    /* A few stacks of each thread from outside an excerpt, which tell what kind of thread it is. */
    sample_list unread_samples;
    bool user_only;      /* time that threads ran in the kernel has no samples */
    bool clock_inferred; /* samples and thread states may be some milliseconds off */
    struct map binary_ids, function_ids, frame_ids, stack_ids;
};

void profile_init(struct profile *profile);
/* Instead of init: the same stacks under the same ids, and no samples. */
void profile_copy_stacks(struct profile *copy, const struct profile *profile);
void profile_finish(struct profile *profile);

/* These find the thing, or add it. */
binary_id profile_binary(struct profile *profile, struct binary binary);
stack_frame_id profile_add_frame(struct profile *profile, struct stack_frame frame);
stack_id profile_push(struct profile *profile, stack_id caller, stack_frame_id frame);
stack_id profile_push_made_up(struct profile *profile, stack_id caller, enum stack_frame_kind kind,
                              string_id name);

/* Orders the samples, and gives those with no weight the usual distance between two. */
void profile_sort(struct profile *profile);

/* A thread's samples with begin_ns <= time < end_ns. Needs profile_sort(). */
struct sample_range profile_samples(const struct profile *profile, thread_id thread,
                                    int64_t begin_ns, int64_t end_ns);

/* Whether the stack's innermost frame is in qprof's own layer, and so in a Vulkan call. */
bool profile_is_in_layer(const struct profile *profile, const struct strtab *strings,
                         stack_id stack);

typedef VEC(stack_id) stack_path;

/* Replaces the contents of `path` with the stack's callers and itself, root first. */
void profile_path(const struct profile *profile, stack_id stack, stack_path *path);

static inline stack_id profile_caller(const struct profile *profile, stack_id stack)
{
    return profile->stacks.items[stack].caller;
}

/* The innermost frame of a stack. */
static inline const struct stack_frame *profile_frame(const struct profile *profile, stack_id stack)
{
    return &profile->frames.items[profile->stacks.items[stack].frame];
}
