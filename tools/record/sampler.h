/* Samples a process and all that it starts into the capture's perf.data, on threads of its own. */
#pragma once

#include "record/machine/log.h"
#include "record/notes/notes_writer.h"
#include "record/perf/events.h"

struct sampler_totals {
    uint64_t samples;
    uint64_t unwritten; /* samples that the disk would not take */
    uint64_t too_deep;  /* samples whose stacks were cut by the stack size */
    uint64_t lost;      /* samples and switches for which the rings had no room */
    uint32_t stack_size;
};

/* Borrows `folder` and `notes`, which nobody else may use until the sampler is gone, and so
 * writes `machine` to them too. Returns NULL if sampling is not possible, and prints why. */
struct sampler *sampler_create(const struct sampling *sampling, const struct folder *folder,
                               struct notes_writer *notes, struct machine_log *machine);

/* Stops sampling and completes perf.data. Accepts NULL. */
struct sampler_totals sampler_destroy(struct sampler *sampler);
