/* Processes, threads, slices, flows and counters, as Perfetto track events. */
#pragma once

#include "export/perfetto/writer.h"

/* Describes the first lane of every track, and the others that slices lie in. */
void perfetto_write_tracks(struct perfetto_writer *writer);

uint64_t perfetto_track_uuid(const struct timeline *timeline, track_id id, uint32_t lane);
void perfetto_describe_lane(struct perfetto_writer *writer, track_id id, uint32_t lane);
