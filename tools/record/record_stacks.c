#include "record/record_stacks.h"

void record_stacks_init(struct record_stacks *stacks, const struct events *events,
                        struct perf_tasks *tasks, struct perf_writer *writer,
                        struct notes_writer *notes, struct jit_rules *jit)
{
    *stacks = (struct record_stacks){
        .events = events, .tasks = tasks, .writer = writer, .notes = notes, .jit = jit};
    unwind_elf_init(&stacks->eh_frame, tasks->modules, UNWIND_EH_FRAME);
    unwind_elf_init(&stacks->debug_frame, tasks->modules, UNWIND_DEBUG_FRAME);
    unwind_pe_init(&stacks->pdata, tasks->modules);
    vec_push(&stacks->unwinder.sources, &stacks->pdata.source);
    vec_push(&stacks->unwinder.sources, &stacks->eh_frame.source);
    vec_push(&stacks->unwinder.sources, &jit->source);
    spool_init(&stacks->spool, writer->folder);
}

/* Builds the kernel's part of the chain, and then the unwound part if there is one. */
static bool build_chain(struct record_stacks *stacks, const struct perf_record *record,
                        const struct address_space *space)
{
    const struct unwound *unwound = &stacks->unwound;
    byte_buffer *chain = &stacks->chain;
    struct unwind_input input;

    chain->count = 0;
    bytes_put(chain, record->sample.chain.at, record->sample.chain.left);
    if (!perf_unwind_input(&input, stacks->events->family, record))
        return false;

    input.space = space;
    stacks->jit->missed_code = false;
    unwind(&stacks->unwinder, &input, &stacks->unwound);
    bytes_u64(chain, PERF_CONTEXT_USER);
    /* Readers take all but the first to be return addresses. */
    for (size_t i = 0; i < unwound->count; i++)
        bytes_u64(chain, unwound->addresses[i] + (i > 0));
    if (!unwound->complete)
        bytes_u64(chain, PERF_CHAIN_CUT);
    return true;
}

static void need_names(struct record_stacks *stacks, const struct perf_record *record,
                       const struct address_space *space)
{
    struct perf_record written = *record;

    written.sample.chain = bytes_cursor(&stacks->chain);
    perf_chain_read(&stacks->entries, &written, true);
    vec_foreach (entry, &stacks->entries)
        notes_need_name(stacks->notes, perf_chain_place(stacks->tasks, space, *entry));
}

/* In JIT code that is not described yet, a frame pointer can reach the thread's entry past frames
 * that a table would find. And a table may be that of code which has since been replaced. */
static bool may_unwind_better(const struct record_stacks *stacks, int32_t pid)
{
    const struct unwound *unwound = &stacks->unwound;

    if (unwound->complete)
        return stacks->jit->missed_code;
    return unwound->lacked_rules || (!unwound->past_copy && jit_rules_may_come(stacks->jit, pid));
}

void record_stacks_add(struct record_stacks *stacks, const struct perf_record *record,
                       struct cursor bytes)
{
    struct address_space *space = perf_tasks_space(stacks->tasks, record->pid);
    const struct unwound *unwound = &stacks->unwound;
    bool is_unwound = build_chain(stacks, record, space), is_cut = is_unwound && !unwound->complete;
    uint64_t offset = perf_writer_add_sample(stacks->writer, record, bytes_cursor(&stacks->chain));

    need_names(stacks, record, space);
    stacks->sample_count++;
    if (is_unwound && may_unwind_better(stacks, record->pid))
        spool_add(&stacks->spool, (struct spooled){offset, unwound->count, space, 0}, bytes);
    if (is_cut && unwound->past_copy &&
        record->sample.stack.left == stacks->events->samples.attr.sample_stack_user)
        stacks->too_deep_count++;
}

static void unwind_spool(struct record_stacks *stacks)
{
    byte_buffer bytes = {0};
    struct perf_record record;

    jit_rules_end(stacks->jit);
    vec_push(&stacks->unwinder.sources, &stacks->debug_frame.source);
    vec_foreach (sample, &stacks->spool.samples) {
        if (!spool_read(&stacks->spool, sample, &bytes) ||
            !perf_record_decode(&record, &stacks->events->samples.attr, bytes_cursor(&bytes)))
            break;
        build_chain(stacks, &record, sample->space);
        if (stacks->unwound.complete || stacks->unwound.count > sample->depth) {
            perf_writer_replace_sample(stacks->writer, sample->file_offset, &record,
                                       bytes_cursor(&stacks->chain));
            need_names(stacks, &record, sample->space);
        }
    }
    vec_finish(&bytes);
}

void record_stacks_finish(struct record_stacks *stacks)
{
    unwind_spool(stacks);
    spool_finish(&stacks->spool);
    vec_finish(&stacks->chain);
    vec_finish(&stacks->entries);
    unwinder_finish(&stacks->unwinder);
    unwind_elf_finish(&stacks->debug_frame);
    unwind_elf_finish(&stacks->eh_frame);
    unwind_pe_finish(&stacks->pdata);
}
