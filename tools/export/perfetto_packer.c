#include "export/perfetto_packer.h"

#include <libdeflate.h>

#define PACKET_COMPRESSED_PACKETS 50
#define FASTEST_LEVEL 1

static void *compress(void *argument)
{
    struct packer_job *job = argument;

    vec_reserve(&job->deflated, libdeflate_zlib_compress_bound(job->compressor, job->plain.count));
    size_t size = libdeflate_zlib_compress(job->compressor, job->plain.items, job->plain.count,
                                           job->deflated.items, job->deflated.capacity);
    size_t packet = pb_begin(&job->packet, PERFETTO_TRACE_PACKET);
    pb_bytes(&job->packet, PACKET_COMPRESSED_PACKETS, job->deflated.items, size);
    pb_end(&job->packet, packet);
    return NULL;
}

/* Writes out the oldest job, and returns it for reuse. */
static struct packer_job *retire(struct perfetto_packer *packer)
{
    struct packer_job *job = &packer->jobs[packer->next++ % PERFETTO_PACKER_JOBS];

    if (job->has_thread)
        pthread_join(job->thread, NULL);

    const pb_buffer *result = job->packet.count ? &job->packet : &job->plain;
    if (result->count)
        fwrite(result->items, 1, result->count, packer->out);
    job->plain.count = job->packet.count = 0;
    job->has_thread = false;
    return job;
}

/* Without memory for a compressor, the packets are written as they are. */
void perfetto_packer_add(struct perfetto_packer *packer, pb_buffer *packets)
{
    struct packer_job *job = retire(packer);
    pb_buffer empty = job->plain;

    job->plain = *packets;
    *packets = empty;
    if (!job->compressor)
        job->compressor = libdeflate_alloc_compressor(FASTEST_LEVEL);
    if (!job->compressor || !job->plain.count)
        return;
    job->has_thread = !pthread_create(&job->thread, NULL, compress, job);
    if (!job->has_thread)
        compress(job);
}

void perfetto_packer_finish(struct perfetto_packer *packer)
{
    for (size_t i = 0; i < PERFETTO_PACKER_JOBS; i++) {
        struct packer_job *job = retire(packer);
        libdeflate_free_compressor(job->compressor);
        vec_finish(&job->plain);
        vec_finish(&job->deflated);
        vec_finish(&job->packet);
    }
}
