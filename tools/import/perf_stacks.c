#include "import/perf_stacks.h"

void perf_stacks_init(struct perf_stacks *stacks, struct timeline *timeline, struct names *names,
                      struct perf_tasks *tasks, struct perf_jit *jit)
{
    *stacks = (struct perf_stacks){.tasks = tasks, .jit = jit};
    stack_builder_init(&stacks->builder, timeline, names);
    unwind_elf_init(&stacks->eh_frame, &names->modules, UNWIND_EH_FRAME);
    unwind_elf_init(&stacks->debug_frame, &names->modules, UNWIND_DEBUG_FRAME);
    unwind_jit_init(&stacks->jit_tables, &timeline->jit);
    unwind_pe_init(&stacks->pdata, tasks->modules);
    vec_push(&stacks->unwinder.sources, &stacks->pdata.source);
    vec_push(&stacks->unwinder.sources, &stacks->eh_frame.source);
    vec_push(&stacks->unwinder.sources, &stacks->jit_tables.source);
    vec_push(&stacks->unwinder.sources, &stacks->debug_frame.source);
}

void perf_stacks_finish(struct perf_stacks *stacks)
{
    vec_finish(&stacks->places);
    unwinder_finish(&stacks->unwinder);
    unwind_jit_finish(&stacks->jit_tables);
    unwind_elf_finish(&stacks->debug_frame);
    unwind_elf_finish(&stacks->eh_frame);
    unwind_pe_finish(&stacks->pdata);
    stack_builder_finish(&stacks->builder);
}

stack_id perf_stacks_build(struct perf_stacks *stacks, stack_id root, enum perf_cpu_family family,
                           const struct perf_event_attr *attr, const struct perf_record *record,
                           bool is_time)
{
    const struct address_space *space = perf_tasks_space(stacks->tasks, record->pid);
    struct unwind_input input;
    bool unwinds =
        attr->sample_type & PERF_SAMPLE_STACK_USER && perf_unwind_input(&input, family, record);

    stacks->places.count = 0;
    bool is_cut = perf_chain_resolve(&stacks->places, stacks->tasks, space, record, !unwinds) ||
                  stacks->places.count ==
                      (attr->sample_max_stack ? attr->sample_max_stack : PERF_MAX_STACK_DEPTH);
    if (unwinds) {
        input.space = space;
        input.time_ns = perf_jit_time(stacks->jit, input.time_ns);
        unwind(&stacks->unwinder, &input, &stacks->unwound);
        for (size_t i = 0; i < stacks->unwound.count; i++)
            vec_push(&stacks->places,
                     perf_tasks_user_place(stacks->tasks, space, stacks->unwound.addresses[i]));
        is_cut = !stacks->unwound.complete;
    }

    stack_id stack = is_cut ? stack_builder_cut(stacks->builder.timeline, root) : root;
    perf_jit_begin_stack(stacks->jit, record, stacks->places.items, stacks->places.count, is_time);
    for (size_t i = stacks->places.count; i-- > 0;) {
        stack_frame_id frame = perf_jit_frame(stacks->jit, &stacks->places.items[i], i == 0);
        stack = frame ? profile_push(&stacks->builder.timeline->profile, stack, frame)
                      : stack_builder_push(&stacks->builder, stack, stacks->places.items[i]);
    }
    return stack;
}
