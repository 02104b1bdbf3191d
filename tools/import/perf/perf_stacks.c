#include "import/perf/perf_stacks.h"

void perf_stacks_init(struct perf_stacks *stacks, struct timeline *timeline, struct names *names,
                      struct perf_tasks *tasks, struct perf_jit *jit)
{
    *stacks = (struct perf_stacks){0};
    chain_tree_init(&stacks->tree, timeline, names, tasks, jit);
    unwind_elf_init(&stacks->eh_frame, tasks->modules, UNWIND_EH_FRAME);
    unwind_elf_init(&stacks->debug_frame, tasks->modules, UNWIND_DEBUG_FRAME);
    unwind_jit_init(&stacks->jit_tables, &timeline->jit);
    unwind_pe_init(&stacks->pdata, tasks->modules);
    vec_push(&stacks->unwinder.sources, &stacks->pdata.source);
    vec_push(&stacks->unwinder.sources, &stacks->eh_frame.source);
    vec_push(&stacks->unwinder.sources, &stacks->jit_tables.source);
    vec_push(&stacks->unwinder.sources, &stacks->debug_frame.source);
}

stack_id *perf_stacks_finish(struct perf_stacks *stacks)
{
    vec_finish(&stacks->entries);
    unwinder_finish(&stacks->unwinder);
    unwind_jit_finish(&stacks->jit_tables);
    unwind_elf_finish(&stacks->debug_frame);
    unwind_elf_finish(&stacks->eh_frame);
    unwind_pe_finish(&stacks->pdata);
    return chain_tree_finish(&stacks->tree);
}

/* Code that seemed not to be loaded yet had no unwind table. */
static bool corrects_clock(struct perf_stacks *stacks, const struct perf_record *record,
                           const struct address_space *space)
{
    struct chain_spots *spots = &stacks->tree.spots;

    if (spots->jit->offset_ns == spots->jit->max_offset_ns)
        return false;
    perf_jit_begin_stack(spots->jit, record);
    for (size_t i = 0; i < stacks->unwound.count; i++) {
        struct code_place place =
            perf_tasks_user_place(spots->tasks, space, stacks->unwound.addresses[i]);
        if (perf_jit_correct_clock(spots->jit, &place))
            return true;
    }
    return false;
}

static bool is_at_limit(const struct perf_event_attr *attr, size_t count)
{
    return count == (attr->sample_max_stack ? attr->sample_max_stack : PERF_MAX_STACK_DEPTH);
}

/* Returns whether the stack is cut. */
static bool read_entries(struct perf_stacks *stacks, enum perf_cpu_family family,
                         const struct perf_event_attr *attr, const struct perf_record *record)
{
    struct unwind_input input;
    bool unwinds =
        attr->sample_type & PERF_SAMPLE_STACK_USER && perf_unwind_input(&input, family, record);
    bool is_cut = perf_chain_read(&stacks->entries, record, !unwinds);

    if (!unwinds)
        return is_cut || is_at_limit(attr, stacks->entries.count);
    input.space = perf_tasks_space(stacks->tree.spots.tasks, record->pid);
    do {
        input.time_ns = perf_jit_time(stacks->tree.spots.jit, record->time_ns);
        unwind(&stacks->unwinder, &input, &stacks->unwound);
    } while (corrects_clock(stacks, record, input.space) &&
             perf_jit_time(stacks->tree.spots.jit, record->time_ns) > input.time_ns);
    for (size_t i = 0; i < stacks->unwound.count; i++)
        vec_push(&stacks->entries,
                 (struct chain_entry){stacks->unwound.addresses[i], PERF_CONTEXT_USER});
    return !stacks->unwound.complete;
}

uint32_t perf_stacks_add(struct perf_stacks *stacks, stack_id root, enum perf_cpu_family family,
                         const struct perf_item *item, bool is_time)
{
    struct call_chain chain = item->chain;

    if (chain.count) {
        chain.is_cut |= is_at_limit(&item->event->attr, chain.count);
    } else {
        chain.is_cut = read_entries(stacks, family, &item->event->attr, &item->record);
        chain.entries = stacks->entries.items;
        chain.count = (uint32_t)stacks->entries.count;
    }
    if (chain.is_cut)
        root = stack_builder_cut(stacks->tree.builder.timeline, root);
    return chain_tree_add(&stacks->tree, &item->record, root, &chain, is_time);
}
