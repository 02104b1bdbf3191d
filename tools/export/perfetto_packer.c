#include "export/perfetto_packer.h"

#include <errno.h>
#include <isa-l/igzip_lib.h>

#include "util/alloc.h"
#include "util/conveyor.h"

#define PACKET_COMPRESSED_PACKETS 50

struct perfetto_packer {
    struct conveyor conveyor;
    pb_buffer runs[CONVEYOR_SLOTS];

    /* The rest is the conveyor's. */
    FILE *out;
    int error;
    pb_buffer deflated, packet;
    struct isal_zstream stream;
    _Alignas(16) uint8_t tables[ISAL_DEF_LVL2_DEFAULT];
};

/* Perfetto reads only deflate. ISA-L makes it as small as libdeflate's fastest level does, in 40%
 * of the time. Fails if the run gets no smaller. */
static bool compress(struct perfetto_packer *packer, const pb_buffer *run)
{
    struct isal_zstream *stream = &packer->stream;

    vec_reserve(&packer->deflated, run->count);
    isal_deflate_stateless_init(stream);
    stream->level = 2;
    stream->level_buf = packer->tables;
    stream->level_buf_size = sizeof(packer->tables);
    stream->gzip_flag = IGZIP_ZLIB;
    stream->end_of_stream = true;
    stream->next_in = run->items;
    stream->next_out = packer->deflated.items;
    stream->avail_in = stream->avail_out = (uint32_t)run->count;
    if (run->count > UINT32_MAX || isal_deflate_stateless(stream) != COMP_OK)
        return false;

    packer->packet.count = 0;
    size_t packet = pb_begin(&packer->packet, PERFETTO_TRACE_PACKET);
    pb_bytes(&packer->packet, PACKET_COMPRESSED_PACKETS, packer->deflated.items, stream->total_out);
    pb_end(&packer->packet, packet);
    return true;
}

static void write_run(void *user, size_t slot)
{
    struct perfetto_packer *packer = user;
    pb_buffer *run = &packer->runs[slot];
    const pb_buffer *result = compress(packer, run) ? &packer->packet : run;

    if (fwrite(result->items, 1, result->count, packer->out) < result->count)
        packer->error = errno;
    run->count = 0;
}

struct perfetto_packer *perfetto_packer_create(FILE *out)
{
    struct perfetto_packer *packer = xcalloc(1, sizeof(*packer));

    packer->out = out;
    conveyor_init(&packer->conveyor, write_run, packer);
    return packer;
}

void perfetto_packer_destroy(struct perfetto_packer *packer)
{
    conveyor_finish(&packer->conveyor);
    if (packer->error)
        errno = packer->error;
    for (size_t i = 0; i < CONVEYOR_SLOTS; i++)
        vec_finish(&packer->runs[i]);
    vec_finish(&packer->deflated);
    vec_finish(&packer->packet);
    free(packer);
}

void perfetto_packer_add(struct perfetto_packer *packer, pb_buffer *packets)
{
    pb_buffer *run = &packer->runs[conveyor_slot(&packer->conveyor)], empty = *run;

    if (!packets->count)
        return;
    *run = *packets;
    *packets = empty;
    /* Only the last is short. */
    if (run->count < PERFETTO_RUN_SIZE)
        conveyor_flush(&packer->conveyor);
    else
        conveyor_send(&packer->conveyor);
}
