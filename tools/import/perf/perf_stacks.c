#include "import/perf/perf_stacks.h"

#include "util/alloc.h"

/* One address of a sample's stack. */
struct stack_step {
    struct chain_entry entry;
    int64_t until_ns; /* when other code takes its place */
    uint32_t index;   /* in the `found` of the known addresses */
};

static void known_addresses_finish(struct known_addresses *known)
{
    for (size_t i = 0; i < ARRAY_SIZE(known->by_context); i++)
        map_finish(&known->by_context[i]);
    vec_finish(&known->found);
}

void perf_stacks_init(struct perf_stacks *stacks, struct timeline *timeline, struct names *names,
                      struct perf_tasks *tasks, struct perf_jit *jit)
{
    *stacks = (struct perf_stacks){.tasks = tasks, .jit = jit, .code = &timeline->jit};
    stacks->queue = stack_queue_create(timeline, names);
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
    known_addresses_finish(&stacks->known);
    vec_finish(&stacks->last_in_code);
    stack_queue_destroy(stacks->queue);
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

/* Forgets what may not hold for the sample. */
static void begin_stack(struct perf_stacks *stacks, const struct perf_record *record)
{
    struct perf_jit *jit = stacks->jit;
    uint64_t changes = stacks->tasks->changes + stacks->code->changes;

    if (record->pid != stacks->steps_pid)
        stacks->steps.count = 0;
    stacks->steps_pid = record->pid;
    perf_jit_begin_stack(jit, record);
    if (changes != stacks->known.changes ||
        (jit->has_code && jit->time_ns < stacks->known.from_ns)) {
        known_addresses_finish(&stacks->known);
        stacks->known = (struct known_addresses){.changes = changes};
        stacks->steps.count = 0;
    }
}

static struct map *map_of(struct known_addresses *known, struct chain_entry entry)
{
    return &known->by_context[entry.context == PERF_CONTEXT_USER     ? 0
                              : entry.context == PERF_CONTEXT_KERNEL ? 1
                                                                     : 2];
}

static bool add_known_step(struct perf_stacks *stacks, struct chain_entry entry)
{
    struct known_addresses *known = &stacks->known;
    uint32_t value = map_get(map_of(known, entry), entry.address, (uint32_t)stacks->jit->pid);
    uint32_t index = value / 2 - 1;
    int64_t until_ns = value % 2 ? known->found.items[index].until_ns : INT64_MAX;

    if (!value || stacks->jit->time_ns >= until_ns)
        return false;
    vec_push(&stacks->steps, (struct stack_step){entry, until_ns, index});
    return true;
}

/* Returns false if it comes upon a perf map, which may name the callers too. */
static bool add_new_step(struct perf_stacks *stacks, struct chain_entry entry)
{
    struct known_addresses *known = &stacks->known;
    struct perf_jit *jit = stacks->jit;
    struct code_address at =
        perf_chain_address(stacks->tasks, perf_tasks_space(stacks->tasks, jit->pid), entry);

    if (perf_jit_seek_map(jit, &at))
        return false;

    struct jit_found found = perf_jit_find(jit, &at);
    uint32_t index = (uint32_t)known->found.count;
    code_number number =
        found.code
            ? stack_queue_add_jit(stacks->queue, jit_frame_of(stacks->code, &found, jit->time_ns))
            : stack_queue_add_address(stacks->queue, at.module, at.offset);

    known->first_number = number - index;
    known->from_ns = MAX(known->from_ns, found.from_ns);
    vec_push(&known->found, found);
    map_put(map_of(known, entry), entry.address, (uint32_t)jit->pid,
            2 * (index + 1) + (found.until_ns < INT64_MAX));
    vec_push(&stacks->steps, (struct stack_step){entry, found.until_ns, index});
    return true;
}

/* Most samples have the outer calls of the one before. Drops the other steps. */
static void keep_shared_steps(struct perf_stacks *stacks)
{
    const chain_list *entries = &stacks->entries;
    size_t most = MIN(stacks->steps.count, entries->count), shared = 0;

    for (; shared < most; shared++) {
        const struct stack_step *step = &stacks->steps.items[shared];
        struct chain_entry entry = entries->items[entries->count - 1 - shared];
        if (step->entry.address != entry.address || step->entry.context != entry.context ||
            stacks->jit->time_ns >= step->until_ns)
            break;
    }
    stacks->steps.count = shared;
}

/* Adds steps for the entries that have none. Returns false if it must start again. */
static bool add_steps(struct perf_stacks *stacks)
{
    for (size_t i = stacks->entries.count - stacks->steps.count; i-- > 0;) {
        struct chain_entry entry = stacks->entries.items[i];
        if (!add_known_step(stacks, entry) && !add_new_step(stacks, entry))
            return false;
    }
    return true;
}

/* Of a recursion only the outermost call counts, and the innermost frame. */
static void count_jit_samples(struct perf_stacks *stacks)
{
    stacks->sample_number++;
    vec_foreach (step, &stacks->steps) {
        const struct jit_found *found = &stacks->known.found.items[step->index];
        bool is_innermost = step == vec_last(&stacks->steps);
        if (!found->code)
            continue;

        while (stacks->last_in_code.count <= found->code)
            vec_push(&stacks->last_in_code, 0);

        bool recurs = stacks->last_in_code.items[found->code] == stacks->sample_number;
        stacks->last_in_code.items[found->code] = stacks->sample_number;
        if (is_innermost || !recurs)
            jit_count_sample(stacks->code, found, is_innermost, recurs);
    }
}

void perf_stacks_add(struct perf_stacks *stacks, struct sample sample, enum sample_use use,
                     const char *event, const struct perf_event_attr *attr,
                     const struct perf_record *record)
{
    struct stack_root root = {event, read_entries(stacks, attr, record)};
    size_t kept;

    do {
        begin_stack(stacks, record);
        keep_shared_steps(stacks);
        kept = stacks->steps.count;
    } while (!add_steps(stacks));
    for (size_t i = kept; i < stacks->steps.count; i++)
        stack_queue_push(stacks->queue, stacks->known.first_number + stacks->steps.items[i].index);
    stack_queue_add_sample(stacks->queue, sample, use, root, kept);
    if (use == SAMPLE_OF_TIME && !stacks->code->skips_listings)
        count_jit_samples(stacks);
}
