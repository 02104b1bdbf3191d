#include "import/perf/chain_reader.h"

#include "util/alloc.h"

static uint32_t count_shared(const chain_list *one, const chain_list *other)
{
    uint32_t count = 0;

    while (count < MIN(one->count, other->count) &&
           chain_entries_equal(*(vec_last(one) - count), *(vec_last(other) - count)))
        count++;
    return count;
}

struct call_chain chain_reader_read(struct chain_reader *reader, const struct perf_record *record)
{
    struct last_chain *last = &reader->trails[chain_trail_index(record)];
    chain_list entries = reader->spare;
    bool is_cut = perf_chain_read(&entries, record, true);
    uint32_t shared = count_shared(&entries, &last->entries);

    reader->spare = last->entries;
    last->entries = entries;
    return (struct call_chain){entries.items, (uint32_t)entries.count, is_cut, shared,
                               ++last->number};
}

void chain_reader_finish(struct chain_reader *reader)
{
    for (size_t i = 0; i < CHAIN_TRAIL_COUNT; i++)
        vec_finish(&reader->trails[i].entries);
    vec_finish(&reader->spare);
}
