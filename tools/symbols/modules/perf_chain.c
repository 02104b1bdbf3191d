#include "symbols/modules/perf_chain.h"

/* Since Skylake. */
#define LBR_DEPTH 32

/* Addresses of a guest or a hypervisor are in no space that the recording maps. */
struct code_address perf_chain_address(struct perf_tasks *tasks, const struct address_space *space,
                                       struct chain_entry entry)
{
    if (entry.context == PERF_CONTEXT_KERNEL)
        return perf_tasks_kernel_address(tasks, entry.address);
    return perf_tasks_user_address(tasks, entry.context == PERF_CONTEXT_USER ? space : NULL,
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

/* The kernel's own walk of the user's stack follows frame pointers, which such code lacks, so only
 * its first address stays. Returns whether the hardware ran out of room. */
static bool take_lbr_callers(chain_list *entries, struct cursor calls)
{
    size_t count = calls.left / sizeof(struct perf_branch_entry), leaf = 0;
    struct perf_branch_entry call;

    while (leaf < entries->count && entries->items[leaf].context != PERF_CONTEXT_USER)
        leaf++;
    if (leaf == entries->count)
        return false;
    entries->count = leaf + 1;
    while (cursor_read(&calls, &call, sizeof(call))) {
        if (call.from && call.from <= INT64_MAX)
            vec_push(entries, (struct chain_entry){call.from, PERF_CONTEXT_USER});
    }
    return count >= LBR_DEPTH;
}

bool perf_chain_read(chain_list *entries, const struct perf_record *record, bool with_user)
{
    uint64_t context = context_of(record), entry;
    bool is_first = true, is_cut = false;

    entries->count = 0;
    for (struct cursor chain = record->sample.chain; cursor_read(&chain, &entry, sizeof(entry));) {
        if (entry && entry < PERF_CONTEXT_MAX) {
            /* A return address can be in the next line, or the next function. */
            vec_push(entries, (struct chain_entry){entry - !is_first, context});
            is_first = false;
        } else if (entry) {
            is_cut = entry == PERF_CONTEXT_DEFERRED ||
                     (entry == PERF_CHAIN_CUT && context == PERF_CONTEXT_USER && !is_first);
            if (is_cut || (entry == PERF_CONTEXT_USER && !with_user))
                break;
            context = entry;
            is_first = true;
        }
    }
    if (!entries->count && (with_user || context_of(record) != PERF_CONTEXT_USER))
        vec_push(entries, (struct chain_entry){record->sample.ip, context_of(record)});
    return record->sample.calls.left ? take_lbr_callers(entries, record->sample.calls) : is_cut;
}
