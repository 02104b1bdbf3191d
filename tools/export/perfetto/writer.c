#include "export/perfetto/writer.h"

enum {
    PACKET_CLOCK_SNAPSHOT = 6,
    PACKET_SEQUENCE_ID = 10, /* Perfetto silently drops a packet without one */
    PACKET_INTERNED_DATA = 12,
    PACKET_SEQUENCE_FLAGS = 13,
    PACKET_DEFAULTS = 59,
    SEQUENCE_STATE_CLEARED = 1,
    DEFAULTS_CLOCK_ID = 58,

    SNAPSHOT_CLOCKS = 1,
    SNAPSHOT_PRIMARY_CLOCK = 2,
    CLOCK_ID = 1,
    CLOCK_TIMESTAMP = 2,
    BUILTIN_MONOTONIC = 3,
    BUILTIN_BOOTTIME = 6,

    EMPTY_PACKET_SIZE = 2,

    INTERNED_IID = 1,
    INTERNED_TEXT = 2,
};

/* BOOTTIME is given the value of MONOTONIC. Perfetto takes scheduling events to be on BOOTTIME,
 * and only some versions convert them. */
static void put_clock_snapshot(byte_buffer *packet)
{
    static const uint32_t clocks[] = {BUILTIN_MONOTONIC, BUILTIN_BOOTTIME};
    size_t snapshot = pb_begin(packet, PACKET_CLOCK_SNAPSHOT);

    for (size_t i = 0; i < 2; i++) {
        size_t clock = pb_begin(packet, SNAPSHOT_CLOCKS);
        pb_uint(packet, CLOCK_ID, clocks[i]);
        pb_uint(packet, CLOCK_TIMESTAMP, 0);
        pb_end(packet, clock);
    }
    pb_uint(packet, SNAPSHOT_PRIMARY_CLOCK, BUILTIN_MONOTONIC);
    pb_end(packet, snapshot);
}

void perfetto_writer_init(struct perfetto_writer *writer, const struct timeline *timeline,
                          uint32_t sequence, struct perfetto_packer *packer)
{
    *writer =
        (struct perfetto_writer){.timeline = timeline, .packer = packer, .sequence = sequence};

    writer->packet_start = pb_begin(&writer->packet, PERFETTO_TRACE_PACKET);
    if (sequence == 1) {
        put_clock_snapshot(&writer->packet);
        perfetto_writer_emit(writer);
    }

    size_t defaults = pb_begin(&writer->packet, PACKET_DEFAULTS);
    pb_uint(&writer->packet, DEFAULTS_CLOCK_ID, BUILTIN_MONOTONIC);
    pb_end(&writer->packet, defaults);
    pb_uint(&writer->packet, PACKET_SEQUENCE_FLAGS, SEQUENCE_STATE_CLEARED);
    perfetto_writer_emit(writer);
}

void perfetto_writer_finish(struct perfetto_writer *writer)
{
    writer->packet.count = writer->packet_start - EMPTY_PACKET_SIZE;
    perfetto_packer_add(writer->packer, &writer->packet);
    perfetto_packer_destroy(writer->packer);
    vec_finish(&writer->packet);
    vec_finish(&writer->interned);
    for (size_t i = 0; i < INTERNED_TABLES; i++)
        vec_finish(&writer->iids[i]);
    map_finish(&writer->described_lanes);
}

void perfetto_writer_emit(struct perfetto_writer *writer)
{
    byte_buffer *packet = &writer->packet;

    if (writer->interned.count)
        pb_bytes(packet, PACKET_INTERNED_DATA, writer->interned.items, writer->interned.count);
    pb_uint(packet, PACKET_SEQUENCE_ID, writer->sequence);

    pb_end(packet, writer->packet_start);
    writer->interned.count = 0;
    if (packet->count >= PERFETTO_RUN_SIZE)
        perfetto_packer_add(writer->packer, packet);
    writer->packet_start = pb_begin(packet, PERFETTO_TRACE_PACKET);
}

uint64_t perfetto_writer_add_interned(struct perfetto_writer *writer, uint32_t table, uint32_t id,
                                      const char *text)
{
    uint32_t iid = ++writer->last_iids[table];
    size_t entry = pb_begin(&writer->interned, table);

    pb_uint(&writer->interned, INTERNED_IID, iid);
    pb_string(&writer->interned, INTERNED_TEXT, text);
    pb_end(&writer->interned, entry);

    while (writer->iids[table].count <= id)
        vec_push(&writer->iids[table], 0);
    writer->iids[table].items[id] = iid;
    return iid;
}
