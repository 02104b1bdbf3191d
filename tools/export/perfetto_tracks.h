/* Processes, threads, slices, flows and counters, as Perfetto track events. */
#pragma once

#include "export/perfetto_writer.h"

void perfetto_write_tracks(struct perfetto_writer *writer);
