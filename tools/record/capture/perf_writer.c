#include "record/capture/perf_writer.h"

#include <errno.h>
#include <sys/utsname.h>
#include <unistd.h>

#include "formats/perf_index.h"
#include "util/alloc.h"
#include "util/file.h"
#include "util/message.h"

#define ATTR_SIZE (PERF_ATTR_SIZE_VER5 + sizeof(struct perf_section))
#define DATA_OFFSET (sizeof(struct perf_file_header) + ATTR_SIZE)
/* A smaller file is soon read without one. */
#define LEAST_INDEXED_SIZE (4u << 20)

static struct perf_file_header make_header(uint64_t data_end, uint64_t features)
{
    struct perf_file_header header = {
        .size = sizeof(header),
        .attr_size = ATTR_SIZE,
        .attrs = {sizeof(header), ATTR_SIZE},
        .data = {DATA_OFFSET, data_end - DATA_OFFSET},
        .features = {features},
    };

    memcpy(header.magic, PERF_FILE_MAGIC, sizeof(header.magic));
    return header;
}

static bool update_header(struct folder_file *file, uint64_t data_end, uint64_t features)
{
    struct perf_file_header header = make_header(data_end, features);

    return folder_file_flush(file) &&
           pwrite(file->fd, &header, sizeof(header), 0) == sizeof(header);
}

bool perf_writer_init(struct perf_writer *writer, const struct folder *folder,
                      const struct perf_event_attr *attr)
{
    struct perf_file_header header = make_header(DATA_OFFSET, 0);
    struct perf_section no_ids = {0};

    *writer = (struct perf_writer){.folder = folder, .attr = *attr};
    writer->offset = writer->flushed_offset = DATA_OFFSET;
    writer->attr.sample_type = PERF_SAMPLE_IP | PERF_SAMPLE_TID | PERF_SAMPLE_TIME |
                               PERF_SAMPLE_CPU | PERF_SAMPLE_PERIOD | PERF_SAMPLE_CALLCHAIN;
    writer->attr.sample_regs_user = writer->attr.sample_stack_user = 0;
    writer->attr.exclude_callchain_user = 0;
    /* Readers take a chain of just this length to have been cut by the kernel. */
    if (attr->exclude_callchain_user)
        writer->attr.sample_max_stack = UINT16_MAX;

    if (!folder_file_init(&writer->file, folder, PERF_FILE_NAME))
        return false;
    writer->file.outlasts_failures = true;
    folder_file_write(&writer->file, &header, sizeof(header));
    folder_file_write(&writer->file, &writer->attr, PERF_ATTR_SIZE_VER5);
    folder_file_write(&writer->file, &no_ids, sizeof(no_ids));
    folder_file_flush(&writer->file);
    return true;
}

void perf_writer_add(struct perf_writer *writer, struct cursor record)
{
    folder_file_write(&writer->file, record.at, record.left);
    writer->offset += record.left;
}

void perf_writer_add_sample(struct perf_writer *writer, struct cursor record)
{
    perf_writer_add(writer, record);
    writer->sample_count++;
}

static void put_sample(byte_buffer *out, const struct perf_record *record, struct cursor chain)
{
    const uint64_t fields[] = {
        record->sample.ip,         (uint64_t)(uint32_t)record->tid << 32 | (uint32_t)record->pid,
        (uint64_t)record->time_ns, record->cpu,
        record->sample.period,     chain.left / 8,
    };
    struct perf_event_header header = {PERF_RECORD_SAMPLE, record->misc,
                                       (uint16_t)(sizeof(header) + sizeof(fields) + chain.left)};

    bytes_put(out, &header, sizeof(header));
    bytes_put(out, fields, sizeof(fields));
    bytes_put(out, chain.at, chain.left);
}

struct cursor perf_writer_encode_sample(struct perf_writer *writer,
                                        const struct perf_record *sample, struct cursor chain)
{
    writer->record.count = 0;
    put_sample(&writer->record, sample, chain);
    return bytes_cursor(&writer->record);
}

void perf_writer_replace_sample(struct perf_writer *writer, uint64_t offset,
                                const struct perf_record *sample, struct cursor chain)
{
    vec_push(&writer->replacement_offsets, offset);
    put_sample(&writer->replacements, sample, chain);
}

bool perf_writer_flush(struct perf_writer *writer)
{
    struct perf_event_header round = {PERF_USER_FINISHED_ROUND, 0, sizeof(round)};

    perf_writer_add(writer, cursor_over(&round, sizeof(round)));
    if (!update_header(&writer->file, writer->offset, 0))
        return false;
    writer->flushed_offset = writer->offset;
    writer->flushed_sample_count = writer->sample_count;
    return true;
}

static void put_text(byte_buffer *out, const char *text)
{
    byte_buffer padded = {0};

    bytes_string(&padded, text);
    bytes_align(&padded, 4);
    bytes_u32(out, (uint32_t)padded.count);
    bytes_put(out, padded.items, padded.count);
    vec_finish(&padded);
}

/* There is no host name, and perf needs none. */
static bool write_features(struct folder_file *file, uint64_t data_end)
{
    struct utsname system = {0};

    uname(&system);
    const struct {
        enum perf_feature number;
        const char *text;
    } features[] = {
        {PERF_FEATURE_OS_RELEASE, system.release},
        {PERF_FEATURE_VERSION, "qprof " QPROF_VERSION},
        {PERF_FEATURE_ARCH, system.machine},
        {PERF_FEATURE_CPU_COUNT, NULL},
    };
    uint64_t start = data_end + ARRAY_SIZE(features) * sizeof(struct perf_section), bits = 0;
    byte_buffer contents = {0};

    for (size_t i = 0; i < ARRAY_SIZE(features); i++) {
        struct perf_section section = {.offset = start + contents.count};
        if (features[i].text) {
            put_text(&contents, features[i].text);
        } else {
            bytes_u32(&contents, (uint32_t)sysconf(_SC_NPROCESSORS_CONF));
            bytes_u32(&contents, (uint32_t)sysconf(_SC_NPROCESSORS_ONLN));
        }
        section.size = start + contents.count - section.offset;
        folder_file_write(file, &section, sizeof(section));
        bits |= 1ull << features[i].number;
    }
    folder_file_write(file, contents.items, contents.count);
    vec_finish(&contents);
    return update_header(file, data_end, bits);
}

/* The file is whole without it, so a failure does not matter. */
static void append_index(const struct perf_writer *writer, struct folder_file *file,
                         uint64_t data_end)
{
    struct input_file written;
    byte_buffer index = {0};

    if (data_end < LEAST_INDEXED_SIZE || input_file_init(&written, file->path))
        return;

    struct cursor records = cursor_over(written.bytes, MIN(written.size, (size_t)data_end));
    cursor_take(&records, DATA_OFFSET);
    if (perf_index_build(&index, &written, records, &writer->attr) &&
        pwrite(file->fd, index.items, index.count, file->size) == (ssize_t)index.count)
        file->size += (off_t)index.count;
    vec_finish(&index);
    input_file_finish(&written);
}

/* Returns where the copy's data ends. */
static uint64_t copy_with_replacements(const struct perf_writer *writer, struct cursor old,
                                       struct folder_file *copy)
{
    struct cursor replacements = bytes_cursor(&writer->replacements), record = {0};
    struct perf_event_header header;
    uint64_t data_end = writer->offset;

    vec_foreach (offset, &writer->replacement_offsets) {
        struct cursor same = cursor_split(&old, *offset - (writer->offset - old.left));
        folder_file_write(copy, same.at, same.left);
        perf_record_next(&old, &header, &record);
        data_end -= record.left;
        perf_record_next(&replacements, &header, &record);
        folder_file_write(copy, record.at, record.left);
        data_end += record.left;
    }
    folder_file_write(copy, old.at, old.left);
    return data_end;
}

/* The new samples are longer, so the file is written again. If that fails, the first one stays. */
static void apply_replacements(const struct perf_writer *writer)
{
    struct input_file old;
    struct folder_file copy;

    if (input_file_init(&old, writer->file.path))
        return;
    if (folder_file_init(&copy, writer->folder, PERF_FILE_NAME ".new")) {
        struct cursor data = cursor_over(old.bytes, MIN(old.size, (size_t)writer->offset));
        uint64_t data_end = copy_with_replacements(writer, data, &copy);
        bool is_written = write_features(&copy, data_end);
        if (is_written)
            append_index(writer, &copy, data_end);
        if (!is_written || rename(copy.path, writer->file.path))
            unlink(copy.path);
    }
    folder_file_finish(&copy);
    input_file_finish(&old);
}

void perf_writer_finish(struct perf_writer *writer)
{
    struct folder_file *file = &writer->file;

    if (!perf_writer_flush(writer) || !write_features(file, writer->offset)) {
        /* The header tells of nothing after this, where a record may be cut. */
        file->outlasts_failures = false;
        if (file->size > (off_t)writer->flushed_offset &&
            ftruncate(file->fd, (off_t)writer->flushed_offset))
            message("%s: ends in a part of a record: %s", file->path, strerror(errno));
    } else if (writer->replacement_offsets.count) {
        apply_replacements(writer);
    } else {
        append_index(writer, file, writer->offset);
    }
    folder_file_finish(&writer->file);
    vec_finish(&writer->record);
    vec_finish(&writer->replacement_offsets);
    vec_finish(&writer->replacements);
}
