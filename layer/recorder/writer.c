#include "recorder/writer.h"

#include <errno.h>
#include <string.h>
#include <sys/param.h>

#include "common/clock.h"
#include "common/notice.h"

#define BACKLOG_RINGS 4

bool writer_init(struct writer *writer, const struct settings *settings, uint32_t state_ring_size)
{
    memset(writer, 0, sizeof(*writer));
    writer->backlog.capacity = BACKLOG_RINGS * settings->ring_size;
    writer->frames.hitch_ns = settings->hitch_ns;
    writer->state.checked_ns = writer->events.checked_ns = now_ns();
    capture_file_init(&writer->file, settings->folder);
    gate_init(&writer->gate, &settings->rules);

    if (!ring_init(&writer->state.ring, state_ring_size, true))
        return false;
    if (!ring_init(&writer->events.ring, settings->ring_size, true)) {
        ring_finish(&writer->state.ring);
        return false;
    }
    return true;
}

void writer_reset_in_child(struct writer *writer)
{
    capture_file_finish(&writer->file);
    gate_finish(&writer->gate);
    writer->state.ring = writer->events.ring = writer->backlog.ring = (struct ring){0};
}

static bool write_chunk(struct writer *writer, enum sb_stream kind, int64_t time_ns,
                        const struct preamble *gaps, struct iovec head, struct iovec records)
{
    struct writer_stream *stream = kind == SB_STATE ? &writer->state : &writer->events;
    struct sb_chunk chunk = {
        .magic = SB_CHUNK_MAGIC,
        .header_size = sizeof(chunk),
        .stream = (uint16_t)kind,
        .records_size = (uint32_t)(head.iov_len + gaps->size + records.iov_len),
        .sequence = stream->sequence,
        .written_ns = time_ns,
    };
    struct iovec parts[] = {
        {&chunk, sizeof(chunk)}, head, {(void *)gaps->bytes, gaps->size}, records};

    if (!capture_file_append(&writer->file, parts, 4))
        return false;
    stream->sequence++;

    /* Only now is it sure that there is a folder. */
    if (writer->gate.is_open)
        gate_wrote(&writer->gate, sizeof(chunk) + chunk.records_size);
    else if (!gate_open(&writer->gate, writer->file.folder))
        notice("%s/" JOURNAL_NAME ": %s, so qprof start, stop and save will not work",
               writer->file.folder, strerror(errno));
    return true;
}

static void widen_gap(struct sb_gap *gap, struct sb_gap more)
{
    if (gap->reason) {
        more.begin_ns = MIN(gap->begin_ns, more.begin_ns);
        more.end_ns = MAX(gap->end_ns, more.end_ns);
        more.count += gap->count;
    }
    *gap = more;
}

static void note_unwritten(struct writer *writer, const struct held_chunk *chunk)
{
    widen_gap(&writer->unwritten,
              (struct sb_gap){chunk->since_ns, chunk->until_ns, chunk->count, SB_EVENTS,
                              SB_GAP_WRITE_FAILED, writer->file.last_errno});
}

static void write_events(struct writer *writer, const struct held_chunk *chunk, struct iovec head,
                         struct iovec records, bool has_state)
{
    struct preamble gaps = {.size = 0};

    preamble_add_gap(&gaps, &writer->unwritten);
    preamble_add_gap(&gaps, &writer->omitted);
    if (has_state && write_chunk(writer, SB_EVENTS, chunk->until_ns, &gaps, head, records))
        writer->unwritten = writer->omitted = (struct sb_gap){0};
    else
        note_unwritten(writer, chunk);
}

static enum sb_gap_reason why_omitted(const struct writer *writer, int64_t since_ns,
                                      int64_t until_ns)
{
    return until_ns >= writer->gate.hitches_only_ns &&
                   gate_is_started(&writer->gate, since_ns, until_ns)
               ? SB_GAP_NO_HITCH
               : SB_GAP_STOPPED;
}

static void omit(struct writer *writer, const struct held_chunk *chunk)
{
    enum sb_gap_reason reason = why_omitted(writer, chunk->since_ns, chunk->until_ns);

    if (writer->omitted.reason && writer->omitted.reason != reason)
        write_events(writer, &(struct held_chunk){.since_ns = chunk->since_ns, chunk->since_ns},
                     (struct iovec){0}, (struct iovec){0}, true);
    widen_gap(&writer->omitted, (struct sb_gap){chunk->since_ns, chunk->until_ns, chunk->count,
                                                SB_EVENTS, (uint16_t)reason, 0});
}

/* Settles the chunks whose fate is known, and with `make_room` at least one. */
static void release_backlog(struct writer *writer, bool has_state, bool make_room)
{
    for (struct held_chunk *chunk; (chunk = backlog_oldest(&writer->backlog)); make_room = false) {
        enum gate_verdict verdict = gate_judge(&writer->gate, chunk->since_ns, chunk->until_ns);

        if (verdict == GATE_HOLD && !make_room)
            return;
        if (verdict == GATE_KEEP)
            write_events(writer, chunk, (struct iovec){chunk + 1, chunk->size}, (struct iovec){0},
                         has_state);
        else if (verdict != GATE_FULL)
            omit(writer, chunk);
        backlog_pop(&writer->backlog);
    }
}

/* The flight recorder keeps every frame, so those go with the state. The other records are
 * copied to `rest`. */
static void take_frames(struct writer *writer, struct held_chunk *chunk, struct ring_span span,
                        uint8_t *rest)
{
    ring_span_foreach (record, span) {
        if (frame_watch_wants(record)) {
            frame_watch_add(&writer->frames, &writer->gate, record);

            struct sb_record *copy = ring_reserve(&writer->state.ring, record->type, record->size);
            if (copy) {
                copy->body_size = record->body_size;
                memcpy(copy + 1, record + 1, record->size - sizeof(*record));
                ring_commit(copy);
                continue;
            }
        }
        rest = mempcpy(rest, record, record->size);
        chunk->size += record->size;
    }
}

static void hold(struct writer *writer, struct held_chunk details, const struct preamble *preamble,
                 struct ring_span span, bool has_state)
{
    struct held_chunk *chunk;

    while (!(chunk = backlog_push(&writer->backlog, preamble->size + span.size)) &&
           backlog_oldest(&writer->backlog))
        release_backlog(writer, has_state, true);
    if (!chunk) {
        writer->file.last_errno = ENOMEM;
        note_unwritten(writer, &details);
        return;
    }

    uint8_t *records = mempcpy(chunk + 1, preamble->bytes, preamble->size);
    *chunk = details;
    chunk->size = (uint32_t)preamble->size;
    writer->held_ns = details.until_ns;
    /* While state cannot be written, frames must not fill its ring. */
    if (has_state && why_omitted(writer, details.since_ns, details.until_ns) == SB_GAP_NO_HITCH) {
        take_frames(writer, chunk, span, records);
    } else {
        frame_watch_skip(&writer->frames, span, details.until_ns);
        memcpy(records, span.bytes, span.size);
        chunk->size += span.size;
    }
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
        struct ring_span span = ring_peek(&writer->state.ring, UINT32_MAX);
        struct preamble gap = {.size = 0};

        preamble_add_gap(&gap, &writer->state.overflow);
        if (!span.size && !gap.size)
            break;
        if (!write_chunk(writer, SB_STATE, now_ns(), &gap, (struct iovec){0},
                         (struct iovec){span.bytes, span.size}))
            return false;
        writer->state.overflow = (struct sb_gap){0};
        ring_consume(&writer->state.ring, span);
    }
    return true;
}

/* The flight recorder may take over near the cap, and then needs to know the usual frame. */
static void watch_frames(struct writer *writer, struct ring_span span)
{
    ring_span_foreach (record, span) {
        if (frame_watch_wants(record))
            frame_watch_add(&writer->frames, &writer->gate, record);
    }
}

static void flush_events(struct writer *writer, int64_t since_ns)
{
    /* Peeking first puts every object in the file before the events that mention it. */
    struct ring_span span = ring_peek(&writer->events.ring, UINT32_MAX);
    bool has_state = flush_state(writer);
    struct held_chunk chunk = {since_ns, now_ns(), span.count, span.size};
    struct preamble preamble = {.size = 0};

    release_backlog(writer, has_state, false);
    if (!span.size && !writer->events.overflow.reason)
        return;

    preamble_add_clocks(&preamble, &writer->calibrations);
    preamble_add_gap(&preamble, &writer->events.overflow);
    chunk.count += (uint32_t)writer->events.overflow.count;
    writer->events.overflow = (struct sb_gap){0};
    if (!gate_keeps_only_hitches(&writer->gate) && !backlog_oldest(&writer->backlog) &&
        gate_judge(&writer->gate, chunk.since_ns, chunk.until_ns) == GATE_KEEP) {
        write_events(writer, &chunk, (struct iovec){preamble.bytes, preamble.size},
                     (struct iovec){span.bytes, span.size}, has_state);
        watch_frames(writer, span);
    } else {
        hold(writer, chunk, &preamble, span, has_state);
        release_backlog(writer, flush_state(writer), false);
    }
    calibrations_remember(&writer->calibrations, span);
    ring_consume(&writer->events.ring, span);
}

/* The header tells of what is missing after the last chunk. */
static void update_header(struct writer *writer, bool closed)
{
    struct sb_header status = {.closed = closed};
    const struct held_chunk *held = backlog_oldest(&writer->backlog);

    if (writer->is_full) {
        status = (struct sb_header){.unwritten_until_ns = writer->events.checked_ns,
                                    .closed = true,
                                    .unwritten_reason = SB_GAP_SIZE_CAP};
    } else if (writer->unwritten.reason) {
        status.unwritten_until_ns = writer->unwritten.end_ns;
        status.unwritten_events = writer->unwritten.count;
        status.write_errno = writer->unwritten.write_errno;
        status.unwritten_reason = SB_GAP_WRITE_FAILED;
    } else if (held || writer->omitted.reason) {
        int64_t since_ns = writer->omitted.reason ? writer->omitted.begin_ns : held->since_ns;
        status.unwritten_until_ns = writer->held_ns;
        status.unwritten_reason = why_omitted(writer, since_ns, writer->held_ns);

        int64_t stop_ns = gate_next_stop(&writer->gate, since_ns);
        if (status.unwritten_reason == SB_GAP_NO_HITCH && stop_ns < writer->held_ns)
            status.stopped_ms = (uint32_t)((writer->held_ns - stop_ns) / NS_PER_MS + 1);
    }
    if (memcmp(&status, &writer->status, sizeof(status)) != 0)
        capture_file_update_header(&writer->file, status);
    writer->status = status;
}

/* From here on the rings stay full, and so a hook does less still. */
static void stop_at_cap(struct writer *writer)
{
    writer->is_full = true;
    notice("%s: stopped recording at the cap of %llu KiB; QPROF_MAX_SIZE or --max-size raises it",
           writer->file.folder, (unsigned long long)(writer->gate.quota.max_bytes >> 10));
}

static bool is_flooded(const struct ring *ring)
{
    return atomic_load(&ring->head) - atomic_load(&ring->tail) > ring->capacity / 32;
}

bool writer_flush(struct writer *writer, bool last)
{
    bool flooded = is_flooded(&writer->events.ring) || is_flooded(&writer->state.ring);

    if (writer->is_full)
        return false;
    if (last)
        gate_catch_up(&writer->gate);
    else
        gate_poll(&writer->gate);

    check_overflow(&writer->state, SB_STATE);
    int64_t since_ns = check_overflow(&writer->events, SB_EVENTS);
    uint64_t head = atomic_load(&writer->events.ring.head);

    flush_events(writer, since_ns);
    if (atomic_load(&writer->events.ring.tail) < head)
        flush_events(writer, since_ns);
    frame_watch_tick(&writer->frames, &writer->gate, writer->events.checked_ns, last);
    if (last)
        release_backlog(writer, flush_state(writer), false);
    if (quota_is_full(&writer->gate.quota))
        stop_at_cap(writer);
    else if (writer->frames.last_frame_ns && gate_spare_quota(&writer->gate))
        notice("%s: nears the cap of %llu KiB, so from now on only the time around hitches is kept",
               writer->file.folder, (unsigned long long)(writer->gate.quota.max_bytes >> 10));
    update_header(writer, last);
    return flooded && !writer->unwritten.reason;
}
