#include "privacy/copy.h"

#include "formats/sideband_walk.h"
#include "import/jit/readers.h"
#include "import/notes/record_notes.h"
#include "import/perf/perf_data.h"
#include "import/perf/perf_script.h"
#include "import/sideband/reader.h"
#include "import/wine/log.h"
#include "import/wine/queue_profile.h"

void copy_plain(struct copy *copy, struct cursor bytes)
{
    if (copy->write && bytes.left)
        copy->write(copy->user, bytes.at, bytes.left);
    copy->size += bytes.left;
}

char *copy_draft(struct copy *copy, struct cursor bytes)
{
    vec_reserve(&copy->draft, bytes.left + 1);
    cursor_read_sized(&bytes, copy->draft.items, bytes.left + 1, bytes.left);
    return copy->draft.items;
}

void copy_masked(struct copy *copy, struct cursor bytes)
{
    char *draft = copy_draft(copy, bytes);

    user_names_hide(copy->names, draft, bytes.left);
    copy_plain(copy, cursor_over(draft, bytes.left));
}

void copy_masked_after(struct copy *copy, struct cursor bytes, size_t head_size)
{
    copy_plain(copy, cursor_split(&bytes, MIN(head_size, bytes.left)));
    copy_masked(copy, bytes);
}

/* Only tails hold text. Those of calls and batches, which are most of a file, hold numbers. */
static void copy_sideband_records(struct copy *copy, struct cursor records)
{
    struct cursor start = records, tail;
    union body body;
    uint16_t type;

    while (next_record(&records, &type, &body, &tail)) {
        if (!tail.left || type == SB_CALL || type == SB_BATCH_TIMES)
            continue;
        copy_plain(copy, bytes_between(start.at, tail.at));
        copy_masked(copy, tail);
        start = records;
    }
    copy_plain(copy, bytes_between(start.at, records.at));
    copy_masked(copy, records);
}

static void copy_sideband(struct copy *copy, const struct input_file *file)
{
    struct cursor rest = cursor_over(file->bytes, file->size), start = rest, records;
    struct sb_header header;
    struct sb_chunk chunk;

    if (next_header(&rest, &header)) {
        for (; next_chunk(&rest, &chunk, &records); start = rest) {
            copy_plain(copy, bytes_between(start.at, records.at));
            copy_sideband_records(copy, records);
        }
    }
    copy_masked(copy, start);
}

bool copy_source(struct copy *copy, const struct source *source)
{
    static const struct {
        const struct reader *reader;
        void (*copy)(struct copy *copy, const struct input_file *file);
    } formats[] = {
        {&record_notes_reader, copy_notes},  {&sideband_reader, copy_sideband},
        {&jitdump_reader, copy_jitdump},     {&perf_map_reader, copy_lines},
        {&perf_data_reader, copy_perf_data}, {&perf_script_reader, copy_perf_script},
        {&wine_log_reader, copy_wine_log},   {&queue_profile_reader, copy_lines},
    };

    for (size_t i = 0; i < ARRAY_SIZE(formats); i++) {
        if (formats[i].reader == source->reader) {
            formats[i].copy(copy, &source->file);
            input_file_release(&source->file, 0, source->file.size);
            return true;
        }
    }
    return false;
}

void copy_finish(struct copy *copy)
{
    vec_finish(&copy->draft);
}
