#include "import/base/jit_frames.h"

#include "symbols/modules/module.h"

void jit_frames_init(struct jit_frames *frames, struct timeline *timeline)
{
    *frames = (struct jit_frames){.timeline = timeline};
}

void jit_frames_finish(struct jit_frames *frames)
{
    map_finish(&frames->frame_ids);
}

struct jit_frame jit_frame_of(struct jit *jit, const struct jit_found *found, int64_t time_ns)
{
    struct jit_code *code = jit_code(jit, found->code);
    struct jit_line source = jit_line_at(code, found->offset);
    bool is_from_map = code->origin == JIT_FROM_MAP;

    if (!code->first_seen_ns || time_ns < code->first_seen_ns)
        code->first_seen_ns = time_ns;
    code->is_uncertain |= found->is_uncertain;
    return (struct jit_frame){
        .name = strtab_get(&jit->strings, code->name),
        .file = strtab_get(&jit->strings, source.file),
        /* A line is one frame. A map has no lines, and each of its addresses is listed. */
        .position = is_from_map ? found->offset : (uint64_t)source.file << 31 | source.line,
        .in_map = {is_from_map ? code->pid : 0, code->address + found->offset},
        .code = found->code,
        .line = source.line,
        .is_support = code->facts.is_support,
        .is_uncertain = found->is_uncertain,
    };
}

static stack_frame_id add_frame(struct timeline *timeline, const struct jit_frame *source)
{
    struct strtab *strings = &timeline->strings;
    const char *path = source->is_support ? JIT_BINARY_SUPPORT : JIT_BINARY_COMPILED;

    struct stack_frame frame = {
        .name = source->is_uncertain ? strtab_printf(strings, "%s (uncertain)", source->name)
                                     : strtab_add(strings, source->name),
        .binary = profile_binary(&timeline->profile, (struct binary){strtab_add(strings, path), 0}),
        .file = strtab_add(strings, source->file),
        .line = source->line,
        /* Perfetto gives one line to all frames at an address, and real ones are reused. */
        .address = timeline->profile.frames.count,
        .kind = FRAME_NAMED,
    };
    return profile_add_frame(&timeline->profile, frame);
}

stack_frame_id jit_frames_get(struct jit_frames *frames, const struct jit_frame *frame)
{
    uint64_t key = frame->position << 1 | frame->is_uncertain;
    stack_frame_id id = map_get(&frames->frame_ids, key, frame->code);

    if (!id) {
        id = add_frame(frames->timeline, frame);
        map_put(&frames->frame_ids, key, frame->code, id);
        if (frame->in_map.pid)
            vec_push(&frames->timeline->jit.seen_in_maps, frame->in_map);
    }
    return id;
}

static void name_sleep(struct jit_frames *frames, struct sleep_stack *sleep, binary_id anonymous,
                       stack_path *path)
{
    struct timeline *timeline = frames->timeline;
    struct profile *profile = &timeline->profile;
    int32_t pid = timeline->processes.items[timeline->threads.items[sleep->thread].process].pid;

    if (!jit_has_process(&timeline->jit, pid))
        return;
    profile_path(profile, sleep->stack, path);
    sleep->stack = 0;
    vec_foreach (at, path) {
        stack_frame_id id = profile->stacks.items[*at].frame;
        const struct stack_frame *frame = &profile->frames.items[id];
        struct jit_found found = {0};
        if (frame->binary == anonymous)
            found = jit_find(&timeline->jit, pid, frame->address, sleep->time_ns);
        if (found.code) {
            struct jit_frame source = jit_frame_of(&timeline->jit, &found, sleep->time_ns);
            id = jit_frames_get(frames, &source);
        }
        sleep->stack = profile_push(profile, sleep->stack, id);
    }
}

void jit_frames_name_sleeps(struct timeline *timeline)
{
    struct jit_frames frames;
    stack_path path = {0};

    if (!timeline->jit.codes.count)
        return;

    struct binary anonymous = {strtab_add(&timeline->strings, MODULE_PATH_ANONYMOUS), 0};
    binary_id id = profile_binary(&timeline->profile, anonymous);
    jit_frames_init(&frames, timeline);
    vec_foreach (sleep, &timeline->schedule.sleep_stacks)
        name_sleep(&frames, sleep, id, &path);
    jit_frames_finish(&frames);
    vec_finish(&path);
}
