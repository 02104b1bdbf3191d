#include "record/perf/record_stacks.h"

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
    perf_chain_read(&stacks->entries, record, true);
    vec_foreach (entry, &stacks->entries) {
        struct code_address address = perf_chain_address(stacks->tasks, space, *entry);
        if (entry == stacks->entries.items && entry->context == PERF_CONTEXT_USER)
            notes_need_leaf(stacks->notes, address);
        else
            notes_need_name(stacks->notes, address);
    }
}

/* In JIT code that is not described yet, a frame pointer can reach the thread's entry past frames
 * that a table would find. And a table may be that of code which has since been replaced. */
static bool may_unwind_better(const struct record_stacks *stacks, int32_t pid)
{
    const struct unwound *unwound = &stacks->unwound;

    if (unwound->complete)
        return stacks->jit->missed_code;
    return unwound->lacked_elf_rules ||
           (unwound->lacked_rules && jit_rules_have_source(stacks->jit)) ||
           (!unwound->past_copy && jit_rules_may_come(stacks->jit, pid));
}

struct cursor record_stacks_unwind(struct record_stacks *stacks, const struct perf_record *record,
                                   struct cursor bytes, struct unwound_sample *sample)
{
    const struct unwound *unwound = &stacks->unwound;

    *sample = (struct unwound_sample){.space = perf_tasks_space(stacks->tasks, record->pid)};
    if (build_chain(stacks, record, sample->space)) {
        sample->depth = unwound->count;
        sample->is_too_deep = !unwound->complete && unwound->past_copy &&
                              record->sample.stack.left == stacks->events->attr.sample_stack_user;
        if (may_unwind_better(stacks, record->pid))
            sample->original = bytes;
    }
    return perf_writer_encode_sample(stacks->writer, record, bytes_cursor(&stacks->chain));
}

void record_stacks_write(struct record_stacks *stacks, struct cursor record,
                         const struct unwound_sample *sample)
{
    struct spooled spooled = {stacks->writer->offset, sample->depth, sample->space, 0};
    struct perf_record written;

    perf_writer_add_sample(stacks->writer, record);
    perf_record_decode(&written, &stacks->writer->attr, record);
    need_names(stacks, &written, sample->space);
    if (sample->original.left)
        spool_add(&stacks->spool, spooled, sample->original);
    stacks->too_deep_count += sample->is_too_deep;
}

static void unwind_spool(struct record_stacks *stacks)
{
    byte_buffer bytes = {0};
    struct perf_record record;

    jit_rules_end(stacks->jit);
    vec_push(&stacks->unwinder.sources, &stacks->debug_frame.source);
    vec_foreach (sample, &stacks->spool.samples) {
        if (!spool_read(&stacks->spool, sample, &bytes) ||
            !perf_record_decode(&record, &stacks->events->attr, bytes_cursor(&bytes)))
            break;
        build_chain(stacks, &record, sample->space);
        if (stacks->unwound.complete || stacks->unwound.count > sample->depth) {
            record.sample.chain = bytes_cursor(&stacks->chain);
            perf_writer_replace_sample(stacks->writer, sample->file_offset, &record,
                                       record.sample.chain);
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
