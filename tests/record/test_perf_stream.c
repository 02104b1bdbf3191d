/* A recording of many batches for the second thread, whose events are declared on the way. */
#include "support/unit.h"

#include <zstd.h>

#include "import/perf/perf_stream.h"
#include "util/alloc.h"
#include "util/bytes.h"

#define SAMPLES 30000
#define SAMPLES_PER_ROUND 1000
#define PACKED_PIECE 20000

struct sample {
    struct perf_event_header header;
    uint64_t id, ip, time_ns;
};

struct seen {
    uint64_t count, wrong;
};

static void put_event(byte_buffer *out, uint64_t id)
{
    struct perf_event_attr attr = {
        .size = sizeof(attr),
        .config = id,
        .sample_type = PERF_SAMPLE_IDENTIFIER | PERF_SAMPLE_IP | PERF_SAMPLE_TIME,
    };
    struct perf_event_header header = {PERF_USER_ATTR, 0, sizeof(header) + sizeof(attr) + 8};

    bytes_put(out, &header, sizeof(header));
    bytes_put(out, &attr, sizeof(attr));
    bytes_put(out, &id, sizeof(id));
}

/* As from two CPUs: each round has the even times first. A sample's address is its event's id. */
static void put_samples(byte_buffer *out, uint64_t id, uint64_t first_ns)
{
    const struct perf_event_header round = {PERF_USER_FINISHED_ROUND, 0, sizeof(round)};

    for (uint64_t i = 0; i < SAMPLES; i++) {
        uint64_t within = i % SAMPLES_PER_ROUND;
        struct sample sample = {
            .header = {PERF_RECORD_SAMPLE, 0, sizeof(sample)},
            .id = id,
            .ip = id,
            .time_ns = first_ns + i - within + 2 * within % SAMPLES_PER_ROUND +
                       2 * within / SAMPLES_PER_ROUND,
        };
        bytes_put(out, &sample, sizeof(sample));
        if (within == SAMPLES_PER_ROUND - 1)
            bytes_put(out, &round, sizeof(round));
    }
}

static void put_packed_samples(byte_buffer *out, uint64_t id, uint64_t first_ns)
{
    static uint8_t packed[ZSTD_COMPRESSBOUND(PACKED_PIECE)];
    byte_buffer plain = {0};

    put_samples(&plain, id, first_ns);
    for (size_t at = 0; at < plain.count; at += PACKED_PIECE) {
        size_t size = ZSTD_compress(packed, sizeof(packed), plain.items + at,
                                    MIN(PACKED_PIECE, plain.count - at), 1);
        struct perf_event_header header = {PERF_USER_COMPRESSED, 0, sizeof(header) + size};
        bytes_put(out, &header, sizeof(header));
        bytes_put(out, packed, size);
    }
    vec_finish(&plain);
}

static void check_sample(void *user, const struct perf_event *event,
                         const struct perf_record *record)
{
    struct seen *seen = user;

    seen->wrong += (uint64_t)record->time_ns != ++seen->count;
    seen->wrong += record->sample.ip != event->attr.config;
}

/* The later events make the header's list of them move. */
static void check_stream(void (*put)(byte_buffer *out, uint64_t id, uint64_t first_ns))
{
    const uint64_t header_size = 16, last_id = 20;
    struct perf_header header;
    struct seen seen = {0};
    byte_buffer bytes = {0};

    bytes_put(&bytes, PERF_FILE_MAGIC, 8);
    bytes_put(&bytes, &header_size, sizeof(header_size));
    put_event(&bytes, 1);
    put(&bytes, 1, 1);
    for (uint64_t id = 2; id <= last_id; id++)
        put_event(&bytes, id);
    put(&bytes, last_id, SAMPLES + 1);

    struct input_file file = {"file", bytes.items, bytes.count};
    assert_null(perf_header_init(&header, &file));
    struct perf_stream_end end = perf_stream_read(&file, &header, NULL, check_sample, &seen);
    perf_header_finish(&header);
    vec_finish(&bytes);

    assert_null(end.problem);
    assert_int_equal(seen.count, 2 * SAMPLES);
    assert_int_equal(seen.wrong, 0);
}

static void every_record_comes_once_in_order_and_with_its_event(void **state)
{
    check_stream(put_samples);
}

static void so_do_compressed_ones(void **state)
{
    check_stream(put_packed_samples);
}

int main(int argc, char **argv)
{
    const struct CMUnitTest tests[] = {
        TEST(every_record_comes_once_in_order_and_with_its_event),
        TEST(so_do_compressed_ones),
    };

    return RUN_TESTS(tests, NULL);
}
