#include "export/perfetto_packer.h"

#include <isa-l/igzip_lib.h>

#include "util/alloc.h"

#define PACKET_COMPRESSED_PACKETS 50

/* Perfetto reads only deflate. ISA-L makes it as small as libdeflate's fastest level does, in 40%
 * of the time. */
struct compressor {
    struct isal_zstream stream;
    _Alignas(16) uint8_t tables[ISAL_DEF_LVL2_DEFAULT];
};

/* Leaves `packet` empty if the packets do not get any smaller. */
static void compress(void *argument)
{
    struct packer_job *job = argument;
    struct isal_zstream *stream = &job->compressor->stream;

    vec_reserve(&job->deflated, job->plain.count);
    isal_deflate_stateless_init(stream);
    stream->level = 2;
    stream->level_buf = job->compressor->tables;
    stream->level_buf_size = sizeof(job->compressor->tables);
    stream->gzip_flag = IGZIP_ZLIB;
    stream->end_of_stream = true;
    stream->next_in = job->plain.items;
    stream->next_out = job->deflated.items;
    stream->avail_in = stream->avail_out = (uint32_t)job->plain.count;
    if (isal_deflate_stateless(stream) != COMP_OK)
        return;

    size_t packet = pb_begin(&job->packet, PERFETTO_TRACE_PACKET);
    pb_bytes(&job->packet, PACKET_COMPRESSED_PACKETS, job->deflated.items, stream->total_out);
    pb_end(&job->packet, packet);
}

/* Writes out the oldest job, and returns it for reuse. */
static struct packer_job *retire(struct perfetto_packer *packer)
{
    struct packer_job *job = &packer->jobs[packer->next++ % PERFETTO_PACKER_JOBS];

    task_wait(&job->task);

    const pb_buffer *result = job->packet.count ? &job->packet : &job->plain;
    if (result->count)
        fwrite(result->items, 1, result->count, packer->out);
    job->plain.count = job->packet.count = 0;
    return job;
}

void perfetto_packer_add(struct perfetto_packer *packer, pb_buffer *packets)
{
    struct packer_job *job = retire(packer);
    pb_buffer empty = job->plain;

    job->plain = *packets;
    *packets = empty;
    if (!job->compressor)
        job->compressor = xcalloc(1, sizeof(*job->compressor));
    if (job->plain.count && job->plain.count <= UINT32_MAX)
        task_start(&job->task, compress, job);
}

void perfetto_packer_finish(struct perfetto_packer *packer)
{
    for (size_t i = 0; i < PERFETTO_PACKER_JOBS; i++) {
        struct packer_job *job = retire(packer);
        free(job->compressor);
        vec_finish(&job->plain);
        vec_finish(&job->deflated);
        vec_finish(&job->packet);
    }
}
