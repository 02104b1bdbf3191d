/* What the parts of the Perfetto exporter share: packets on one sequence, and interned strings.
 * Field numbers are those of Perfetto's protos/perfetto/trace/. */
#pragma once

#include <stdio.h>

#include "export/protobuf.h"
#include "timeline/timeline.h"

enum {
    PACKET_TIMESTAMP = 8,
    PACKET_INTERNED_DATA = 12,
};

struct perfetto_writer {
    const struct timeline *timeline;
    FILE *out;
    pb_buffer packet;   /* the fields of the next TracePacket */
    pb_buffer interned; /* the fields of its InternedData */
    pb_buffer framed;
    struct map interned_ids;
};

/* Writes the packet that starts the sequence and sets the trace's clock. */
void perfetto_writer_init(struct perfetto_writer *writer, const struct timeline *timeline,
                          FILE *out);
void perfetto_writer_finish(struct perfetto_writer *writer);

/* Writes out `packet` with `interned`, and empties both. */
void perfetto_writer_emit(struct perfetto_writer *writer);

/* Returns the iid of a string in the InternedData table with field number `table`, and adds it to
 * `interned` on first use. `id` is the caller's own number for the text within that table. */
uint64_t perfetto_writer_intern(struct perfetto_writer *writer, uint32_t table, uint32_t id,
                                const char *text);
