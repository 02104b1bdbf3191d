/* Writes runs of packets as compressed ones, in order. Each is compressed on a thread of its own
 * while the next is made. Initialise one as {.out = stream}. One thread at a time may call. */
#pragma once

#include <stdio.h>

#include "export/protobuf.h"
#include "util/task.h"

#define PERFETTO_TRACE_PACKET 1
/* Perfetto asks that a compressed packet be under 512 KiB. */
#define PERFETTO_RUN_SIZE (480u << 10)
#define PERFETTO_PACKER_JOBS 4

struct perfetto_packer {
    FILE *out;
    struct packer_job {
        pb_buffer plain, deflated, packet;
        struct compressor *compressor;
        struct task task;
    } jobs[PERFETTO_PACKER_JOBS];
    size_t next;
};

/* Takes the contents of `packets`, which are fields of a Trace, and leaves it empty. */
void perfetto_packer_add(struct perfetto_packer *packer, pb_buffer *packets);
/* Writes the rest. */
void perfetto_packer_finish(struct perfetto_packer *packer);
