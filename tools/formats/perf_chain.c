#include "formats/perf_chain.h"

/* Addresses of a guest or a hypervisor are in no space that the recording maps. */
static struct code_place place_of(struct perf_tasks *tasks, const struct address_space *space,
                                  uint64_t context, uint64_t address)
{
    if (context == PERF_CONTEXT_KERNEL)
        return perf_tasks_kernel_place(tasks, address);
    return perf_tasks_user_place(tasks, context == PERF_CONTEXT_USER ? space : NULL, address);
}

static uint64_t context_of(const struct perf_record *record)
{
    if (perf_record_in_kernel(record))
        return PERF_CONTEXT_KERNEL;
    return (record->misc & PERF_RECORD_MISC_CPUMODE_MASK) <= PERF_RECORD_MISC_USER
               ? PERF_CONTEXT_USER
               : PERF_CONTEXT_GUEST;
}

bool perf_chain_resolve(place_list *places, struct perf_tasks *tasks,
                        const struct address_space *space, const struct perf_record *record,
                        bool with_user)
{
    uint64_t context = context_of(record);
    bool is_first = true, is_cut = false;

    for (struct cursor chain = record->sample.chain; chain.left && !is_cut;) {
        uint64_t entry = cursor_u64(&chain);
        if (entry == PERF_CONTEXT_USER && !with_user)
            break;
        is_cut = entry == PERF_CONTEXT_DEFERRED ||
                 (entry == PERF_CHAIN_CUT && context == PERF_CONTEXT_USER && !is_first);
        if (entry >= PERF_CONTEXT_MAX) {
            context = entry;
            is_first = true;
        } else if (entry) {
            /* A return address can be in the next line, or the next function. */
            vec_push(places, place_of(tasks, space, context, is_first ? entry : entry - 1));
            is_first = false;
        }
    }
    if (!places->count && (with_user || context_of(record) != PERF_CONTEXT_USER))
        vec_push(places, place_of(tasks, space, context_of(record), record->sample.ip));
    return is_cut;
}
