#include "formats/perf_index.h"

#include "util/alloc.h"
#include "util/map.h"
#include "util/progress.h"
#include "util/time.h"

#define BLOCK_BYTES (256u << 10)
/* A block is read for any time within this of its records, so both switches of a shorter state are
 * always read. Those of a longer state have entries of their own. */
#define LONG_STATE_NS (50 * (int64_t)NS_PER_MS)
#define RELEASE_BYTES (16u << 20)
#define CHECKED_BYTES 4096

struct indexed_record {
    uint64_t offset, size;
    int64_t time_ns;
};

struct indexer {
    byte_buffer *index;
    struct perf_index_entry block;
    struct map thread_numbers;
    VEC(struct indexed_record) last_switches; /* by a thread's number, less one */
    VEC(struct indexed_record) last_on_cpus;  /* two for each, the later second */
    struct map sample_counts;                 /* by tid */
    struct indexed_record latest;
};

static void add_entry(struct indexer *indexer, struct indexed_record record, int64_t begin_ns,
                      int64_t end_ns)
{
    struct perf_index_entry entry = {record.offset, record.size, begin_ns, end_ns};

    if (entry.size)
        bytes_put(indexer->index, &entry, sizeof(entry));
}

static void add_for_all_times(struct indexer *indexer, struct indexed_record record)
{
    add_entry(indexer, record, 0, INT64_MAX);
}

static void end_block(struct indexer *indexer, uint64_t offset)
{
    struct perf_index_entry *block = &indexer->block;

    add_entry(indexer, (struct indexed_record){block->offset, offset - block->offset, 0},
              block->begin_ns - LONG_STATE_NS, block->end_ns + LONG_STATE_NS);
    *block = (struct perf_index_entry){.offset = offset, .begin_ns = MAX_TIME_NS};
}

/* Returns false if it is earlier than the thread's last. */
static bool add_switch(struct indexer *indexer, struct indexed_record record, int32_t tid)
{
    uint32_t number = map_get(&indexer->thread_numbers, (uint32_t)tid, 0);

    if (!number) {
        vec_push(&indexer->last_switches, record);
        map_put(&indexer->thread_numbers, (uint32_t)tid, 0, (uint32_t)indexer->last_switches.count);
        add_for_all_times(indexer, record);
        return true;
    }

    struct indexed_record *last = &indexer->last_switches.items[number - 1];
    if (record.time_ns < last->time_ns)
        return false;
    if (record.time_ns - last->time_ns >= LONG_STATE_NS) {
        add_entry(indexer, *last, last->time_ns, record.time_ns);
        add_entry(indexer, record, last->time_ns, record.time_ns);
    }
    *last = record;
    return true;
}

/* A thread's first, second, fourth and so on tell what kind of thread it is. */
static bool is_telling_sample(struct indexer *indexer, int32_t tid)
{
    uint32_t before = map_get(&indexer->sample_counts, (uint32_t)tid, 0);

    map_put(&indexer->sample_counts, (uint32_t)tid, 0, before + 1);
    return !(before & (before + 1));
}

/* The two records before a report of a loss tell when that began. */
static void add_to_cpu(struct indexer *indexer, struct indexed_record record, uint32_t cpu,
                       bool is_loss)
{
    size_t first = 2 * (size_t)MIN(cpu, UINT16_MAX);

    while (!indexer->last_on_cpus.items || indexer->last_on_cpus.count < first + 2)
        vec_push(&indexer->last_on_cpus, (struct indexed_record){0});

    struct indexed_record *last = &indexer->last_on_cpus.items[first];
    if (is_loss) {
        add_for_all_times(indexer, last[0]);
        add_for_all_times(indexer, last[1]);
    }
    last[0] = last[1];
    last[1] = record;
}

static bool add_record(struct indexer *indexer, uint32_t type, struct indexed_record record,
                       const struct perf_stamp *stamp)
{
    indexer->block.begin_ns = MIN(indexer->block.begin_ns, record.time_ns);
    indexer->block.end_ns = MAX(indexer->block.end_ns, record.time_ns);
    if (record.time_ns >= indexer->latest.time_ns)
        indexer->latest = record;
    add_to_cpu(indexer, record, stamp->cpu,
               type == PERF_RECORD_LOST || type == PERF_RECORD_LOST_SAMPLES ||
                   type == PERF_RECORD_THROTTLE);
    if (type == PERF_RECORD_SWITCH)
        return add_switch(indexer, record, stamp->tid);
    if (type != PERF_RECORD_SAMPLE || is_telling_sample(indexer, stamp->tid))
        add_for_all_times(indexer, record);
    return type && type < PERF_USER_FIRST && type != PERF_RECORD_SWITCH_CPU_WIDE;
}

static uint64_t add_to_checksum(uint64_t sum, struct cursor bytes)
{
    while (bytes.left >= sizeof(uint64_t)) {
        sum = (sum ^ cursor_u64(&bytes)) * UINT64_C(0x9e3779b97f4a7c15);
        sum ^= sum >> 32;
    }
    return sum;
}

static struct perf_index_footer footer_for(struct cursor entries, struct cursor records)
{
    size_t checked = MIN(records.left, CHECKED_BYTES);
    uint64_t sum = add_to_checksum(1, entries);

    sum = add_to_checksum(sum, cursor_over(records.at, checked));
    sum = add_to_checksum(sum, cursor_over(records.at + records.left - checked, checked));

    struct perf_index_footer footer = {
        records.left, entries.left / sizeof(struct perf_index_entry), sum, {0}};
    memcpy(footer.magic, PERF_INDEX_MAGIC, sizeof(footer.magic));
    return footer;
}

static bool add_records(struct indexer *indexer, const struct input_file *file,
                        struct cursor records, const struct perf_event_attr *attr)
{
    size_t start = (size_t)(records.at - (const uint8_t *)file->bytes), released = 0;
    struct perf_event_header head;
    struct perf_stamp stamp;
    struct cursor bytes;

    for (size_t offset = 0; perf_record_next(&records, &head, &bytes); offset += head.size) {
        if (offset - indexer->block.offset >= BLOCK_BYTES) {
            end_block(indexer, offset);
            progress_set(offset);
        }
        if (offset - released >= RELEASE_BYTES) {
            input_file_release(file, start + released, start + offset);
            released = offset;
        }
        if (head.type == PERF_USER_FINISHED_ROUND)
            continue;
        perf_record_stamp(&stamp, attr, bytes.at, bytes.left);
        if (!add_record(indexer, head.type,
                        (struct indexed_record){offset, head.size, stamp.time_ns}, &stamp))
            return false;
    }
    return !records.left;
}

bool perf_index_build(byte_buffer *index, const struct input_file *file, struct cursor records,
                      const struct perf_event_attr *attr)
{
    struct indexer indexer = {.index = index, .block.begin_ns = MAX_TIME_NS};
    bool ok = records.left && attr->sample_id_all && attr->sample_type & PERF_SAMPLE_TIME &&
              add_records(&indexer, file, records, attr);

    if (ok) {
        end_block(&indexer, records.left);
        vec_foreach (last, &indexer.last_switches)
            add_entry(&indexer, *last, last->time_ns, INT64_MAX);
        /* The recording ends with it. */
        add_for_all_times(&indexer, indexer.latest);

        struct perf_index_footer footer = footer_for(bytes_cursor(index), records);
        bytes_put(index, &footer, sizeof(footer));
    } else {
        vec_finish(index);
    }
    map_finish(&indexer.thread_numbers);
    map_finish(&indexer.sample_counts);
    vec_finish(&indexer.last_switches);
    vec_finish(&indexer.last_on_cpus);
    return ok;
}

struct cursor perf_index_entries(struct cursor bytes, struct cursor records)
{
    const struct cursor none = {.failed = true};
    struct perf_index_footer footer;
    struct cursor entries = cursor_split(&bytes, bytes.left - sizeof(footer));

    if (!records.left || !cursor_read(&bytes, &footer, sizeof(footer)) ||
        footer.records_size != records.left ||
        footer.entry_count > entries.left / sizeof(struct perf_index_entry))
        return none;
    cursor_take(&entries, entries.left - footer.entry_count * sizeof(struct perf_index_entry));

    struct perf_index_footer expected = footer_for(entries, records);
    return memcmp(&footer, &expected, sizeof(footer)) ? none : entries;
}
