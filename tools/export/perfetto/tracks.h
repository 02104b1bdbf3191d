/* Processes, threads, slices, flows and counters, as Perfetto track events. */
#pragma once

#include "export/perfetto/writer.h"
#include "timeline/sample_runs.h"

void perfetto_write_tracks(struct perfetto_writer *writer);
/* For later in the trace than that, in the order of sample_runs_visit(). */
void perfetto_write_sample_run(struct perfetto_writer *writer, const struct sample_run *run,
                               bool at_end);
