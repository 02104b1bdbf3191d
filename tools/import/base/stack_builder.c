#include "import/base/stack_builder.h"

#include <inttypes.h>

#include "util/alloc.h"
#include "util/message.h"

/* Inlined functions multiply the nodes that an address adds to the tree of stacks. Only they
 * count, since the input itself bounds the others. */
#define FREE_NODES 1000000
#define NODES_PER_ADDRESS 8
/* In a number of frames: the rest is an index in the builder's `frames`. */
#define SEVERAL_FRAMES 0x80000000u

void stack_builder_init(struct stack_builder *builder, struct timeline *timeline,
                        struct names *names)
{
    *builder =
        (struct stack_builder){.timeline = timeline, .names = names, .nodes_left = FREE_NODES};
}

void stack_builder_finish(struct stack_builder *builder)
{
    vec_finish(&builder->frames);
    map_finish(&builder->frame_numbers);
    vec_finish(&builder->copies);
    map_finish(&builder->binary_ids);
    map_finish(&builder->warned);
}

static string_id copy_string(struct stack_builder *builder, string_id id)
{
    while (builder->copies.count <= id)
        vec_push(&builder->copies, 0);
    if (id && !builder->copies.items[id])
        builder->copies.items[id] =
            strtab_add(&builder->timeline->strings, strtab_get(&builder->names->strings, id));
    return builder->copies.items[id];
}

static binary_id binary_of(struct stack_builder *builder, const struct module *module)
{
    struct strtab *strings = &builder->timeline->strings;
    binary_id id = map_get(&builder->binary_ids, module->id, module->build_id.size);

    if (!id) {
        struct binary binary = {.path = strtab_add(strings, module->key.path)};
        binary.build_id = strtab_add(strings, build_id_text(&module->build_id).text);
        id = profile_binary(&builder->timeline->profile, binary);
        map_put(&builder->binary_ids, module->id, module->build_id.size, id);
    }
    return id;
}

static stack_frame_id add_frame(struct stack_builder *builder, const struct module *module,
                                const struct location *location, uint32_t depth)
{
    struct strtab *strings = &builder->timeline->strings;
    struct profile *profile = &builder->timeline->profile;
    struct source_frame source = {0};

    if (location->frame_count)
        source = builder->names->frames.items[location->first_frame + depth];

    struct stack_frame frame = {
        .name = source.function
                    ? copy_string(builder, source.function)
                    : strtab_printf(strings, "%s+0x%" PRIx64, basename(module->key.path),
                                    location->function_start),
        .binary = binary_of(builder, module),
        .file = copy_string(builder, source.file),
        .line = source.line,
        .address = location->address,
        .inline_depth = (uint16_t)depth,
        .kind = source.function ? FRAME_NAMED : FRAME_UNNAMED,
        .in_kernel = module_is_kernel(module),
        .is_spin = location->is_spin && depth + 1 >= location->frame_count,
    };
    return profile_add_frame(profile, frame);
}

static void warn_of_file(struct stack_builder *builder, const struct module *module, bool has_names)
{
    if (map_get(&builder->warned, module->id, 0))
        return;
    map_put(&builder->warned, module->id, 0, 1);
    if (has_names)
        message("%s: the recording has no build id for it, so %s was matched by its name alone; if "
                "that is another build, the names are wrong",
                module->key.path, module->namesake);
    else
        message("%s: not the file that was recorded, so its functions have no names; add the right "
                "one with --symbols DIR",
                module->key.path);
}

static void warn_of_inlining(struct stack_builder *builder)
{
    if (!map_get(&builder->warned, 0, 0))
        message("the stacks have more inlined functions than qprof keeps, so some are left out");
    map_put(&builder->warned, 0, 0, 1);
}

uint32_t stack_builder_add_address(struct stack_builder *builder, struct code_address at)
{
    struct module *module = at.module;
    uint32_t number = map_get(&builder->frame_numbers, at.offset, module->id);

    if (number)
        return number;

    struct location location = names_find(builder->names, module, at.offset);
    if (location.has_address ? module->namesake != NULL : module->other_build)
        warn_of_file(builder, module, location.has_address);
    if (location.frame_count <= 1) {
        number = add_frame(builder, module, &location, 0);
    } else {
        number = (uint32_t)builder->frames.count | SEVERAL_FRAMES;
        for (uint32_t depth = 0; depth < location.frame_count; depth++)
            vec_push(&builder->frames, add_frame(builder, module, &location, depth));
        vec_push(&builder->frames, 0);
    }
    map_put(&builder->frame_numbers, at.offset, module->id, number);
    return number;
}

void stack_builder_allow(struct stack_builder *builder, size_t address_count)
{
    builder->nodes_left += NODES_PER_ADDRESS * (uint64_t)address_count;
}

stack_id stack_builder_push_frames(struct stack_builder *builder, stack_id caller, uint32_t frames)
{
    struct profile *profile = &builder->timeline->profile;

    if (!(frames & SEVERAL_FRAMES))
        return profile_push(profile, caller, frames);

    const stack_frame_id *frame = &builder->frames.items[frames & ~SEVERAL_FRAMES];
    for (caller = profile_push(profile, caller, *frame++); *frame; frame++) {
        if (!builder->nodes_left) {
            warn_of_inlining(builder);
            break;
        }
        size_t before = profile->stacks.count;
        caller = profile_push(profile, caller, *frame);
        builder->nodes_left -= profile->stacks.count - before;
    }
    return caller;
}

stack_id stack_builder_push(struct stack_builder *builder, stack_id caller, struct code_address at)
{
    return stack_builder_push_frames(builder, caller, stack_builder_add_address(builder, at));
}

stack_id stack_builder_cut(struct timeline *timeline, stack_id caller)
{
    return profile_push_made_up(&timeline->profile, caller, FRAME_CUT,
                                strtab_add(&timeline->strings, "[cut]"));
}

stack_id stack_builder_event(struct timeline *timeline, const char *event)
{
    return profile_push_made_up(&timeline->profile, 0, FRAME_EVENT,
                                strtab_printf(&timeline->strings, "[%s]", event));
}
