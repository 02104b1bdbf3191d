#include "import/unpacker.h"

#define ZLIB_CONST
#include <limits.h>
#include <stdlib.h>
#include <zlib.h>
#include <zstd.h>

#include "util/alloc.h"
#include "util/cursor.h"
#include "util/progress.h"

#define RELEASE_STEP (8 << 20)
#define GZIP_WINDOW_BITS (MAX_WBITS + 16)

struct unpacker {
    const struct input_file *file;
    /* Takes some of `in`, and returns how much of `out` it filled. */
    size_t (*step)(struct unpacker *unpacker, uint8_t *out, size_t size);
    struct cursor in;
    size_t released;
    uint64_t unpacked;
    bool inside_frame;
    const char *problem;
    z_stream gzip;
    ZSTD_DStream *zstd;
};

uint64_t unpacker_limit(size_t packed_size)
{
    return MAX((uint64_t)packed_size * UNPACKER_MAX_RATIO, UNPACKER_ANY_RATIO_SIZE);
}

static size_t copy_step(struct unpacker *unpacker, uint8_t *out, size_t size)
{
    size = MIN(size, unpacker->in.left);
    cursor_read(&unpacker->in, out, size);
    return size;
}

static size_t gzip_step(struct unpacker *unpacker, uint8_t *out, size_t size)
{
    z_stream *gzip = &unpacker->gzip;

    gzip->next_in = unpacker->in.at;
    gzip->avail_in = (uInt)MIN(unpacker->in.left, UINT_MAX);
    gzip->next_out = out;
    gzip->avail_out = (uInt)size;

    int result = inflate(gzip, Z_NO_FLUSH);
    cursor_take(&unpacker->in, (size_t)(gzip->next_in - unpacker->in.at));
    unpacker->inside_frame = result != Z_STREAM_END;
    /* Another member may follow, as after `cat a.gz b.gz`. */
    if (result == Z_STREAM_END)
        inflateReset(gzip);
    else if (result != Z_OK && result != Z_BUF_ERROR)
        unpacker->problem = "damaged";
    return (size_t)(gzip->next_out - out);
}

static size_t zstd_step(struct unpacker *unpacker, uint8_t *out, size_t size)
{
    ZSTD_inBuffer from = {unpacker->in.at, unpacker->in.left, 0};
    ZSTD_outBuffer to = {out, size, 0};
    size_t result = ZSTD_decompressStream(unpacker->zstd, &to, &from);

    cursor_take(&unpacker->in, from.pos);
    unpacker->inside_frame = result;
    if (ZSTD_isError(result))
        unpacker->problem = "damaged";
    return to.pos;
}

struct unpacker *unpacker_create(const struct input_file *file)
{
    struct unpacker *unpacker = xcalloc(1, sizeof(*unpacker));
    struct cursor start = cursor_over(file->bytes, file->size);

    *unpacker = (struct unpacker){.file = file, .step = copy_step, .in = start};
    uint32_t magic = cursor_u32(&start);
    bool ready = true;
    if ((magic & 0xffffff) == 0x088b1f) {
        unpacker->step = gzip_step;
        ready = inflateInit2(&unpacker->gzip, GZIP_WINDOW_BITS) == Z_OK;
    } else if (magic == ZSTD_MAGICNUMBER ||
               (magic & ZSTD_MAGIC_SKIPPABLE_MASK) == ZSTD_MAGIC_SKIPPABLE_START) {
        unpacker->step = zstd_step;
        unpacker->zstd = ZSTD_createDStream();
        ready = unpacker->zstd;
    }
    if (!ready)
        unpacker->problem = "no memory to unpack it";
    return unpacker;
}

void unpacker_destroy(struct unpacker *unpacker)
{
    if (!unpacker)
        return;
    if (unpacker->step == gzip_step)
        inflateEnd(&unpacker->gzip);
    ZSTD_freeDStream(unpacker->zstd);
    free(unpacker);
}

size_t unpacker_read(struct unpacker *unpacker, void *out, size_t size)
{
    size_t filled = 0;

    while (filled < size && !unpacker->problem && (unpacker->in.left || unpacker->inside_frame)) {
        size_t left = unpacker->in.left;
        size_t more = unpacker->step(unpacker, (uint8_t *)out + filled, size - filled);
        if (!more && left == unpacker->in.left && unpacker->inside_frame && !unpacker->problem)
            unpacker->problem = "cut off";
        filled += more;
    }

    size_t offset = unpacker->file->size - unpacker->in.left;
    progress_set(offset);
    if (offset - unpacker->released >= RELEASE_STEP) {
        input_file_release(unpacker->file, unpacker->released, offset);
        unpacker->released = offset;
    }
    unpacker->unpacked += filled;

    uint64_t *budget = unpacker->step == copy_step ? NULL : unpacker->file->unpack_budget;
    if (budget)
        *budget -= MIN(*budget, filled);
    if (unpacker->unpacked > unpacker_limit(offset) || (budget && !*budget))
        unpacker->problem = UNPACKER_TOO_TIGHT;
    return filled;
}

const char *unpacker_problem(const struct unpacker *unpacker, size_t *offset)
{
    *offset = unpacker->file->size - unpacker->in.left;
    return unpacker->problem;
}
