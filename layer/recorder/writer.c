#include "recorder/writer.h"

#include <string.h>

#include "recorder/clock.h"

#define CALIBRATION_LIFE_NS NS_PER_S

/* What each chunk of events starts with, so that it decodes without the others. */
struct preamble {
    _Alignas(8) uint8_t
        bytes[sizeof(struct sb_record) * (4 + WRITER_MAX_CALIBRATIONS) + sizeof(struct sb_clocks) +
              3 * sizeof(struct sb_gap) + WRITER_MAX_CALIBRATIONS * sizeof(struct sb_calibration)];
    size_t size;
};

bool writer_init(struct writer *writer, const struct settings *settings, uint32_t state_ring_size)
{
    *writer = (struct writer){.header_is_blank = true};
    writer->state.checked_ns = writer->events.checked_ns = now_ns();
    capture_file_init(&writer->file, settings->folder, settings->home);

    if (!ring_init(&writer->state.ring, state_ring_size))
        return false;
    if (!ring_init(&writer->events.ring, settings->ring_size)) {
        ring_finish(&writer->state.ring);
        return false;
    }
    return true;
}

void writer_reset_in_child(struct writer *writer)
{
    capture_file_finish(&writer->file);
    writer->state.ring = writer->events.ring = (struct ring){0};
}

static void add_record(struct preamble *preamble, uint16_t type, const void *body, uint16_t size)
{
    struct sb_record record = {(uint32_t)sizeof(record) + size, type, size};

    memcpy(preamble->bytes + preamble->size, &record, sizeof(record));
    memcpy(preamble->bytes + preamble->size + sizeof(record), body, size);
    preamble->size += record.size;
}

/* The tightest of a few tries, since the thread can be preempted between two clocks. */
static struct sb_clocks read_clocks(void)
{
    struct sb_clocks best = {0};
    int64_t best_spread_ns = INT64_MAX;

    for (int attempt = 0; attempt < 3 && best_spread_ns > 1000; attempt++) {
        struct sb_clocks clocks;
        int64_t before_ns = now_ns();
        clocks.monotonic_raw_ns = clock_read_ns(CLOCK_MONOTONIC_RAW);
        clocks.boottime_ns = clock_read_ns(CLOCK_BOOTTIME);
        clocks.realtime_ns = clock_read_ns(CLOCK_REALTIME);
        int64_t spread_ns = now_ns() - before_ns;

        clocks.monotonic_ns = before_ns + spread_ns / 2;
        if (spread_ns < best_spread_ns) {
            best = clocks;
            best_spread_ns = spread_ns;
        }
    }
    return best;
}

static void build_preamble(const struct writer *writer, struct preamble *preamble)
{
    const struct sb_gap *gaps[] = {&writer->state.overflow, &writer->events.overflow,
                                   &writer->unwritten};
    struct sb_clocks clocks = read_clocks();

    preamble->size = 0;
    add_record(preamble, SB_CLOCKS, &clocks, sizeof(clocks));
    for (size_t i = 0; i < 3; i++) {
        if (gaps[i]->count)
            add_record(preamble, SB_GAP, gaps[i], sizeof(*gaps[i]));
    }
    for (size_t i = 0; i < WRITER_MAX_CALIBRATIONS; i++) {
        const struct sb_calibration *pair = &writer->calibrations[i];
        if (pair->device && clocks.monotonic_ns - pair->after_ns < CALIBRATION_LIFE_NS)
            add_record(preamble, SB_CALIBRATION, pair, sizeof(*pair));
    }
}

static void remember_calibrations(struct writer *writer, struct ring_span span)
{
    for (uint32_t at = 0; at < span.size;) {
        const struct sb_record *record = (const struct sb_record *)(span.bytes + at);
        if (record->type == SB_CALIBRATION) {
            const struct sb_calibration *pair = (const struct sb_calibration *)(record + 1);
            writer->calibrations[pair->device % WRITER_MAX_CALIBRATIONS] = *pair;
        }
        at += record->size;
    }
}

static bool write_chunk(struct writer *writer, struct writer_stream *stream, void *preamble,
                        size_t preamble_size, struct ring_span span)
{
    struct sb_chunk chunk = {
        .magic = SB_CHUNK_MAGIC,
        .header_size = sizeof(chunk),
        .stream = stream == &writer->state ? SB_STATE : SB_EVENTS,
        .records_size = (uint32_t)preamble_size + span.size,
        .sequence = stream->sequence,
        .written_ns = now_ns(),
    };
    struct iovec parts[] = {
        {&chunk, sizeof(chunk)},
        {preamble, preamble_size},
        {span.bytes, span.size},
    };

    if (!capture_file_append(&writer->file, parts, 3))
        return false;
    stream->sequence++;
    return true;
}

static void widen_gap(struct sb_gap *gap, struct sb_gap more)
{
    if (gap->count) {
        more.begin_ns = gap->begin_ns;
        more.count += gap->count;
    }
    *gap = more;
}

/* Returns when the stream was checked before. */
static int64_t check_overflow(struct writer_stream *stream, enum sb_stream kind)
{
    int64_t since_ns = stream->checked_ns, before_ns = now_ns();
    struct sb_gap gap = {
        .begin_ns = since_ns, .stream = (uint16_t)kind, .reason = SB_GAP_RING_FULL};

    gap.count = atomic_exchange(&stream->ring.dropped, 0);
    gap.end_ns = now_ns();
    stream->checked_ns = before_ns;
    if (gap.count)
        widen_gap(&stream->overflow, gap);
    return since_ns;
}

/* State that cannot be written stays in its ring, since all later events depend on it. */
static bool flush_state(struct writer *writer)
{
    /* Twice, for the two sides of the ring's end. */
    for (int side = 0; side < 2; side++) {
        struct ring_span span = ring_peek(&writer->state.ring);
        if (span.size && !write_chunk(writer, &writer->state, NULL, 0, span))
            return false;
        ring_consume(&writer->state.ring, span);
    }
    return true;
}

static void flush_events(struct writer *writer, int64_t since_ns)
{
    /* Peeking first puts every object in the file before the events that mention it. */
    struct ring_span span = ring_peek(&writer->events.ring);
    bool written = flush_state(writer);
    struct preamble preamble;

    if (!span.size && !writer->state.overflow.count && !writer->events.overflow.count)
        return;

    build_preamble(writer, &preamble);
    if (written && write_chunk(writer, &writer->events, preamble.bytes, preamble.size, span)) {
        writer->state.overflow.count = writer->events.overflow.count = writer->unwritten.count = 0;
    } else {
        widen_gap(&writer->unwritten,
                  (struct sb_gap){since_ns, now_ns(), span.count, SB_EVENTS, SB_GAP_WRITE_FAILED,
                                  writer->file.last_errno});
    }
    remember_calibrations(writer, span);
    ring_consume(&writer->events.ring, span);
}

static void update_header(struct writer *writer, bool closed)
{
    struct sb_header status = {.closed = closed};
    bool blank = !closed && !writer->unwritten.count;

    if (writer->unwritten.count) {
        status.unwritten_until_ns = writer->unwritten.end_ns;
        status.unwritten_events = writer->unwritten.count + writer->events.overflow.count;
        status.write_errno = writer->unwritten.write_errno;
    }
    if (!blank || !writer->header_is_blank)
        capture_file_update_header(&writer->file, status);
    writer->header_is_blank = blank;
}

void writer_flush(struct writer *writer, bool last)
{
    check_overflow(&writer->state, SB_STATE);
    int64_t since_ns = check_overflow(&writer->events, SB_EVENTS);
    uint64_t head = atomic_load(&writer->events.ring.head);

    flush_events(writer, since_ns);
    if (atomic_load(&writer->events.ring.tail) < head)
        flush_events(writer, since_ns);
    update_header(writer, last);
}
