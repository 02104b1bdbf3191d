#include "import/perf/perf_stream.h"

#include <zstd.h>

#include "formats/perf_index.h"
#include "import/io/archive_reader.h"
#include "util/alloc.h"
#include "util/merge_sort.h"
#include "util/progress.h"

/* Bounds the memory that a compressed file without rounds can take. */
#define MAX_COPIED_BYTES (1ull << 30)
/* After damage, this many sound records in a row show where to go on. */
#define SOUND_RUN 4
#define LAST_KERNEL_TYPE 31
#define RELEASE_BYTES (4u << 20)
/* Copies of an idle stack shrink to almost nothing, but each record has a time of its own. */
#define MAX_PACKED_RATIO 10000
#define MAX_RECORDS_PER_PACKED_BYTE 4
#define ANY_RATIO_RECORDS 100000

struct queued {
    int64_t time_ns;
    const void *bytes;
    uint32_t event;
    uint16_t size;
    bool is_copy;
};

typedef VEC(struct perf_index_entry) part_list;

struct stream {
    const struct input_file *file;
    struct perf_header *header;
    struct perf_feed feed;
    struct perf_stream_end end;

    VEC(struct queued) queue;
    uint64_t copied_bytes;
    size_t offset, released; /* in the file: up to where it is read and let go */
    int64_t latest_ns, last_round_ns;

    part_list parts; /* to be read, in order */
    size_t next_part;
    uint64_t part_end;

    ZSTD_DStream *zstd;
    VEC(uint8_t) unpacked;
    uint64_t packed_size, unpacked_size, unpacked_records;
};

static inline bool is_earlier(const void *a, const void *b, const void *unused)
{
    (void)unused;
    return ((const struct queued *)a)->time_ns < ((const struct queued *)b)->time_ns;
}

static void deliver(struct stream *stream, const struct queued *queued)
{
    perf_feed_add(&stream->feed, &stream->header->events.items[queued->event], queued->bytes,
                  queued->size, queued->is_copy);
    stream->copied_bytes -= queued->is_copy ? queued->size : 0;
}

static void flush(struct stream *stream, int64_t until_ns)
{
    size_t kept = 0;

    vec_merge_sort(&stream->queue, is_earlier, NULL);
    vec_foreach (queued, &stream->queue) {
        if (queued->time_ns <= until_ns)
            deliver(stream, queued);
        else
            stream->queue.items[kept++] = *queued;
    }
    stream->queue.count = kept;
}

static void enqueue(struct stream *stream, const void *record, size_t size, bool must_copy)
{
    struct cursor bytes = cursor_over(record, size);
    const struct perf_event *event = perf_header_event(stream->header, bytes);
    struct perf_stamp stamp;

    if (!event) {
        stream->end.skipped++;
        return;
    }
    perf_record_stamp(&stamp, &event->attr, bytes.at, bytes.left);
    /* Where only samples have times, other records keep their place in the file. */
    if (!stamp.time_ns && !event->attr.sample_id_all)
        stamp.time_ns = stream->latest_ns;
    stream->latest_ns = MAX(stream->latest_ns, stamp.time_ns);

    struct queued queued = {
        .time_ns = stamp.time_ns,
        .bytes =
            must_copy ? memcpy(xreallocarray(NULL, bytes.left, 1), bytes.at, bytes.left) : bytes.at,
        .event = (uint32_t)(event - stream->header->events.items),
        .size = (uint16_t)bytes.left,
        .is_copy = must_copy,
    };
    vec_push(&stream->queue, queued);
    stream->copied_bytes += must_copy ? queued.size : 0;
    if (stream->copied_bytes > MAX_COPIED_BYTES)
        flush(stream, INT64_MAX);
}

static void release_delivered(struct stream *stream)
{
    size_t needed = stream->offset;

    vec_foreach (queued, &stream->queue) {
        if (!queued->is_copy)
            needed = MIN(needed,
                         (size_t)((const char *)queued->bytes - (const char *)stream->file->bytes));
    }
    needed -= MIN(needed, perf_feed_backlog(&stream->feed));
    if (needed < stream->released + RELEASE_BYTES)
        return;
    input_file_release(stream->file, stream->released, needed);
    stream->released = needed;
}

/* In a round perf reads each CPU's ring once, so after one, all that is older than the newest
 * record of the round before has been seen. */
static void finish_round(struct stream *stream)
{
    flush(stream, stream->last_round_ns);
    stream->last_round_ns = stream->latest_ns;
    release_delivered(stream);
}

/* Keeps the start of a record whose rest is in the next compressed one. */
static void take_unpacked(struct stream *stream)
{
    struct cursor cursor = cursor_over(stream->unpacked.items, stream->unpacked.count), record;
    struct perf_event_header head;

    while (perf_record_next(&cursor, &head, &record)) {
        stream->unpacked_size += record.left;
        stream->unpacked_records++;
        if (head.type < PERF_USER_FIRST)
            enqueue(stream, record.at, record.left, true);
        else if (head.type == PERF_USER_FINISHED_ROUND)
            finish_round(stream);
    }
    if (cursor.left >= sizeof(head) && head.size < sizeof(head))
        stream->end.problem = "damaged";
    memmove(stream->unpacked.items, cursor.at, cursor.left);
    stream->unpacked.count = cursor.left;
}

static bool is_too_tight(const struct stream *stream, uint64_t packed_size)
{
    return stream->unpacked_size > UNPACK_ANY_RATIO_SIZE + packed_size * MAX_PACKED_RATIO ||
           stream->unpacked_records > ANY_RATIO_RECORDS + packed_size * MAX_RECORDS_PER_PACKED_BYTE;
}

/* All the compressed records of a file are parts of one zstd stream. */
static void unpack(struct stream *stream, struct cursor packed)
{
    ZSTD_inBuffer in = {packed.at, packed.left, 0};
    ZSTD_outBuffer out = {0};

    if (!stream->zstd)
        stream->zstd = ZSTD_createDStream();
    while (!stream->end.problem && (in.pos < in.size || out.pos == out.size)) {
        vec_reserve(&stream->unpacked, ZSTD_DStreamOutSize());
        out = (ZSTD_outBuffer){stream->unpacked.items, stream->unpacked.capacity,
                               stream->unpacked.count};
        if (packed.failed || !stream->zstd ||
            ZSTD_isError(ZSTD_decompressStream(stream->zstd, &out, &in)))
            stream->end.problem = "damaged";
        stream->unpacked.count = out.pos;
        take_unpacked(stream);
        stream->end.is_too_tight = is_too_tight(stream, stream->packed_size + in.pos);
        if (stream->end.is_too_tight)
            stream->end.problem = UNPACK_TOO_TIGHT;
    }
    stream->packed_size += in.pos;
}

static void add_to_header(struct stream *stream, uint32_t type, struct cursor record,
                          struct cursor *rest)
{
    struct cursor fields = record, trailing = {0};

    cursor_take(&fields, sizeof(struct perf_event_header));
    if (type == PERF_USER_TRACING_DATA)
        trailing = cursor_split(rest, cursor_u32(&fields));
    else if (type == PERF_USER_AUXTRACE)
        trailing = cursor_split(rest, cursor_u64(&fields));
    if (trailing.failed)
        stream->end.problem = "cut off";
    perf_feed_drain(&stream->feed);
    perf_header_add_record(stream->header, record, trailing);
}

static void take_user_record(struct stream *stream, uint32_t type, struct cursor record,
                             struct cursor *rest)
{
    struct cursor fields = record;

    cursor_take(&fields, sizeof(struct perf_event_header));
    if (type == PERF_USER_FINISHED_ROUND)
        finish_round(stream);
    else if (type == PERF_USER_COMPRESSED)
        unpack(stream, fields);
    else if (type == PERF_USER_COMPRESSED2)
        unpack(stream, cursor_split(&fields, cursor_u64(&fields)));
    else
        add_to_header(stream, type, record, rest);
}

/* The time of the first of a run of sound records at `bytes`, or 0 if there is none. */
static int64_t sound_run_time(const struct stream *stream, struct cursor bytes)
{
    struct perf_event_header head;
    struct perf_record record;
    struct cursor one;
    int64_t first_ns = 0;

    for (int i = 0; i < SOUND_RUN && bytes.left; i++) {
        if (!perf_record_next(&bytes, &head, &one) || !head.type || head.size % sizeof(uint64_t))
            return 0;
        if (i && head.type == PERF_USER_FINISHED_ROUND)
            continue;

        const struct perf_event *event = perf_header_event(stream->header, one);
        if (head.type > LAST_KERNEL_TYPE || !event ||
            !perf_record_decode(&record, &event->attr, one) || !record.time_ns)
            return 0;
        first_ns = i ? first_ns : record.time_ns;
    }
    return first_ns;
}

/* What is compressed cannot be taken up again in the middle. */
static bool skip_damage(struct stream *stream, struct cursor *rest)
{
    struct perf_hole hole = {(size_t)(rest->at - (const uint8_t *)stream->file->bytes),
                             stream->latest_ns, 0};
    struct cursor later = *rest;

    while (!stream->zstd && !hole.after_ns && cursor_take(&later, sizeof(uint32_t)))
        hole.after_ns = sound_run_time(stream, later);
    if (!hole.after_ns)
        return false;

    /* The damage most likely began in the record before. */
    if (stream->queue.count &&
        (const uint8_t *)vec_last(&stream->queue)->bytes + vec_last(&stream->queue)->size ==
            rest->at)
        stream->queue.count--;
    vec_push(&stream->end.holes, hole);
    *rest = later;
    return true;
}

static int compare_parts(const void *a, const void *b)
{
    return COMPARE(((const struct perf_index_entry *)a)->offset,
                   ((const struct perf_index_entry *)b)->offset);
}

/* Leaves the list empty if there is no index to be had. */
static void choose_parts(struct stream *stream, const span_list *wanted)
{
    const struct perf_header *header = stream->header;
    struct cursor entries =
        perf_index_entries(cursor_over(stream->file->bytes, stream->file->size), header->records);
    struct perf_index_entry entry;
    byte_buffer built = {0};

    if (entries.failed &&
        perf_index_build(&built, stream->file, header->records, &header->events.items->attr))
        entries = perf_index_entries(bytes_cursor(&built), header->records);
    while (cursor_read(&entries, &entry, sizeof(entry))) {
        if (spans_touch(wanted, entry.begin_ns, entry.end_ns))
            vec_push(&stream->parts, entry);
    }
    vec_sort(&stream->parts, compare_parts);
    vec_finish(&built);
}

/* Steps over what no part holds. */
static void seek_part(struct stream *stream, struct cursor *rest)
{
    uint64_t offset = stream->header->records.left - rest->left;

    while (stream->parts.count && rest->left && offset >= stream->part_end) {
        if (stream->next_part == stream->parts.count) {
            cursor_take(rest, rest->left);
            return;
        }

        const struct perf_index_entry *part = &stream->parts.items[stream->next_part++];
        if (part->offset > offset) {
            cursor_take(rest, part->offset - offset);
            offset = part->offset;
        }
        stream->part_end = part->offset + part->size;
    }
}

struct perf_stream_end perf_stream_read(const struct input_file *file, struct perf_header *header,
                                        const span_list *wanted, perf_record_handler *handle,
                                        void *user)
{
    struct stream stream = {.file = file, .header = header};
    struct cursor rest = header->records, record;
    struct perf_event_header head;

    if (wanted && header->events.count == 1 && header->events.items->attr.use_clockid &&
        header->events.items->attr.clockid == CLOCK_MONOTONIC)
        choose_parts(&stream, wanted);
    perf_feed_init(&stream.feed, handle, user);
    for (seek_part(&stream, &rest); !stream.end.problem && (stream.end.left = rest.left);
         seek_part(&stream, &rest)) {
        struct cursor after = cursor_over(rest.at, rest.left);
        if (!perf_record_next(&after, &head, &record) || !head.type || head.type > UINT8_MAX) {
            bool is_cut = rest.left < sizeof(head) || head.size > rest.left;
            if (!skip_damage(&stream, &rest))
                stream.end.problem = is_cut ? "cut off" : "damaged";
            continue;
        }
        cursor_take(&rest, head.size);
        if (head.type < PERF_USER_FIRST)
            enqueue(&stream, record.at, record.left, false);
        else
            take_user_record(&stream, head.type, record, &rest);
        stream.offset = (size_t)(rest.at - (const uint8_t *)file->bytes);
        progress_set(stream.offset);
    }
    if (!stream.end.problem && stream.unpacked.count)
        stream.end.problem = "cut off";
    flush(&stream, INT64_MAX);

    perf_feed_finish(&stream.feed);
    stream.end.skipped += stream.feed.skipped;
    ZSTD_freeDStream(stream.zstd);
    vec_finish(&stream.unpacked);
    vec_finish(&stream.queue);
    vec_finish(&stream.parts);
    return stream.end;
}
