#include "formats/perf_chain.h"

/* Addresses of a guest or a hypervisor are in no space that the recording maps. */
struct code_place perf_chain_place(struct perf_tasks *tasks, const struct address_space *space,
                                   struct chain_entry entry)
{
    if (entry.context == PERF_CONTEXT_KERNEL)
        return perf_tasks_kernel_place(tasks, entry.address);
    return perf_tasks_user_place(tasks, entry.context == PERF_CONTEXT_USER ? space : NULL,
                                 entry.address);
}

static uint64_t context_of(const struct perf_record *record)
{
    if (perf_record_in_kernel(record))
        return PERF_CONTEXT_KERNEL;
    return (record->misc & PERF_RECORD_MISC_CPUMODE_MASK) <= PERF_RECORD_MISC_USER
               ? PERF_CONTEXT_USER
               : PERF_CONTEXT_GUEST;
}

bool perf_chain_read(chain_list *entries, const struct perf_record *record, bool with_user)
{
    struct cursor chain = record->sample.chain;
    uint64_t context = context_of(record);
    bool is_first = true, is_cut = false;
    size_t count = 0;

    entries->count = 0;
    vec_reserve(entries, chain.left / sizeof(uint64_t) + 1);
    while (chain.left && !is_cut) {
        uint64_t entry = cursor_u64(&chain);
        if (entry && entry < PERF_CONTEXT_MAX) {
            /* A return address can be in the next line, or the next function. */
            entries->items[count++] = (struct chain_entry){entry - !is_first, context};
            is_first = false;
        } else if (entry == PERF_CONTEXT_USER && !with_user) {
            break;
        } else if (entry) {
            is_cut = entry == PERF_CONTEXT_DEFERRED ||
                     (entry == PERF_CHAIN_CUT && context == PERF_CONTEXT_USER && !is_first);
            context = entry;
            is_first = true;
        }
    }
    if (!count && (with_user || context_of(record) != PERF_CONTEXT_USER))
        entries->items[count++] = (struct chain_entry){record->sample.ip, context_of(record)};
    entries->count = count;
    return is_cut;
}
