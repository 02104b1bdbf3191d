/* Samples and their call stacks, as Perfetto's perf samples. */
#pragma once

#include "export/perfetto/writer.h"

void perfetto_write_samples(struct perfetto_writer *writer);
