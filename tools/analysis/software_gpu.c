#include "analysis/software_gpu.h"

#include "util/alloc.h"

#define MAX_STACKS_TRIED 64

/* The traits of the function with which a thread began, or 0 if the stack is cut. */
static unsigned entry_traits(struct functions *functions, stack_id stack)
{
    const struct profile *profile = &functions->timeline->profile;
    unsigned entry = 0;

    for (; stack; stack = profile_caller(profile, stack)) {
        unsigned traits = functions_traits(functions, stack);
        if (profile_frame(profile, stack)->kind == FRAME_CUT)
            return 0;
        if (!(traits & TRAIT_GENERIC))
            entry = traits;
    }
    return entry;
}

static bool is_driver_thread(struct functions *functions, thread_id thread)
{
    const struct timeline *timeline = functions->timeline;
    struct sample_range samples = profile_samples(&timeline->profile, thread, 0, INT64_MAX);
    struct thread_state_range states = schedule_states(&timeline->schedule, thread, 0, INT64_MAX);
    unsigned traits = 0;

    for (size_t i = 0; i < samples.count; i += samples.count / MAX_STACKS_TRIED + 1)
        traits |= entry_traits(functions, samples.items[i].stack);
    for (size_t i = 0; i < MIN(states.count, MAX_STACKS_TRIED); i++)
        traits |= entry_traits(functions, states.items[i].stack);
    return traits & TRAIT_SOFTWARE_GPU;
}

void software_gpu_init(struct software_gpu *gpu, struct functions *functions)
{
    *gpu = (struct software_gpu){.timeline = functions->timeline};
    for (thread_id thread = 1; thread < gpu->timeline->threads.count; thread++) {
        if (is_driver_thread(functions, thread))
            vec_push(&gpu->threads, thread);
    }
}

void software_gpu_finish(struct software_gpu *gpu)
{
    vec_finish(&gpu->threads);
}

void software_gpu_add_time(const struct software_gpu *gpu, process_id process, int64_t begin_ns,
                           int64_t end_ns, double factor, struct software_gpu_time *time)
{
    vec_foreach (thread, &gpu->threads) {
        if (gpu->timeline->threads.items[*thread].process != process)
            continue;

        struct sample_range samples =
            profile_samples(&gpu->timeline->profile, *thread, begin_ns, end_ns);
        for (size_t i = 0; i < samples.count; i++)
            time->sampled_ns += factor * samples.items[i].weight_ns;

        struct thread_state_range states =
            schedule_states(&gpu->timeline->schedule, *thread, begin_ns, end_ns);
        for (size_t i = 0; i < states.count; i++) {
            const struct thread_state *state = &states.items[i];
            double ns =
                factor * (double)(MIN(state->end_ns, end_ns) - MAX(state->begin_ns, begin_ns));

            if (state->kind == THREAD_RUNNING)
                time->running_ns += ns;
            else if (state->kind == THREAD_PREEMPTED || state->kind == THREAD_WOKEN)
                time->preempted_ns += ns;
        }
    }
}
