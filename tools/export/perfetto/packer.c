#include "export/perfetto/packer.h"

#include <errno.h>
#include <isa-l/igzip_lib.h>

#include "util/alloc.h"
#include "util/work_queue.h"

#define PACKET_COMPRESSED_PACKETS 50

struct deflater {
    pb_buffer output;
    struct isal_zstream stream;
    _Alignas(16) uint8_t tables[ISAL_DEF_LVL2_DEFAULT];
};

struct perfetto_packer {
    struct work_queue work_queue;
    struct packet_run {
        pb_buffer packets;
        bool is_packed;
    } runs[WORK_QUEUE_SLOTS];
    struct deflater callers_deflater;

    /* The rest is the work_queue's. */
    struct deflater deflater;
    FILE *out;
    int error;
};

/* Replaces the packets with one that holds them, if that is smaller. Perfetto reads only deflate.
 * ISA-L makes it as small as libdeflate's fastest level does, in 40% of the time. */
static void pack(struct deflater *deflater, pb_buffer *packets)
{
    struct isal_zstream *stream = &deflater->stream;

    vec_reserve(&deflater->output, packets->count);
    isal_deflate_stateless_init(stream);
    stream->level = 2;
    stream->level_buf = deflater->tables;
    stream->level_buf_size = sizeof(deflater->tables);
    stream->gzip_flag = IGZIP_ZLIB;
    stream->end_of_stream = true;
    stream->next_in = packets->items;
    stream->next_out = deflater->output.items;
    stream->avail_in = stream->avail_out = (uint32_t)packets->count;
    if (packets->count > UINT32_MAX || isal_deflate_stateless(stream) != COMP_OK)
        return;

    packets->count = 0;
    size_t packet = pb_begin(packets, PERFETTO_TRACE_PACKET);
    pb_bytes(packets, PACKET_COMPRESSED_PACKETS, deflater->output.items, stream->total_out);
    pb_end(packets, packet);
}

static void write_run(void *user, size_t slot)
{
    struct perfetto_packer *packer = user;
    pb_buffer *packets = &packer->runs[slot].packets;

    if (!packer->runs[slot].is_packed)
        pack(&packer->deflater, packets);
    if (fwrite(packets->items, 1, packets->count, packer->out) < packets->count)
        packer->error = errno;
    packets->count = 0;
}

struct perfetto_packer *perfetto_packer_create(FILE *out)
{
    struct perfetto_packer *packer = xcalloc(1, sizeof(*packer));

    packer->out = out;
    work_queue_init(&packer->work_queue, write_run, packer);
    return packer;
}

void perfetto_packer_destroy(struct perfetto_packer *packer)
{
    work_queue_finish(&packer->work_queue);
    if (packer->error)
        errno = packer->error;
    for (size_t i = 0; i < WORK_QUEUE_SLOTS; i++)
        vec_finish(&packer->runs[i].packets);
    vec_finish(&packer->callers_deflater.output);
    vec_finish(&packer->deflater.output);
    free(packer);
}

void perfetto_packer_add(struct perfetto_packer *packer, pb_buffer *packets)
{
    struct packet_run *run = &packer->runs[work_queue_slot(&packer->work_queue)];
    pb_buffer empty = run->packets;
    bool is_last = packets->count < PERFETTO_RUN_SIZE;

    if (!packets->count)
        return;
    /* The caller helps when it would otherwise wait. */
    run->is_packed = is_last || !work_queue_has_room(&packer->work_queue);
    if (run->is_packed)
        pack(&packer->callers_deflater, packets);
    run->packets = *packets;
    *packets = empty;
    if (is_last)
        work_queue_flush(&packer->work_queue);
    else
        work_queue_send(&packer->work_queue);
}
