/* What the parts of the Perfetto exporter share: packets on one sequence, and interned strings.
 * Field numbers are those of Perfetto's protos/perfetto/trace/. */
#pragma once

#include <stdio.h>

#include "export/perfetto/packer.h"
#include "timeline/timeline.h"

#define PACKET_TIMESTAMP 8
#define INTERNED_TABLES 30

struct perfetto_writer {
    const struct timeline *timeline;
    struct perfetto_packer *packer;
    uint32_t sequence;
    size_t packet_start;
    byte_buffer packet;   /* whole TracePackets, and then the fields of the next one */
    byte_buffer interned; /* the fields of its InternedData */
    VEC(uint32_t) iids[INTERNED_TABLES]; /* by the caller's number for the text; 0 if it has none */
    uint32_t last_iids[INTERNED_TABLES];
    struct map described_lanes;
};

/* Takes the packer, and starts a sequence. They count up from 1, and the first sets the trace's
 * clock. Each interns its own strings, so each may be written on a thread of its own. */
void perfetto_writer_init(struct perfetto_writer *writer, const struct timeline *timeline,
                          uint32_t sequence, struct perfetto_packer *packer);
void perfetto_writer_finish(struct perfetto_writer *writer);

/* Ends the packet, with `interned` in it, and begins the next. */
void perfetto_writer_emit(struct perfetto_writer *writer);

uint64_t perfetto_writer_add_interned(struct perfetto_writer *writer, uint32_t table, uint32_t id,
                                      const char *text);

/* Returns the iid of a string in the InternedData table with field number `table`, and adds it to
 * `interned` on first use. `id` is the caller's own small number for the text within that table. */
static inline uint64_t perfetto_writer_intern(struct perfetto_writer *writer, uint32_t table,
                                              uint32_t id, const char *text)
{
    if (id < writer->iids[table].count && writer->iids[table].items[id])
        return writer->iids[table].items[id];
    return perfetto_writer_add_interned(writer, table, id, text);
}
