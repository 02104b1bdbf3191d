#include "timeline/compile_frames.h"

/* How many frames stay above the made-up one. The layer's hook marks the place. It is missing from
 * a stack that was cut inside the driver, and there only the mark of the cut stays above. */
static size_t frames_above(const struct timeline *timeline, const stack_path *path)
{
    const struct profile *profile = &timeline->profile;
    size_t depth = 0;

    while (depth < path->count &&
           !profile_is_in_layer(profile, &timeline->strings, path->items[depth]))
        depth++;
    if (depth == path->count)
        return depth && profile_frame(profile, path->items[0])->kind == FRAME_CUT;
    while (depth < path->count &&
           profile_is_in_layer(profile, &timeline->strings, path->items[depth]))
        depth++;
    return depth;
}

static stack_id insert(struct timeline *timeline, stack_id stack, string_id name, stack_path *path)
{
    struct profile *profile = &timeline->profile;

    profile_path(profile, stack, path);
    size_t above = frames_above(timeline, path);
    stack = profile_push_made_up(profile, above ? path->items[above - 1] : 0, FRAME_COMPILE, name);
    for (size_t i = above; i < path->count; i++)
        stack = profile_push(profile, stack, profile->stacks.items[path->items[i]].frame);
    return stack;
}

static void insert_compile(struct timeline *timeline, const struct compile *compile,
                           stack_path *path)
{
    struct sample_range samples =
        profile_samples(&timeline->profile, compile->thread, compile->begin_ns, compile->end_ns);
    struct thread_state_range states =
        schedule_states(&timeline->schedule, compile->thread, compile->begin_ns, compile->end_ns);

    for (size_t i = 0; i < samples.count; i++) {
        struct sample *sample = (struct sample *)&samples.items[i];
        sample->stack = insert(timeline, sample->stack, compile->name, path);
    }
    for (size_t i = 0; i < states.count; i++) {
        struct thread_state *state = (struct thread_state *)&states.items[i];
        if (state->stack && state->begin_ns >= compile->begin_ns)
            state->stack = insert(timeline, state->stack, compile->name, path);
    }
}

void compile_frames_insert(struct timeline *timeline)
{
    stack_path path = {0};

    vec_foreach (compile, &timeline->compiles)
        insert_compile(timeline, compile, &path);
    vec_finish(&path);
}
