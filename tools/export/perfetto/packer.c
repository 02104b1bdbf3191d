#include "export/perfetto/packer.h"

#include <errno.h>
#include <isa-l/igzip_lib.h>

#include "util/alloc.h"
#include "util/work_queue.h"

#define PACKET_COMPRESSED_PACKETS 50

struct perfetto_packer {
    struct work_queue work_queue;
    byte_buffer runs[WORK_QUEUE_SLOTS];
    byte_buffer *kept; /* or NULL */

    /* The rest is the other thread's. */
    FILE *out;
    int error;
    byte_buffer output;
    struct isal_zstream stream;
    _Alignas(16) uint8_t tables[ISAL_DEF_LVL2_DEFAULT];
};

/* Replaces the packets with one that holds them, if that is smaller. Perfetto reads only deflate.
 * ISA-L makes it as small as libdeflate's fastest level does, in 40% of the time. */
static void pack(struct perfetto_packer *packer, byte_buffer *packets)
{
    struct isal_zstream *stream = &packer->stream;

    vec_reserve(&packer->output, packets->count);
    isal_deflate_stateless_init(stream);
    stream->level = 2;
    stream->level_buf = packer->tables;
    stream->level_buf_size = sizeof(packer->tables);
    stream->gzip_flag = IGZIP_ZLIB;
    stream->end_of_stream = true;
    stream->next_in = packets->items;
    stream->next_out = packer->output.items;
    stream->avail_in = stream->avail_out = (uint32_t)packets->count;
    if (packets->count > UINT32_MAX || isal_deflate_stateless(stream) != COMP_OK)
        return;

    packets->count = 0;
    size_t packet = pb_begin(packets, PERFETTO_TRACE_PACKET);
    pb_bytes(packets, PACKET_COMPRESSED_PACKETS, packer->output.items, stream->total_out);
    pb_end(packets, packet);
}

static void write_run(void *user, size_t slot)
{
    struct perfetto_packer *packer = user;
    byte_buffer *packets = &packer->runs[slot];

    pack(packer, packets);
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

struct perfetto_packer *perfetto_packer_create_in_memory(byte_buffer *kept)
{
    struct perfetto_packer *packer = perfetto_packer_create(NULL);

    packer->kept = kept;
    return packer;
}

void perfetto_packer_destroy(struct perfetto_packer *packer)
{
    work_queue_finish(&packer->work_queue);
    if (packer->error)
        errno = packer->error;
    for (size_t i = 0; i < WORK_QUEUE_SLOTS; i++)
        vec_finish(&packer->runs[i]);
    vec_finish(&packer->output);
    free(packer);
}

void perfetto_packer_add(struct perfetto_packer *packer, byte_buffer *packets)
{
    byte_buffer *run = &packer->runs[work_queue_slot(&packer->work_queue)], empty = *run;

    if (!packets->count)
        return;
    if (packer->kept) {
        pack(packer, packets);
        vec_append(packer->kept, packets->items, packets->count);
        packets->count = 0;
        return;
    }
    *run = *packets;
    *packets = empty;
    work_queue_send(&packer->work_queue);
}
