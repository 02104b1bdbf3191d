/* Runs of samples, as Perfetto slices. They are most of a trace's packets. */
#pragma once

#include "export/perfetto/writer.h"
#include "timeline/sample_runs.h"

/* Call after perfetto_write_tracks(). Returns how many there were. */
uint64_t perfetto_write_runs(struct perfetto_writer *writer, struct sample_runs *runs);
