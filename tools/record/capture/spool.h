/* Keeps the registers and stacks of samples that stopped in code with no unwind rules yet, until
 * the recording ends. Its file has no name, so nothing of it outlives the recorder. */
#pragma once

#include <stdio.h>

#include "record/capture/folder.h"
#include "symbols/modules/address_space.h"
#include "util/bytes.h"

struct spooled {
    uint64_t file_offset;        /* of the cut sample in perf.data */
    size_t depth;                /* that unwinding reached */
    struct address_space *space; /* as it was then */
    uint16_t size;
};

struct spool {
    FILE *file;
    VEC(struct spooled) samples;
    size_t size; /* of the file, and of the address spaces that it keeps alive */
};

/* A spool that cannot be made is always full. */
void spool_init(struct spool *spool, const struct folder *folder);
void spool_finish(struct spool *spool);

/* `record` is the kernel's. Does nothing once the spool is full. */
void spool_add(struct spool *spool, struct spooled sample, struct cursor record);

/* Replaces the contents of `record` with a sample's. Call for each of `samples` in turn. */
bool spool_read(struct spool *spool, const struct spooled *sample, byte_buffer *record);
