#include "link/providers/software_gpu.h"

#include "util/alloc.h"
#include "util/time.h"

/* How long a woken thread can wait for a CPU on any machine. */
#define USUAL_WAKING_NS (20 * NS_PER_MS)

void software_gpu_init(struct software_gpu *gpu, const struct timeline *timeline,
                       const struct pools *pools)
{
    *gpu = (struct software_gpu){.timeline = timeline};
    for (thread_id thread = 1; thread < timeline->threads.count; thread++) {
        if (pools->threads[thread].entry_traits & TRAIT_SOFTWARE_GPU)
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

double software_gpu_compile_share(const struct software_gpu *gpu, struct functions *functions,
                                  process_id process, int64_t begin_ns, int64_t end_ns)
{
    double all_ns = 0, compiling_ns = 0;

    vec_foreach (thread, &gpu->threads) {
        if (gpu->timeline->threads.items[*thread].process != process)
            continue;

        struct sample_range samples =
            profile_samples(&gpu->timeline->profile, *thread, begin_ns, end_ns);
        for (const struct sample *sample = samples.items; samples.count--; sample++) {
            bool compiles = functions_compile_shader(functions, sample->stack) ||
                            functions_stack_traits(functions, sample->stack) & TRAIT_LLVM;
            all_ns += sample->weight_ns;
            compiling_ns += compiles ? sample->weight_ns : 0;
        }
    }
    return all_ns > 0 ? compiling_ns / all_ns : 0;
}
