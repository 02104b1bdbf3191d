#include "import/perf/perf_stacks.h"

#include "util/alloc.h"

/* The code that was last found at an address of a process. */
struct resolved_address {
    uint64_t context;
    uint64_t changes; /* to mappings and JIT code, when it was found */
    struct jit_found jit;
    uint32_t frames; /* as the stack builder numbers them */
};

/* One address of a sample's stack. */
struct stack_step {
    uint64_t address;
    struct resolved_address code;
    stack_id stack; /* from the root up to here; 0 until it is added */
};

void perf_stacks_init(struct perf_stacks *stacks, struct timeline *timeline, struct names *names,
                      struct perf_tasks *tasks, struct perf_jit *jit)
{
    *stacks = (struct perf_stacks){.tasks = tasks, .jit = jit};
    stack_builder_init(&stacks->builder, timeline, names);
    unwind_elf_init(&stacks->eh_frame, tasks->modules, UNWIND_EH_FRAME);
    unwind_elf_init(&stacks->debug_frame, tasks->modules, UNWIND_DEBUG_FRAME);
    unwind_jit_init(&stacks->jit_tables, &timeline->jit);
    unwind_pe_init(&stacks->pdata, tasks->modules);
    vec_push(&stacks->unwinder.sources, &stacks->pdata.source);
    vec_push(&stacks->unwinder.sources, &stacks->eh_frame.source);
    vec_push(&stacks->unwinder.sources, &stacks->jit_tables.source);
    vec_push(&stacks->unwinder.sources, &stacks->debug_frame.source);
}

void perf_stacks_finish(struct perf_stacks *stacks)
{
    vec_finish(&stacks->entries);
    unwinder_finish(&stacks->unwinder);
    unwind_jit_finish(&stacks->jit_tables);
    unwind_elf_finish(&stacks->debug_frame);
    unwind_elf_finish(&stacks->eh_frame);
    unwind_pe_finish(&stacks->pdata);
    vec_finish(&stacks->steps);
    vec_finish(&stacks->addresses);
    map_finish(&stacks->address_numbers);
    vec_finish(&stacks->last_in_code);
    stack_builder_finish(&stacks->builder);
}

/* Code that seemed not to be loaded yet had no unwind table. */
static bool corrects_clock(struct perf_stacks *stacks, const struct perf_record *record,
                           const struct address_space *space)
{
    if (stacks->jit->offset_ns == stacks->jit->max_offset_ns)
        return false;
    perf_jit_begin_stack(stacks->jit, record);
    for (size_t i = 0; i < stacks->unwound.count; i++) {
        struct code_address at =
            perf_tasks_user_address(stacks->tasks, space, stacks->unwound.addresses[i]);
        if (perf_jit_correct_clock(stacks->jit, &at))
            return true;
    }
    return false;
}

static bool is_at_limit(const struct perf_event_attr *attr, size_t count)
{
    return count == (attr->sample_max_stack ? attr->sample_max_stack : PERF_MAX_STACK_DEPTH);
}

/* Returns whether the stack is cut. */
static bool read_entries(struct perf_stacks *stacks, const struct perf_event_attr *attr,
                         const struct perf_record *record)
{
    struct unwind_input input;
    bool unwinds = attr->sample_type & PERF_SAMPLE_STACK_USER &&
                   perf_unwind_input(&input, stacks->family, record);
    bool is_cut = perf_chain_read(&stacks->entries, record, !unwinds);

    if (!unwinds)
        return is_cut || is_at_limit(attr, stacks->entries.count);
    input.space = perf_tasks_space(stacks->tasks, record->pid);
    do {
        input.time_ns = perf_jit_time(stacks->jit, record->time_ns);
        unwind(&stacks->unwinder, &input, &stacks->unwound);
    } while (corrects_clock(stacks, record, input.space) &&
             perf_jit_time(stacks->jit, record->time_ns) > input.time_ns);
    for (size_t i = 0; i < stacks->unwound.count; i++)
        vec_push(&stacks->entries,
                 (struct chain_entry){stacks->unwound.addresses[i], PERF_CONTEXT_USER});
    return !stacks->unwound.complete;
}

static uint64_t count_changes(const struct perf_stacks *stacks)
{
    return stacks->tasks->changes + stacks->builder.timeline->jit.changes;
}

static bool still_holds(const struct perf_stacks *stacks, const struct resolved_address *known,
                        struct chain_entry entry)
{
    int64_t time_ns = stacks->jit->time_ns;

    return known->context == entry.context && known->changes == count_changes(stacks) &&
           known->jit.from_ns <= time_ns && time_ns < known->jit.until_ns;
}

/* Returns NULL if it comes upon a perf map, which may name the callers too. */
static const struct resolved_address *resolve(struct perf_stacks *stacks, struct chain_entry entry)
{
    struct perf_jit *jit = stacks->jit;
    uint32_t number = map_get(&stacks->address_numbers, entry.address, (uint32_t)jit->pid);

    if (!number) {
        vec_push(&stacks->addresses, (struct resolved_address){0});
        number = (uint32_t)stacks->addresses.count;
        map_put(&stacks->address_numbers, entry.address, (uint32_t)jit->pid, number);
    }

    struct resolved_address *known = &stacks->addresses.items[number - 1];
    if (still_holds(stacks, known, entry))
        return known;

    struct code_address at =
        perf_chain_address(stacks->tasks, perf_tasks_space(stacks->tasks, jit->pid), entry);
    if (perf_jit_seek_map(jit, &at))
        return NULL;

    stack_frame_id frame = perf_jit_frame(jit, &at, &known->jit);
    known->context = entry.context;
    known->changes = count_changes(stacks);
    known->frames = frame ? stack_builder_add_frame(&stacks->builder, frame)
                          : stack_builder_add_address(&stacks->builder, at);
    return known;
}

/* Most samples have the outer calls of the one before. Drops the other steps. */
static void keep_shared_steps(struct perf_stacks *stacks)
{
    const chain_list *entries = &stacks->entries;
    size_t most = MIN(stacks->steps.count, entries->count), shared = 0;

    for (; shared < most; shared++) {
        const struct stack_step *step = &stacks->steps.items[shared];
        struct chain_entry entry = entries->items[entries->count - 1 - shared];
        if (step->address != entry.address || !still_holds(stacks, &step->code, entry))
            break;
    }
    stacks->steps.count = shared;
}

/* Returns false if it must be called again. */
static bool resolve_entries(struct perf_stacks *stacks, const struct perf_record *record)
{
    perf_jit_begin_stack(stacks->jit, record);
    keep_shared_steps(stacks);
    for (size_t i = stacks->entries.count - stacks->steps.count; i-- > 0;) {
        struct chain_entry entry = stacks->entries.items[i];
        const struct resolved_address *code = resolve(stacks, entry);
        if (!code) {
            stacks->steps.count = 0;
            return false;
        }
        vec_push(&stacks->steps, (struct stack_step){entry.address, *code, 0});
    }
    return true;
}

/* Of a recursion only the outermost call counts, and the innermost frame. */
static void count_jit_samples(struct perf_stacks *stacks)
{
    stacks->sample_number++;
    vec_foreach (step, &stacks->steps) {
        const struct jit_found *found = &step->code.jit;
        bool is_innermost = step == vec_last(&stacks->steps);
        if (!found->code)
            continue;

        while (stacks->last_in_code.count <= found->code)
            vec_push(&stacks->last_in_code, 0);

        bool recurs = stacks->last_in_code.items[found->code] == stacks->sample_number;
        stacks->last_in_code.items[found->code] = stacks->sample_number;
        if (is_innermost || !recurs)
            jit_count_sample(&stacks->builder.timeline->jit, found, is_innermost, recurs);
    }
}

stack_id perf_stacks_add(struct perf_stacks *stacks, stack_id root,
                         const struct perf_event_attr *attr, const struct perf_record *record,
                         bool is_time)
{
    stack_id stack = read_entries(stacks, attr, record)
                         ? stack_builder_cut(stacks->builder.timeline, root)
                         : root;

    /* Once the builder's limit is reached, the steps may lack inlined functions. */
    if (record->pid != stacks->steps_pid || stack != stacks->steps_root ||
        !stacks->builder.nodes_left)
        stacks->steps.count = 0;
    stacks->steps_pid = record->pid;
    stacks->steps_root = stack;
    while (!resolve_entries(stacks, record))
        continue;
    stack_builder_allow(&stacks->builder, stacks->steps.count);
    vec_foreach (step, &stacks->steps) {
        if (!step->stack)
            step->stack = stack_builder_push_frames(&stacks->builder, stack, step->code.frames);
        stack = step->stack;
    }
    if (is_time && !stacks->builder.timeline->jit.skips_listings)
        count_jit_samples(stacks);
    return stack;
}
