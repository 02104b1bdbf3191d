/* Turns addresses in modules into the timeline's named frames and stacks. */
#pragma once

#include "symbols/modules/perf_tasks.h"
#include "symbols/names/names.h"
#include "timeline/timeline.h"

struct stack_builder {
    struct timeline *timeline;
    struct names *names;
    VEC(stack_frame_id) frames; /* for each address with inlined functions, its frames and then 0 */
    struct map frame_numbers;   /* by offset and module */
    VEC(string_id) copies;      /* of the names' strings, in the timeline's */
    struct map binary_ids;      /* by module */
    struct map warned;          /* by module, and 0 for the limit on nodes */
    uint64_t nodes_left;
};

/* Borrows both. */
void stack_builder_init(struct stack_builder *builder, struct timeline *timeline,
                        struct names *names);
void stack_builder_finish(struct stack_builder *builder);

/* Inlined functions are kept up to a limit, which rises with each address that the input holds. */
void stack_builder_allow(struct stack_builder *builder, size_t address_count);
/* Adds the function at `at`, and those inlined there, on top of `caller`. */
stack_id stack_builder_push(struct stack_builder *builder, stack_id caller, struct code_address at);

/* The same in two steps. The first numbers the frames at an address. A frame's own id is the number
 * of that frame alone. */
uint32_t stack_builder_add_address(struct stack_builder *builder, struct code_address at);
stack_id stack_builder_push_frames(struct stack_builder *builder, stack_id caller, uint32_t frames);

/* The root of a stack whose outer frames are missing. */
stack_id stack_builder_cut(struct timeline *timeline, stack_id caller);
/* The root of a sample of an event other than CPU time. */
stack_id stack_builder_event(struct timeline *timeline, const char *event);
