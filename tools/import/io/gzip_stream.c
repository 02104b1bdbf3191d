#include "import/io/gzip_stream.h"

#include "util/alloc.h"

bool gzip_recognises(struct cursor bytes)
{
    return bytes.left >= 3 && !memcmp(bytes.at, "\x1f\x8b\x08", 3);
}

void gzip_stream_init(struct gzip_stream *stream, struct cursor bytes)
{
    stream->in = bytes;
    stream->problem = NULL;
    isal_inflate_init(&stream->state);
    stream->state.crc_flag = ISAL_GZIP;
}

size_t gzip_stream_read(struct gzip_stream *stream, void *out, uint32_t size)
{
    struct inflate_state *state = &stream->state;
    size_t filled = 0;

    while (!filled && !stream->problem) {
        if (state->block_state == ISAL_BLOCK_FINISH) {
            /* Another member may follow, as after `cat a.gz b.gz`. */
            if (!gzip_recognises(stream->in))
                break;
            gzip_stream_init(stream, stream->in);
        }
        state->next_in = (uint8_t *)stream->in.at;
        state->avail_in = (uint32_t)MIN(stream->in.left, INT32_MAX);
        state->next_out = out;
        state->avail_out = size;

        int result = isal_inflate(state);
        size_t taken = (size_t)(state->next_in - stream->in.at);
        cursor_take(&stream->in, taken);
        filled = size - MIN(state->avail_out, size);
        if (result != ISAL_DECOMP_OK)
            stream->problem = "damaged";
        else if (!filled && !taken && state->block_state != ISAL_BLOCK_FINISH)
            stream->problem = "cut off";
    }
    return filled;
}
