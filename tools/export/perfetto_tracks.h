/* Processes, threads, slices, flows and counters, as Perfetto track events. */
#pragma once

#include "export/perfetto_writer.h"
#include "timeline/sample_runs.h"

void perfetto_write_tracks(struct perfetto_writer *writer);
/* Needs the tracks. */
void perfetto_write_sample_runs(struct perfetto_writer *writer, struct sample_runs *all);
