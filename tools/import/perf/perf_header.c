#include "import/perf/perf_header.h"

#include "util/alloc.h"

static struct cursor section_of(const struct input_file *file, struct perf_section section)
{
    struct cursor cursor = cursor_over(file->bytes, file->size);

    cursor_take(&cursor, section.offset);
    return cursor_split(&cursor, section.size);
}

static void add_event(struct perf_header *header, struct cursor attr, struct cursor ids)
{
    struct perf_event event = {0};

    cursor_read_sized(&attr, &event.attr, sizeof(event.attr), attr.left);
    vec_push(&header->events, event);
    while (ids.left >= 8)
        map_put(&header->event_ids, cursor_u64(&ids), 0, (uint32_t)header->events.count);
}

static string_id read_string(struct perf_header *header, struct cursor *cursor)
{
    struct cursor text = cursor_split(cursor, cursor_u32(cursor));

    return strtab_add_sized(&header->strings, (const char *)text.at, text.left);
}

static void read_build_id(struct perf_header *header, struct cursor record)
{
    struct perf_event_header head;

    cursor_read(&record, &head, sizeof(head));
    cursor_u32(&record); /* the pid, which only tells guests apart */
    const void *bytes = cursor_take(&record, BUILD_ID_MAX_SIZE);
    uint8_t size = (uint8_t)cursor_u32(&record);
    string_id path = strtab_add(&header->strings, cursor_string(&record));

    if (record.failed)
        return;
    vec_push(&header->build_ids,
             build_id_from(bytes, head.misc & PERF_MISC_BUILD_ID_SIZE ? size : BUILD_ID_MAX_SIZE));
    map_put(&header->build_id_indices, path, 0, (uint32_t)header->build_ids.count);
}

static void read_event_names(struct perf_header *header, struct cursor cursor)
{
    uint32_t count = cursor_u32(&cursor);
    uint32_t attr_size = cursor_u32(&cursor);

    for (size_t i = 0; i < MIN(count, header->events.count); i++) {
        cursor_take(&cursor, attr_size);
        uint64_t id_count = cursor_u32(&cursor);
        header->events.items[i].name = read_string(header, &cursor);
        cursor_take(&cursor, id_count * 8);
    }
}

static void read_feature(struct perf_header *header, uint64_t feature, struct cursor cursor)
{
    struct perf_event_header head;
    struct cursor record;

    switch (feature) {
    case PERF_FEATURE_TRACING_DATA:
        header->waking = perf_waking_format_find(cursor);
        break;
    case PERF_FEATURE_BUILD_ID:
        while (perf_record_next(&cursor, &head, &record))
            read_build_id(header, record);
        break;
    case PERF_FEATURE_OS_RELEASE:
        header->release = read_string(header, &cursor);
        break;
    case PERF_FEATURE_ARCH:
        header->machine = read_string(header, &cursor);
        break;
    case PERF_FEATURE_EVENT_NAMES:
        read_event_names(header, cursor);
        break;
    default:
        break;
    }
}

static void read_features(struct perf_header *header, const struct input_file *file,
                          uint64_t features, struct cursor sections)
{
    struct perf_section section;

    for (unsigned feature = 0; feature < 64; feature++) {
        if (!(features >> feature & 1))
            continue;
        cursor_read(&sections, &section, sizeof(section));
        struct cursor contents = section_of(file, section);
        header->cut_off |= sections.failed || contents.failed;
        read_feature(header, feature, contents);
    }
}

static void read_events(struct perf_header *header, const struct input_file *file,
                        const struct perf_file_header *head)
{
    struct cursor attrs = section_of(file, head->attrs);
    struct perf_section ids;
    size_t unused = file->size; /* the lists of ids cannot overlap */

    while (head->attr_size >= PERF_ATTR_SIZE_VER0 + sizeof(ids) && attrs.left >= head->attr_size) {
        struct cursor attr = cursor_split(&attrs, head->attr_size - sizeof(ids));
        cursor_read(&attrs, &ids, sizeof(ids));
        ids.size = MIN(ids.size, unused);
        unused -= (size_t)ids.size;
        add_event(header, attr, section_of(file, ids));
    }
}

const char *perf_header_init(struct perf_header *header, const struct input_file *file)
{
    struct cursor cursor = cursor_over(file->bytes, file->size), start = cursor;
    struct perf_file_header head;

    *header = (struct perf_header){0};
    if (!cursor_read_sized(&cursor, &head, sizeof(head), PERF_PIPE_HEADER_SIZE))
        return "cut off inside its header";
    if (memcmp(head.magic, PERF_FILE_MAGIC, sizeof(head.magic)) != 0)
        return "recorded on a big-endian machine, which qprof cannot read";
    if (head.size == PERF_PIPE_HEADER_SIZE) {
        header->records = cursor;
        return NULL;
    }

    cursor = start;
    if (!cursor_read_sized(&cursor, &head, sizeof(head), head.size))
        return "cut off inside its header";
    read_events(header, file, &head);
    if (!header->events.count)
        return "its list of events is missing or damaged";

    /* A recorder that was killed leaves a size that is 0 or too small, and no features. */
    cursor = start;
    cursor_take(&cursor, head.data.offset);
    header->records = cursor;
    header->cut_off = cursor.failed || head.data.size > cursor.left;
    header->unfinished = !head.data.size || !head.features[0];
    if (!header->unfinished && !header->cut_off) {
        header->records = cursor_split(&cursor, head.data.size);
        read_features(header, file, head.features[0], cursor);
    }
    return NULL;
}

void perf_header_finish(struct perf_header *header)
{
    vec_finish(&header->events);
    vec_finish(&header->build_ids);
    map_finish(&header->event_ids);
    map_finish(&header->build_id_indices);
    strtab_finish(&header->strings);
}

void perf_header_add_record(struct perf_header *header, struct cursor record,
                            struct cursor trailing)
{
    struct perf_event_header head;
    struct cursor fields = record;

    cursor_read(&fields, &head, sizeof(head));
    if (head.type == PERF_USER_ATTR) {
        struct cursor peek = fields;
        cursor_u32(&peek); /* the type comes before the size */
        uint32_t size = cursor_u32(&peek);
        struct cursor attr = cursor_split(&fields, size ? size : PERF_ATTR_SIZE_VER0);
        if (!attr.failed)
            add_event(header, attr, fields);
    } else if (head.type == PERF_USER_FEATURE) {
        uint64_t feature = cursor_u64(&fields);
        read_feature(header, feature, fields);
    } else if (head.type == PERF_USER_BUILD_ID) {
        read_build_id(header, record);
    } else if (head.type == PERF_USER_TRACING_DATA) {
        read_feature(header, PERF_FEATURE_TRACING_DATA, trailing);
    } else if (head.type == PERF_USER_TIME_CONV) {
        uint64_t shift = cursor_u64(&fields), multiplier = cursor_u64(&fields);
        header->tsc_tick_ns = shift < 64 ? (double)multiplier / (double)(1ull << shift) : 0;
    }
}

const struct perf_event *perf_header_find_event(const struct perf_header *header,
                                                struct cursor record)
{
    /* Records that perf makes up have the id 0, and the layout of the first event. */
    uint64_t id = perf_record_event_id(&header->events.items[0].attr, record);
    uint32_t number = id ? map_get(&header->event_ids, id, 0) : 1;
    return number ? &header->events.items[number - 1] : NULL;
}

struct build_id perf_header_build_id(struct perf_header *header, const char *path)
{
    uint32_t number = map_get(&header->build_id_indices, strtab_add(&header->strings, path), 0);

    return number ? header->build_ids.items[number - 1] : (struct build_id){0};
}
