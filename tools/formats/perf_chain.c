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
    size_t count = chain.left / sizeof(uint64_t);
    const uint8_t *words = cursor_take(&chain, count * sizeof(uint64_t));
    uint64_t context = context_of(record);
    bool is_first = true, is_cut = false;

    entries->count = 0;
    vec_reserve(entries, count + 1);

    struct chain_entry *out = entries->items;
    for (size_t i = 0; words && i < count; i++) {
        uint64_t entry;

        memcpy(&entry, words + i * sizeof(entry), sizeof(entry));
        if (__builtin_expect(entry && entry < PERF_CONTEXT_MAX, true)) {
            /* A return address can be in the next line, or the next function. */
            *out++ = (struct chain_entry){entry - !is_first, context};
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
    if (out == entries->items && (with_user || context_of(record) != PERF_CONTEXT_USER))
        *out++ = (struct chain_entry){record->sample.ip, context_of(record)};
    entries->count = (size_t)(out - entries->items);
    return is_cut;
}
