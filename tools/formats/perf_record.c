#include "formats/perf_record.h"

#include "util/alloc.h"
#include "util/time.h"

#define TRAILER_FIELDS                                                                             \
    (PERF_SAMPLE_TID | PERF_SAMPLE_TIME | PERF_SAMPLE_ID | PERF_SAMPLE_STREAM_ID |                 \
     PERF_SAMPLE_CPU | PERF_SAMPLE_IDENTIFIER)

/* The size of those of `fields`, each a u64, that `present` has. They are few, and baseline x86-64
 * has no instruction that counts bits. */
static inline uint64_t size_of(uint64_t present, uint64_t fields)
{
    uint64_t size = 0;

    for (uint64_t left = present & fields; left; left &= left - 1)
        size += 8;
    return size;
}

static struct cursor split_array(struct cursor *cursor, uint64_t count, uint64_t item_size)
{
    return cursor_split(cursor, MIN(count, UINT32_MAX) * item_size);
}

static inline int64_t read_time(struct cursor *cursor)
{
    uint64_t time_ns = cursor_u64(cursor);

    return time_ns <= MAX_TIME_NS ? (int64_t)time_ns : 0;
}

static inline void read_thread(struct cursor *cursor, int32_t *pid, int32_t *tid)
{
    *pid = (int32_t)cursor_u32(cursor);
    *tid = (int32_t)cursor_u32(cursor);
}

/* From TID to CPU, samples and the trailers of other records have their fields in one order. */
static inline void read_sample_id(struct perf_stamp *stamp, uint64_t type, struct cursor *cursor)
{
    if (type & PERF_SAMPLE_TID)
        read_thread(cursor, &stamp->pid, &stamp->tid);
    if (type & PERF_SAMPLE_TIME)
        stamp->time_ns = read_time(cursor);
    cursor_take(cursor, size_of(type, PERF_SAMPLE_ADDR | PERF_SAMPLE_ID | PERF_SAMPLE_STREAM_ID));
    if (type & PERF_SAMPLE_CPU)
        stamp->cpu = (uint32_t)cursor_u64(cursor);
}

void perf_record_stamp(struct perf_stamp *stamp, const struct perf_event_attr *attr,
                       const void *bytes, size_t size)
{
    struct cursor cursor = cursor_over(bytes, size);
    struct perf_event_header header;
    uint64_t type = attr->sample_type;

    cursor_read(&cursor, &header, sizeof(header));
    *stamp = (struct perf_stamp){.pid = -1, .tid = -1, .cpu = PERF_NO_CPU};
    if (header.type == PERF_RECORD_SAMPLE) {
        cursor_take(&cursor, size_of(type, PERF_SAMPLE_IDENTIFIER | PERF_SAMPLE_IP));
    } else {
        type &= attr->sample_id_all ? TRAILER_FIELDS : 0;
        cursor_take(&cursor, cursor.left - size_of(type, TRAILER_FIELDS));
    }
    read_sample_id(stamp, type, &cursor);
}

static void skip_counts(uint64_t format, struct cursor *cursor)
{
    uint64_t count = format & PERF_FORMAT_GROUP ? cursor_u64(cursor) : 1;

    cursor_take(cursor,
                size_of(format, PERF_FORMAT_TOTAL_TIME_ENABLED | PERF_FORMAT_TOTAL_TIME_RUNNING));
    split_array(cursor, count, 8 + size_of(format, PERF_FORMAT_ID | PERF_FORMAT_LOST));
}

/* Without CALL_STACK they are the last jumps of any kind, as of `perf record -b`. */
static void read_branches(struct perf_sample *sample, uint64_t type, struct cursor *cursor)
{
    uint64_t count = cursor_u64(cursor);

    cursor_take(cursor, size_of(type, PERF_SAMPLE_BRANCH_HW_INDEX));

    struct cursor branches = split_array(cursor, count, sizeof(struct perf_branch_entry));
    split_array(cursor, count, size_of(type, PERF_BRANCH_COUNTERS));
    if (type & PERF_SAMPLE_BRANCH_CALL_STACK)
        sample->calls = branches;
}

static void read_user_state(struct perf_sample *sample, const struct perf_event_attr *attr,
                            struct cursor *cursor)
{
    if (attr->sample_type & PERF_SAMPLE_REGS_USER)
        sample->register_abi = cursor_u64(cursor);
    if (sample->register_abi) {
        sample->register_mask = attr->sample_regs_user;
        sample->registers = cursor_split(cursor, size_of(sample->register_mask, UINT64_MAX));
    }
    if (attr->sample_type & PERF_SAMPLE_STACK_USER) {
        struct cursor room = cursor_split(cursor, cursor_u64(cursor));
        if (room.left)
            sample->stack = cursor_split(&room, cursor_u64(cursor));
    }
}

static void read_sample(struct perf_record *record, const struct perf_event_attr *attr,
                        struct cursor *cursor)
{
    struct perf_sample *sample = &record->sample;
    uint64_t type = attr->sample_type;

    cursor_take(cursor, size_of(type, PERF_SAMPLE_IDENTIFIER));
    if (type & PERF_SAMPLE_IP)
        sample->ip = cursor_u64(cursor);
    cursor_take(cursor,
                size_of(type, (TRAILER_FIELDS & ~PERF_SAMPLE_IDENTIFIER) | PERF_SAMPLE_ADDR));
    if (type & PERF_SAMPLE_PERIOD)
        sample->period = cursor_u64(cursor);
    if (type & PERF_SAMPLE_READ)
        skip_counts(attr->read_format, cursor);
    if (type & PERF_SAMPLE_CALLCHAIN)
        sample->chain = split_array(cursor, cursor_u64(cursor), 8);
    if (type & PERF_SAMPLE_RAW)
        sample->raw = cursor_split(cursor, cursor_u32(cursor));
    if (type & PERF_SAMPLE_BRANCH_STACK)
        read_branches(sample, attr->branch_sample_type, cursor);
    read_user_state(sample, attr, cursor);
}

static void read_mapping(struct perf_record *record, struct cursor *cursor)
{
    struct perf_mapping *mapping = &record->mapping;

    read_thread(cursor, &record->pid, &record->tid);
    mapping->start = cursor_u64(cursor);
    mapping->size = cursor_u64(cursor);
    mapping->offset = cursor_u64(cursor);
    if (record->type == PERF_RECORD_MMAP2) {
        if (record->misc & PERF_RECORD_MISC_MMAP_BUILD_ID) {
            uint8_t size = (uint8_t)cursor_u32(cursor);
            mapping->key.build_id = build_id_from(cursor_take(cursor, BUILD_ID_MAX_SIZE), size);
        } else {
            cursor_take(cursor, 8); /* the device, which btrfs and overlayfs report in two ways */
            mapping->key.inode = cursor_u64(cursor);
            mapping->key.generation = cursor_u64(cursor);
        }
        cursor_take(cursor, 8); /* protection and flags */
    }
    mapping->key.path = cursor_string(cursor);
}

static void read_fields(struct perf_record *record, struct cursor *cursor)
{
    switch (record->type) {
    case PERF_RECORD_MMAP:
    case PERF_RECORD_MMAP2:
        read_mapping(record, cursor);
        break;
    case PERF_RECORD_COMM:
        read_thread(cursor, &record->pid, &record->tid);
        record->name = cursor_string(cursor);
        break;
    case PERF_RECORD_FORK:
    case PERF_RECORD_EXIT:
        read_thread(cursor, &record->pid, &record->parent.pid);
        read_thread(cursor, &record->tid, &record->parent.tid);
        break;
    case PERF_RECORD_LOST:
        cursor_u64(cursor); /* the event's id */
        record->lost = cursor_u64(cursor);
        break;
    case PERF_RECORD_LOST_SAMPLES:
        record->lost = cursor_u64(cursor);
        break;
    default:
        break;
    }
}

bool perf_record_read(struct perf_record *record, const struct perf_event_attr *attr,
                      const void *bytes, size_t size)
{
    static const struct perf_record blank;
    struct perf_event_header header;
    struct perf_stamp stamp;
    struct cursor fields = cursor_over(bytes, size);

    perf_record_stamp(&stamp, attr, bytes, size);
    cursor_read(&fields, &header, sizeof(header));
    *record = blank;
    record->type = header.type;
    record->misc = header.misc;
    record->pid = stamp.pid;
    record->tid = stamp.tid;
    record->time_ns = stamp.time_ns;
    record->cpu = stamp.cpu;
    if (header.type == PERF_RECORD_SAMPLE)
        read_sample(record, attr, &fields);
    else
        read_fields(record, &fields);
    return !fields.failed;
}

uint64_t perf_record_event_id(const struct perf_event_attr *attr, struct cursor bytes)
{
    uint64_t type = attr->sample_type;
    bool fixed = type & PERF_SAMPLE_IDENTIFIER;
    struct perf_event_header header;

    cursor_read(&bytes, &header, sizeof(header));
    if (!fixed && !(type & PERF_SAMPLE_ID))
        return 0;
    if (header.type == PERF_RECORD_SAMPLE) {
        uint64_t before = PERF_SAMPLE_IP | PERF_SAMPLE_TID | PERF_SAMPLE_TIME | PERF_SAMPLE_ADDR;
        cursor_take(&bytes, fixed ? 0 : size_of(type, before));
    } else if (attr->sample_id_all) {
        uint64_t after = fixed ? 0 : size_of(type, PERF_SAMPLE_STREAM_ID | PERF_SAMPLE_CPU);
        cursor_take(&bytes, bytes.left - after - 8);
    } else {
        return 0;
    }
    return cursor_u64(&bytes);
}
