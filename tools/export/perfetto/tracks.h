/* Processes, threads, slices, flows and counters, as Perfetto track events. */
#pragma once

#include "export/perfetto/writer.h"

void perfetto_write_tracks(struct perfetto_writer *writer);
/* Call after that. Returns how many there were. */
uint64_t perfetto_write_sample_runs(struct perfetto_writer *writer);
