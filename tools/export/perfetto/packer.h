/* Makes compressed packets of runs of packets, in order. */
#pragma once

#include <stdio.h>

#include "export/perfetto/protobuf.h"

#define PERFETTO_TRACE_PACKET 1
/* Perfetto asks that a compressed packet be under 512 KiB. */
#define PERFETTO_RUN_SIZE (480u << 10)

/* Works on another thread while the next run is made. Until it is destroyed, the caller must leave
 * the stream alone. */
struct perfetto_packer *perfetto_packer_create(FILE *out);
/* Works on the caller's thread, and appends to `kept`. */
struct perfetto_packer *perfetto_packer_create_in_memory(byte_buffer *kept);
/* Writes the rest. If a write has failed, errno then says why, as if this thread had made it. */
void perfetto_packer_destroy(struct perfetto_packer *packer);

/* Takes the contents of `packets`, which are fields of a Trace, and leaves it empty. */
void perfetto_packer_add(struct perfetto_packer *packer, byte_buffer *packets);
