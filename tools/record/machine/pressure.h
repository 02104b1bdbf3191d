/* For how long the machine's threads were held up by a lack of CPUs, of memory or of I/O. */
#pragma once

#include "record/machine/readings.h"

#define PRESSURE_KIND_COUNT 3

struct pressure {
    int files[PRESSURE_KIND_COUNT];
    struct kernel_total totals[PRESSURE_KIND_COUNT];
};

/* Returns false if the kernel does not tell. Call the others either way. */
bool pressure_init(struct pressure *pressure, const char *root);
void pressure_finish(struct pressure *pressure);
void pressure_read(struct pressure *pressure, int64_t now_ns, reading_list *readings);

/* Of the machine's files and of a cgroup's alike. */
bool pressure_file_read(int fd, uint64_t *total_ns);
