/* What the parts of the Perfetto exporter share: packets on one sequence, and interned strings.
 * Field numbers are those of Perfetto's protos/perfetto/trace/. */
#pragma once

#include <stdio.h>

#include "export/perfetto/packer.h"
#include "timeline/timeline.h"

enum {
    PACKET_TIMESTAMP = 8,
    PACKET_SEQUENCE_ID = 10, /* Perfetto silently drops a packet without one */
    PACKET_INTERNED_DATA = 12,

    PERFETTO_SEQUENCE = 1,
    PERFETTO_PREFETCH_BYTES = 1024, /* the buffer was last on the compressor's CPU */
};

struct perfetto_writer {
    const struct timeline *timeline;
    struct perfetto_packer *packer;
    size_t packet_start;
    pb_buffer packet;   /* whole TracePackets, and then the fields of the next one */
    pb_buffer interned; /* the fields of its InternedData */
    struct map interned_ids;
};

/* Writes the packet that starts the sequence and sets the trace's clock. */
void perfetto_writer_init(struct perfetto_writer *writer, const struct timeline *timeline,
                          FILE *out);
void perfetto_writer_finish(struct perfetto_writer *writer);

/* Ends the packet, with `interned` in it, and begins the next. */
void perfetto_writer_emit(struct perfetto_writer *writer);

/* A series of packets of under 128 bytes, with nothing in `interned`, is quicker to write through a
 * pointer, as with pb_room(). */
PB_INLINE uint8_t *perfetto_writer_room(struct perfetto_writer *writer, size_t field_count)
{
    return pb_room(&writer->packet, field_count + PERFETTO_PREFETCH_BYTES / PB_MAX_VARINT_SIZE);
}

/* Ends the packet whose fields lie from `start` to `end`, and returns the next one's start. */
PB_INLINE uint8_t *perfetto_put_emit(uint8_t *start, uint8_t *end)
{
    __builtin_prefetch(end + PERFETTO_PREFETCH_BYTES, 1);
    end = pb_put_uint(end, PACKET_SEQUENCE_ID, PERFETTO_SEQUENCE);
    pb_put_end(start, end);
    return pb_put_begin(end, PERFETTO_TRACE_PACKET);
}

/* Takes what the last perfetto_put_emit() returned, after at most 32 KiB of such packets. */
void perfetto_writer_commit(struct perfetto_writer *writer, const uint8_t *end);

/* Returns the iid of a string in the InternedData table with field number `table`, and adds it to
 * `interned` on first use. `id` is the caller's own number for the text within that table. */
uint64_t perfetto_writer_intern(struct perfetto_writer *writer, uint32_t table, uint32_t id,
                                const char *text);
