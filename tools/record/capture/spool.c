#include "record/capture/spool.h"

#include <fcntl.h>
#include <unistd.h>

#include "util/alloc.h"

#define MAX_BYTES (256u << 20)

void spool_init(struct spool *spool, const struct folder *folder)
{
    char *path = xasprintf("%s/spool-XXXXXX", folder->path);
    int fd = mkostemp(path, O_CLOEXEC);

    *spool = (struct spool){0};
    if (fd >= 0) {
        unlink(path);
        spool->file = fdopen(fd, "r+");
    }
    free(path);
}

void spool_finish(struct spool *spool)
{
    vec_foreach (sample, &spool->samples)
        address_space_release(sample->space);
    vec_finish(&spool->samples);
    if (spool->file)
        fclose(spool->file);
    spool->file = NULL;
}

void spool_add(struct spool *spool, struct spooled sample, struct cursor record)
{
    if (!spool->file || spool->size >= MAX_BYTES)
        return;
    if (fwrite(record.at, record.left, 1, spool->file) != 1) {
        /* The disk is full, and the capture itself has the better claim to it. */
        spool_finish(spool);
        return;
    }
    spool->size += record.left;
    if (sample.space && sample.space->holders == 1)
        spool->size += sample.space->mappings.count * sizeof(struct mapping);
    sample.size = (uint16_t)record.left;
    address_space_hold(sample.space);
    vec_push(&spool->samples, sample);
}

bool spool_read(struct spool *spool, const struct spooled *sample, byte_buffer *record)
{
    if (sample == spool->samples.items)
        rewind(spool->file);
    record->count = 0;
    vec_reserve(record, sample->size);
    record->count = fread(record->items, 1, sample->size, spool->file);
    return record->count == sample->size;
}
