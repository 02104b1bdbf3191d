/* Thread states, as the scheduler events from which Perfetto makes its own and the CPU tracks. */
#pragma once

#include "export/perfetto/writer.h"

void perfetto_write_schedule(struct perfetto_writer *writer);
