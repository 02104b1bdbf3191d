#include "link/providers/software_gpu.h"

#include <fnmatch.h>
#include <string.h>

#include "util/alloc.h"
#include "util/time.h"

#define MAX_STACKS_TRIED 64
/* How long a woken thread can wait for a CPU on any machine. */
#define USUAL_WAKING_NS (20 * NS_PER_MS)

/* Whether a thread began in a driver that renders on the CPU. A stack that is cut does not tell. */
static bool begins_in_driver(struct functions *functions, stack_id stack)
{
    const struct profile *stacks = functions->stacks;
    binary_id entry = 0;

    for (; stack; stack = profile_caller(stacks, stack)) {
        if (profile_frame(stacks, stack)->kind == FRAME_CUT)
            return false;
        if (!(functions_traits(functions, stack) & TRAIT_GENERIC))
            entry = profile_frame(stacks, stack)->binary;
    }

    const char *file = basename(strtab_get(functions->strings, stacks->binaries.items[entry].path));
    return !fnmatch("libvulkan_lvp.so*", file, 0) || !fnmatch("libvk_swiftshader.so*", file, 0);
}

static bool is_driver_thread(const struct timeline *timeline, struct functions *functions,
                             thread_id thread)
{
    struct sample_range samples = profile_samples(&timeline->profile, thread, 0, INT64_MAX);
    struct thread_state_range states = schedule_states(&timeline->schedule, thread, 0, INT64_MAX);
    bool found = false;

    for (size_t i = 0; i < samples.count; i += samples.count / MAX_STACKS_TRIED + 1)
        found = found || begins_in_driver(functions, samples.items[i].stack);
    for (size_t i = 0; i < MIN(states.count, MAX_STACKS_TRIED); i++)
        found = found || begins_in_driver(functions, states.items[i].stack);
    return found;
}

void software_gpu_init(struct software_gpu *gpu, const struct timeline *timeline,
                       struct functions *functions)
{
    *gpu = (struct software_gpu){.timeline = timeline};
    for (thread_id thread = 1; thread < timeline->threads.count; thread++) {
        if (is_driver_thread(timeline, functions, thread))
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

bool software_gpu_was_starved(const struct software_gpu *gpu, struct software_gpu_time extra,
                              double extra_ns, bool is_new_work, bool is_machine_busy)
{
    /* Its threads also read as asleep from when they are woken until they run. */
    double lost_ns = extra.preempted_ns + extra.running_ns - extra.sampled_ns;
    bool may_be = is_machine_busy || extra_ns < USUAL_WAKING_NS ||
                  lost_ns > MAX(0.3 * extra_ns, extra.sampled_ns);

    return gpu->threads.count && may_be && extra.sampled_ns < (is_new_work ? 0.1 : 0.4) * extra_ns;
}
