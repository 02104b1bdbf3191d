#include "sideband_file.h"
#include "messages.h"
#include "unit.h"

#include <inttypes.h>
#include <stdio.h>

#include "import/sideband/reader.h"

#define MAX_SIZE 65536

static void *append(struct sideband_file *file, const void *bytes, size_t size)
{
    void *start = file->bytes + file->size;

    assert_true(file->size + SB_ALIGN(size) <= MAX_SIZE);
    if (size)
        memcpy(start, bytes, size);
    file->size += SB_ALIGN(size);
    return start;
}

struct sideband_file *sideband_file_create(void)
{
    struct sideband_file *file = scratch_alloc(sizeof(*file));
    struct sb_header header = {SB_MAGIC, SB_VERSION, sizeof(header), .closed = 1};
    struct sb_process process = {.time_ns = 1, .pid = SIDEBAND_PID, .pointer_bits = 64};

    file->bytes = scratch_alloc(MAX_SIZE);
    file->header = append(file, &header, sizeof(header));
    sideband_add_chunk(file, SB_STATE, 0, 1);
    SIDEBAND_ADD(file, SB_PROCESS, process, "game", 5);
    return file;
}

void sideband_add_chunk(struct sideband_file *file, enum sb_stream stream, uint32_t sequence,
                        int64_t written_ns)
{
    struct sb_chunk chunk = {SB_CHUNK_MAGIC, sizeof(chunk), stream, 0, sequence, written_ns};

    file->chunk = append(file, &chunk, sizeof(chunk));
}

struct sb_record *sideband_add_record(struct sideband_file *file, uint16_t type, const void *body,
                                      size_t body_size, const void *tail, size_t tail_size)
{
    struct sb_record header = {sizeof(header) + body_size + SB_ALIGN(tail_size), type, body_size};
    struct sb_record *record = append(file, &header, sizeof(header));

    append(file, body, body_size);
    append(file, tail, tail_size);
    file->chunk->records_size += header.size;
    return record;
}

static void finish_timeline(void *timeline)
{
    timeline_finish(timeline);
}

struct sideband_result *sideband_read(const void *bytes, size_t size)
{
    struct sideband_result *result = scratch_alloc(sizeof(*result));
    void *copy = memcpy(malloc(size + !size), bytes, size);
    struct input_file file = {"file", copy, size};

    timeline_init(&result->timeline);
    scratch_defer(finish_timeline, &result->timeline);

    messages_begin();
    result->ok = sideband_reader.recognises(&file) &&
                 sideband_reader.read(&result->timeline, &file, &(struct import_options){0});
    result->messages = messages_end();
    free(copy);
    return result;
}

static int compare_slices(const void *a, const void *b)
{
    const struct slice *left = a, *right = b;

    return left->begin_ns != right->begin_ns ? COMPARE(left->begin_ns, right->begin_ns)
                                             : COMPARE(right->end_ns, left->end_ns);
}

const char *sideband_slices(const struct sideband_result *result, enum category category)
{
    VEC(struct slice) slices = {0};
    const char *text = "";

    vec_foreach (slice, &result->timeline.slices) {
        if (slice->track && slice->category == category)
            vec_push(&slices, *slice);
    }
    vec_sort(&slices, compare_slices);
    vec_foreach (slice, &slices)
        text = scratch_printf("%s%s %" PRId64 "-%" PRId64 "%s%s\n", text,
                              strtab_get(&result->timeline.strings, slice->name), slice->begin_ns,
                              slice->end_ns, slice->flags & SLICE_INFERRED ? " inferred" : "",
                              slice->flags & SLICE_UNFINISHED ? " unfinished" : "");
    vec_finish(&slices);
    return text;
}

static void assert_sound(const void *bytes, size_t size)
{
    scratch_begin(NULL);
    struct sideband_result *result = sideband_read(bytes, size);
    bool sound = true;

    vec_foreach (slice, &result->timeline.slices)
        sound &= slice->begin_ns <= slice->end_ns && slice->track < result->timeline.tracks.count;
    scratch_end(NULL);
    assert_true(sound);
}

void sideband_read_all_damaged(const uint8_t *bytes, size_t size)
{
    static const uint32_t values[] = {0, 8, INT32_MAX, UINT32_MAX};
    uint8_t *copy = memcpy(scratch_alloc(size), bytes, size);

    for (size_t at = 0; at + sizeof(*values) <= size; at += sizeof(*values)) {
        assert_sound(bytes, at + at / 4 % 4);
        for (size_t i = 0; i < sizeof(values) / sizeof(*values); i++) {
            memcpy(copy + at, &values[i], sizeof(*values));
            assert_sound(copy, size);
        }
        memcpy(copy + at, bytes + at, sizeof(*values));
    }
}
