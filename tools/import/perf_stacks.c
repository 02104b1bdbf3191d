#include "import/perf_stacks.h"

#include "util/alloc.h"

struct perf_level {
    struct chain_entry entry;
    stack_id stack;
    int64_t until_ns; /* when JIT code here or further out is replaced */
    struct jit_found found;
    bool recurs;           /* its code is in an outer level too */
    uint32_t first_sample; /* of the path's */
};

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

/* A level is counted against its JIT code as it is left. Of a recursion, only the outermost call
 * counts. */
static void leave_levels(struct perf_stacks *stacks, struct perf_path *path, size_t kept,
                         bool is_innermost)
{
    for (; path->levels.count > kept; path->levels.count--) {
        const struct perf_level *level = vec_last(&path->levels);
        uint32_t count = path->sample_count - level->first_sample;
        if (level->found.code && path->is_time && (is_innermost || !level->recurs))
            jit_count_samples(&stacks->builder.timeline->jit, &level->found, count, is_innermost,
                              level->recurs);
    }
}

void perf_stacks_finish(struct perf_stacks *stacks)
{
    for (size_t i = 0; i < PERF_STACKS_PATHS; i++) {
        leave_levels(stacks, &stacks->paths[i], 0, false);
        vec_finish(&stacks->paths[i].levels);
    }
    vec_finish(&stacks->entries);
    unwinder_finish(&stacks->unwinder);
    unwind_jit_finish(&stacks->jit_tables);
    unwind_elf_finish(&stacks->debug_frame);
    unwind_elf_finish(&stacks->eh_frame);
    unwind_pe_finish(&stacks->pdata);
    stack_builder_finish(&stacks->builder);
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
        return is_cut || stacks->entries.count == (attr->sample_max_stack ? attr->sample_max_stack
                                                                          : PERF_MAX_STACK_DEPTH);
    input.space = perf_tasks_space(stacks->tasks, record->pid);
    input.time_ns = perf_jit_time(stacks->jit, input.time_ns);
    unwind(&stacks->unwinder, &input, &stacks->unwound);
    for (size_t i = 0; i < stacks->unwound.count; i++)
        vec_push(&stacks->entries,
                 (struct chain_entry){stacks->unwound.addresses[i], PERF_CONTEXT_USER});
    return !stacks->unwound.complete;
}

static uint64_t count_changes(const struct perf_stacks *stacks)
{
    return stacks->tasks->changes + stacks->builder.timeline->jit.changes;
}

static size_t count_shared_callers(const struct perf_stacks *stacks, const struct perf_path *path)
{
    size_t limit = MIN(path->levels.count, stacks->entries.count - 1), count = 0;

    for (const struct chain_entry *entry = vec_last(&stacks->entries); count < limit; entry--) {
        const struct perf_level *level = &path->levels.items[count];
        if (level->entry.address != entry->address || level->entry.context != entry->context ||
            level->until_ns <= stacks->jit->time_ns)
            break;
        count++;
    }
    return count;
}

static void enter_level(struct perf_stacks *stacks, struct perf_path *path,
                        struct chain_entry entry, struct code_place place)
{
    const struct perf_level *caller = path->levels.count ? vec_last(&path->levels) : NULL;
    struct perf_level level = {.entry = entry, .first_sample = path->sample_count};
    stack_frame_id frame = perf_jit_frame(stacks->jit, &place, &level.found);
    stack_id below = caller ? caller->stack : path->root;

    level.stack = frame ? profile_push(&stacks->builder.timeline->profile, below, frame)
                        : stack_builder_push(&stacks->builder, below, place);
    level.until_ns = MIN(level.found.until_ns, caller ? caller->until_ns : INT64_MAX);
    for (size_t i = path->levels.count; level.found.code && !level.recurs && i-- > 0;)
        level.recurs = path->levels.items[i].found.code == level.found.code;
    vec_push(&path->levels, level);
}

/* Stops short if it comes upon a perf map, which may name the outer levels too. */
static bool enter_levels(struct perf_stacks *stacks, struct perf_path *path)
{
    const struct address_space *space = perf_tasks_space(stacks->tasks, path->pid);

    for (size_t i = stacks->entries.count - path->levels.count; i-- > 0;) {
        struct code_place place = perf_chain_place(stacks->tasks, space, stacks->entries.items[i]);
        if (perf_jit_seek_map(stacks->jit, &place))
            return false;
        enter_level(stacks, path, stacks->entries.items[i], place);
    }
    return true;
}

stack_id perf_stacks_build(struct perf_stacks *stacks, stack_id root, enum perf_cpu_family family,
                           const struct perf_event_attr *attr, const struct perf_record *record,
                           bool is_time)
{
    struct perf_path *path = &stacks->paths[(uint32_t)record->tid % PERF_STACKS_PATHS];

    if (read_entries(stacks, family, attr, record))
        root = stack_builder_cut(stacks->builder.timeline, root);
    do {
        bool is_valid = path->pid == record->pid && path->root == root &&
                        path->is_time == is_time && path->changes == count_changes(stacks);
        perf_jit_begin_stack(stacks->jit, record);
        leave_levels(stacks, path, is_valid ? count_shared_callers(stacks, path) : 0, false);
        path->pid = record->pid;
        path->root = root;
        path->is_time = is_time;
        path->changes = count_changes(stacks);
    } while (!enter_levels(stacks, path));

    stack_id stack = vec_last(&path->levels)->stack;
    path->sample_count++;
    leave_levels(stacks, path, path->levels.count - 1, true);
    return stack;
}
