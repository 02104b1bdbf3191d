/* Runs of samples, as Perfetto slices. They are most of a trace's packets. */
#pragma once

#include "export/perfetto_writer.h"
#include "timeline/sample_runs.h"

/* Call after perfetto_write_tracks(). */
void perfetto_write_runs(struct perfetto_writer *writer, struct sample_runs *runs);
