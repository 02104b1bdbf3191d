/* Steps through the file's chunks, past damage and past what an excerpt leaves out. */
#include <inttypes.h>

#include "import/sideband/itt_excerpt.h"
#include "import/sideband/records.h"
#include "util/message.h"
#include "util/progress.h"
#include "util/text.h"

/* Of the file, how much may stay in memory behind the parser. */
#define RELEASE_BYTES (16u << 20)

struct parser {
    struct recording *recording;
    uint32_t next_sequence;
    size_t record_count, bad_count, first_bad_end;
    size_t released;
    bool is_skipping;        /* this chunk is outside the excerpt */
    bool is_sifted;          /* and its frames are not wanted either */
    unsigned compile_chunks; /* how many of the next ones may hold the call that made a pipeline */
    size_t next_glimpse;
    struct itt_excerpt itt;
};

/* The process's record can come after the first few others, which need its pid. */
static void find_process(struct recording *recording, struct cursor records)
{
    union body body;
    struct cursor tail;
    uint16_t type;

    while (!recording->process && next_record(&records, &type, &body, &tail)) {
        if (type == SB_PROCESS)
            recording_add_record(recording, type, &body, tail);
    }
}

static bool bears_on_frames(uint16_t type, const union body *body, struct cursor tail)
{
    struct sb_itt_detail detail;

    if (type == SB_CALL)
        return body->call.call == SB_CALL_QueuePresentKHR ||
               body->call.call == SB_CALL_WaitForPresentKHR ||
               body->call.call == SB_CALL_WaitForPresent2KHR;
    if (type == SB_ITT && (body->itt.kind == SB_ITT_PAUSE || body->itt.kind == SB_ITT_RESUME))
        return true;
    if (type == SB_ITT)
        return (body->itt.kind == SB_ITT_SPAN_BEGIN || body->itt.kind == SB_ITT_SPAN_END) &&
               cursor_read(&tail, &detail, sizeof(detail)) && detail.type == SB_SPAN_FRAME;
    return type == SB_DISPLAY || type == SB_FRAME_BOUNDARY || type == SB_GAP || type == SB_CLOCKS ||
           type == SB_CALIBRATION;
}

/* A call is written when it ends, which may be long after the part that was read. */
static bool began_where_read(const struct recording *recording, uint16_t type,
                             const union body *body)
{
    int64_t unread_ns = vec_last(&recording->unread)->begin_ns;

    return (type == SB_CALL && body->call.begin_ns < unread_ns) ||
           (type == SB_OPEN_CALL && body->open_call.begin_ns < unread_ns);
}

/* To read a few bytes of the file again would bring their neighbours back into memory. */
static struct cursor copy_tail(struct recording *recording, struct cursor tail)
{
    vec_push(&recording->copies, xreallocarray(NULL, tail.left + 1, 1));
    return cursor_over(memcpy(*vec_last(&recording->copies), tail.at, tail.left), tail.left);
}

/* GPU work is named after the call that made its pipeline, however long ago. That call follows the
 * object's record, in the next chunk of events or the one after. */
static void follow_compiles(struct parser *parser, uint16_t type, const union body *body,
                            struct cursor tail)
{
    struct recording *recording = parser->recording;

    if (!recording->timeline->excerpt.count)
        return;
    if (type == SB_OBJECT && (body->object.object_type == VK_OBJECT_TYPE_PIPELINE ||
                              body->object.object_type == OBJECT_TYPE_SHADER))
        parser->compile_chunks = 2;
    if (type != SB_CALL || !parser->is_skipping)
        return;

    struct call call = {body->call, .operands = tail};
    struct sb_operand made;
    if (find_operand(&call, SB_OP_PIPELINE, &made)) {
        call.operands = copy_tail(recording, tail);
        vec_push(&recording->unread_compiles, call);
    }
}

static void note_bad_record(struct parser *parser, const struct cursor *rest)
{
    if (!parser->bad_count++)
        parser->first_bad_end =
            (size_t)(rest->at - (const uint8_t *)parser->recording->file->bytes);
}

static void read_records(struct parser *parser, struct cursor *records, bool is_whole)
{
    struct recording *recording = parser->recording;
    union body body;
    struct cursor tail;
    uint16_t type;

    while (next_record(records, &type, &body, &tail)) {
        parser->record_count++;
        follow_compiles(parser, type, &body, tail);
        if (parser->is_sifted && is_whole)
            continue;
        if (type == SB_CALL)
            recording_note_loop_call(recording, &(struct call){body.call, .operands = tail});
        if (parser->is_skipping && !bears_on_frames(type, &body, tail) &&
            !began_where_read(recording, type, &body)) {
            if (type == SB_ITT && recording->timeline->excerpt.count)
                itt_excerpt_skip(&parser->itt, recording,
                                 (struct itt_record){body.itt, tail, false});
            continue;
        }
        if (type == SB_ITT && recording->timeline->is_excerpt)
            itt_excerpt_renumber(&parser->itt, &body.itt);
        if (parser->is_skipping && (type == SB_CALL || type == SB_ITT))
            tail = copy_tail(recording, tail);
        if (type != SB_PROCESS && !recording_add_record(recording, type, &body, tail))
            note_bad_record(parser, records);
    }
}

/* Moves to the next thing that looks like a chunk, if there is one. */
static bool resynchronise(struct cursor *file, const uint8_t *from)
{
    const uint32_t magic = SB_CHUNK_MAGIC;
    const uint8_t *end = file->at + file->left;
    const uint8_t *next = from < end ? memmem(from, (size_t)(end - from), &magic, 4) : NULL;

    *file = cursor_over(next ? next : end, next ? (size_t)(end - next) : 0);
    return next;
}

/* Leaving chunks out is how a span is dropped, so their numbers tell of it even with no record. */
static void follow_sequence(struct parser *parser, const struct sb_chunk *chunk)
{
    struct recording *recording = parser->recording;
    int64_t since_ns = MAX(recording->begin_ns, recording->end_ns);

    if (chunk->stream != SB_EVENTS)
        return;
    if (chunk->sequence != parser->next_sequence && since_ns < chunk->written_ns)
        vec_push(&recording->gaps,
                 (struct sb_gap){since_ns, chunk->written_ns, .stream = SB_EVENTS});
    parser->next_sequence = chunk->sequence + 1;
    if (!recording->first_events_ns)
        recording->first_events_ns = chunk->written_ns;
    recording->end_ns = MAX(recording->end_ns, chunk->written_ns);
}

static void extend_spans(span_list *spans, struct span span)
{
    if (spans->count && vec_last(spans)->end_ns == span.begin_ns)
        vec_last(spans)->end_ns = span.end_ns;
    else
        vec_push(spans, span);
}

/* The ITT collector's file has no device. Its frames are numbered by counting them. */
static bool sifts_out(struct parser *parser, struct span span, size_t offset)
{
    const struct recording *recording = parser->recording;
    const struct frame_sieve *sieve = &recording->timeline->sieve;

    if (!sieve->is_on || !recording->devices.count ||
        (span.end_ns >= sieve->span.begin_ns && span.begin_ns <= sieve->span.end_ns))
        return false;
    if (!sieve->glimpses || offset < parser->next_glimpse)
        return true;
    parser->next_glimpse = offset + recording->file->size / sieve->glimpses;
    return false;
}

static void follow_excerpt(struct parser *parser, const struct sb_chunk *chunk, const uint8_t *at)
{
    struct recording *recording = parser->recording;
    struct span span = {MAX(recording->begin_ns, recording->end_ns), chunk->written_ns};
    size_t offset = (size_t)(at - (const uint8_t *)recording->file->bytes);

    parser->is_skipping = chunk->stream == SB_EVENTS && span.begin_ns <= span.end_ns &&
                          !timeline_wants(recording->timeline, span.begin_ns, span.end_ns);
    if (!parser->is_skipping && chunk->stream == SB_EVENTS)
        itt_excerpt_resume(&parser->itt, recording);
    parser->is_sifted = parser->is_skipping && sifts_out(parser, span, offset);
    if (!parser->is_skipping)
        return;
    extend_spans(&recording->unread, span);
    if (parser->is_sifted)
        extend_spans(&recording->sifted, span);
    if (offset > parser->released + RELEASE_BYTES) {
        input_file_release(recording->file, parser->released, offset);
        parser->released = offset;
    }
}

static void read_chunks(struct parser *parser, struct cursor file)
{
    struct recording *recording = parser->recording;
    const char *path = recording->file->path;
    size_t damaged_count = 0;

    while (file.left) {
        struct cursor records = file;
        struct sb_chunk chunk = {0};

        progress_set(recording->file->size - file.left);
        if (next_chunk(&file, &chunk, &records)) {
            bool whole = records.left == chunk.records_size;
            follow_excerpt(parser, &chunk, file.at);
            follow_sequence(parser, &chunk);
            if (parser->is_sifted && whole && !parser->compile_chunks)
                continue;
            parser->compile_chunks -= parser->compile_chunks && chunk.stream == SB_EVENTS;
            read_records(parser, &records, whole);
            if (whole && !records.left)
                continue;
        }

        size_t offset = (size_t)(records.at - (const uint8_t *)recording->file->bytes);
        if (!resynchronise(&file, records.at + 1)) {
            message("%s: cut off at byte %zu; kept the %s records before it", path, offset,
                    text_count(parser->record_count).text);
            return;
        }
        if (!damaged_count++)
            message("%s: damaged at byte %zu; went on at the next chunk", path, offset);
        if (chunk.stream == SB_EVENTS)
            parser->next_sequence = UINT32_MAX;
        else
            vec_push(&recording->gaps,
                     (struct sb_gap){recording->end_ns, recording->end_ns, .stream = SB_STATE});
    }
}

static bool read_header(struct recording *recording, struct cursor *file, struct sb_header *header)
{
    const char *path = recording->file->path;
    bool is_whole = next_header(file, header);

    if (!is_whole && recording->file->size < sizeof(*header)) {
        message("%s: cut off inside its header", path);
        return false;
    }
    if (header->version != SB_VERSION) {
        message("%s: format version %" PRIu32 " is not one that qprof " QPROF_VERSION
                " knows; a newer qprof may read it",
                path, header->version);
        return false;
    }
    if (!is_whole) {
        message("%s: damaged header", path);
        return false;
    }
    return true;
}

static void add_last_gap(struct recording *recording, const struct sb_header *header)
{
    struct sb_gap gap = {
        .begin_ns = recording->end_ns,
        .end_ns = MAX(header->unwritten_until_ns, recording->end_ns),
        .count = header->unwritten_events,
        .stream = SB_EVENTS,
        .reason =
            header->unwritten_reason ? (uint16_t)header->unwritten_reason : SB_GAP_WRITE_FAILED,
        .write_errno = header->write_errno,
    };

    if ((!header->unwritten_reason && !gap.count) || !is_time(gap.end_ns))
        return;
    if (gap.reason == SB_GAP_NO_HITCH && header->stopped_ms) {
        int64_t stop_ns = MAX(gap.end_ns - (int64_t)header->stopped_ms * NS_PER_MS, gap.begin_ns);
        vec_push(&recording->gaps, (struct sb_gap){stop_ns, gap.end_ns, .stream = SB_EVENTS,
                                                   .reason = SB_GAP_STOPPED});
        gap.end_ns = stop_ns;
        if (gap.begin_ns == gap.end_ns)
            return;
    }
    vec_push(&recording->gaps, gap);
}

static int compare_calls(const void *a, const void *b)
{
    const struct call *left = a, *right = b;

    if (left->record.begin_ns != right->record.begin_ns)
        return COMPARE(left->record.begin_ns, right->record.begin_ns);
    return COMPARE((uintptr_t)left->operands.at, (uintptr_t)right->operands.at);
}

/* The layer names a file after its process, so the events need not be lost with that one record. */
static void make_up_process(struct recording *recording, struct cursor file)
{
    long pid = strtol(basename(recording->file->path), NULL, 10);
    struct cursor records;
    struct sb_chunk chunk;
    size_t offset = recording->file->size - file.left;

    while (!recording->process && file.left) {
        const uint8_t *start = file.at;
        if (!next_chunk(&file, &chunk, &records)) {
            if (!resynchronise(&file, start + 1))
                break;
            continue;
        }

        union body body = {.process = {.time_ns = chunk.written_ns,
                                       .pid = pid > 0 && pid < INT32_MAX ? (int32_t)pid : 1}};
        if (chunk.stream == SB_EVENTS && records.left)
            recording_add_record(recording, SB_PROCESS, &body, cursor_over("", 1));
    }
    if (recording->process)
        message("%s: its process's record is damaged, after byte %zu; taking the pid to be %d",
                recording->file->path, offset, recording->pid);
}

bool recording_parse(struct recording *recording)
{
    struct cursor file = cursor_over(recording->file->bytes, recording->file->size), records;
    struct parser parser = {.recording = recording};
    struct sb_header header;
    struct sb_chunk chunk;

    if (!read_header(recording, &file, &header))
        return false;
    for (struct cursor rest = file; !recording->process && next_chunk(&rest, &chunk, &records);)
        find_process(recording, records);
    if (!recording->process)
        make_up_process(recording, file);
    if (!recording->process) {
        message("%s: holds no process%s%s", recording->file->path,
                header.write_errno ? "; the layer could not write: " : "",
                header.write_errno ? strerror(header.write_errno) : "");
        return false;
    }

    vec_push(&recording->calls, (struct call){.record.begin_ns = -1});
    read_chunks(&parser, file);
    itt_excerpt_finish(&parser.itt, recording);
    recording->end_ns = MAX(recording->end_ns, recording->begin_ns);
    if (parser.bad_count)
        message("%s: a record before byte %zu makes no sense; skipped %s of that kind",
                recording->file->path, parser.first_bad_end, text_count(parser.bad_count).text);
    add_last_gap(recording, &header);
    recording->closed = header.closed;

    vec_sort(&recording->calls, compare_calls);
    vec_sort(&recording->unread_compiles, compare_calls);
    objects_index(&recording->objects);
    return true;
}
