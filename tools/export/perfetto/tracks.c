#include "export/perfetto/tracks.h"

#include <string.h>

#include "export/perfetto/event.h"
#include "export/trace/lanes.h"
#include "util/alloc.h"
#include "util/prefetch.h"
#include "util/progress.h"

enum {
    PACKET_TRACK_DESCRIPTOR = 60,

    DESCRIPTOR_UUID = 1,
    DESCRIPTOR_NAME = 2,
    DESCRIPTOR_PROCESS = 3,
    DESCRIPTOR_THREAD = 4,
    DESCRIPTOR_PARENT = 5,
    DESCRIPTOR_COUNTER = 8,
    PROCESS_PID = 1,
    PROCESS_NAME = 6,
    THREAD_PID = 1,
    THREAD_TID = 2,
    THREAD_NAME = 5,
};

/* Each event has one, so they are kept short. The low two bits tell the kinds apart. */
static uint64_t process_uuid(process_id process)
{
    return (uint64_t)process << 2 | 1;
}

static uint64_t thread_uuid(thread_id thread)
{
    return (uint64_t)thread << 2 | 2;
}

uint64_t perfetto_track_uuid(const struct timeline *timeline, track_id id, uint32_t lane)
{
    const struct track *track = &timeline->tracks.items[id];

    return track->kind == TRACK_THREAD && !lane ? thread_uuid(track->thread)
                                                : ((uint64_t)lane << 30 | id) << 2;
}

static void put_name(struct perfetto_writer *writer, uint32_t field, string_id name)
{
    if (name)
        pb_string(&writer->packet, field, strtab_get(&writer->timeline->strings, name));
}

static void describe_process(struct perfetto_writer *writer, process_id id)
{
    const struct process *process = &writer->timeline->processes.items[id];
    pb_buffer *packet = &writer->packet;
    size_t descriptor = pb_begin(packet, PACKET_TRACK_DESCRIPTOR);

    pb_uint(packet, DESCRIPTOR_UUID, process_uuid(id));
    size_t details = pb_begin(packet, DESCRIPTOR_PROCESS);
    pb_uint(packet, PROCESS_PID, (uint64_t)process->pid);
    put_name(writer, PROCESS_NAME, process->name);
    pb_end(packet, details);
    pb_end(packet, descriptor);
    perfetto_writer_emit(writer);
}

static void describe_thread(struct perfetto_writer *writer, thread_id id)
{
    const struct thread *thread = &writer->timeline->threads.items[id];
    pb_buffer *packet = &writer->packet;
    size_t descriptor = pb_begin(packet, PACKET_TRACK_DESCRIPTOR);

    pb_uint(packet, DESCRIPTOR_UUID, thread_uuid(id));
    size_t details = pb_begin(packet, DESCRIPTOR_THREAD);
    pb_uint(packet, THREAD_PID, (uint64_t)writer->timeline->processes.items[thread->process].pid);
    pb_uint(packet, THREAD_TID, (uint64_t)thread->tid);
    put_name(writer, THREAD_NAME, thread->name);
    pb_end(packet, details);
    pb_end(packet, descriptor);
    perfetto_writer_emit(writer);
}

/* The UI merges lanes that have the same name and parent. A second descriptor of one tid would
 * make a second thread, so a thread's extra lanes are its children. */
void perfetto_describe_lane(struct perfetto_writer *writer, track_id id, uint32_t lane)
{
    const struct timeline *timeline = writer->timeline;
    const struct track *track = &timeline->tracks.items[id];
    pb_buffer *packet = &writer->packet;
    size_t descriptor = pb_begin(packet, PACKET_TRACK_DESCRIPTOR);

    pb_uint(packet, DESCRIPTOR_UUID, perfetto_track_uuid(timeline, id, lane));
    put_name(writer, DESCRIPTOR_NAME, track->name);
    if (track->kind == TRACK_THREAD)
        pb_uint(packet, DESCRIPTOR_PARENT, thread_uuid(track->thread));
    else if (track->parent)
        pb_uint(packet, DESCRIPTOR_PARENT, perfetto_track_uuid(timeline, track->parent, 0));
    else if (track->process)
        pb_uint(packet, DESCRIPTOR_PARENT, process_uuid(track->process));
    if (track->kind == TRACK_COUNTER)
        pb_bytes(packet, DESCRIPTOR_COUNTER, NULL, 0);
    pb_end(packet, descriptor);
    perfetto_writer_emit(writer);
}

static void describe_tracks(struct perfetto_writer *writer, const lane_events *events)
{
    const struct timeline *timeline = writer->timeline;
    struct map described = {0};

    for (process_id id = 1; id < timeline->processes.count; id++)
        describe_process(writer, id);
    for (thread_id id = 1; id < timeline->threads.count; id++)
        describe_thread(writer, id);
    for (track_id id = 1; id < timeline->tracks.count; id++) {
        if (timeline->tracks.items[id].kind != TRACK_THREAD)
            perfetto_describe_lane(writer, id, 0);
    }
    vec_foreach (event, events) {
        track_id track = timeline->slices.items[event->slice].track;
        if (event->lane && !map_get(&described, track, event->lane)) {
            map_put(&described, track, event->lane, 1);
            perfetto_describe_lane(writer, track, event->lane);
        }
    }
    map_finish(&described);
}

/* Returns what to pass to end_event(). */
PB_INLINE size_t begin_event(pb_buffer *packet, int64_t time_ns, uint32_t type, uint64_t track)
{
    uint8_t *out = pb_put_uint(pb_room(packet, 4), PACKET_TIMESTAMP, (uint64_t)time_ns);
    uint8_t *fields = pb_put_begin(out, PACKET_TRACK_EVENT);
    size_t start = (size_t)(fields - packet->items);

    pb_commit(packet, pb_put_uint(pb_put_uint(fields, EVENT_TYPE, type), EVENT_TRACK, track));
    return start;
}

PB_INLINE void end_event(struct perfetto_writer *writer, size_t start)
{
    pb_end(&writer->packet, start);
    perfetto_writer_emit(writer);
}

static void put_arg(struct perfetto_writer *writer, uint32_t key_id, const char *key,
                    enum arg_type type, uint64_t value)
{
    static const uint32_t fields[] = {
        [ARG_INT] = ANNOTATION_INT,           [ARG_UINT] = ANNOTATION_UINT,
        [ARG_BOOL] = ANNOTATION_BOOL,         [ARG_HANDLE] = ANNOTATION_POINTER,
        [ARG_STRING] = ANNOTATION_STRING_IID,
    };
    uint64_t name_iid = perfetto_writer_intern(writer, INTERNED_ANNOTATION_NAMES, key_id, key);

    if (type == ARG_STRING) {
        const char *text = strtab_get(&writer->timeline->strings, (string_id)value);
        value = perfetto_writer_intern(writer, INTERNED_ANNOTATION_STRINGS, (string_id)value, text);
    }
    pb_commit(&writer->packet,
              perfetto_put_annotation(pb_room(&writer->packet, 3), name_iid, fields[type], value));
}

static void put_slice_details(struct perfetto_writer *writer, const struct slice *slice)
{
    const struct timeline *timeline = writer->timeline;

    pb_uint(&writer->packet, EVENT_CATEGORY_IID,
            perfetto_writer_intern(writer, INTERNED_CATEGORIES, slice->category,
                                   category_name(slice->category)));
    pb_uint(&writer->packet, EVENT_NAME_IID,
            perfetto_writer_intern(writer, INTERNED_EVENT_NAMES, slice->name,
                                   strtab_get(&timeline->strings, slice->name)));
    for (uint32_t i = 0; i < slice->arg_count; i++) {
        const struct arg *arg = &timeline->args.items[slice->first_arg + i];
        put_arg(writer, arg->key, strtab_get(&timeline->strings, arg->key), arg->type, arg->value);
    }
    if (slice->flags & SLICE_INFERRED)
        put_arg(writer, ID_INFERRED, "inferred", ARG_BOOL, true);
    if (slice->flags & SLICE_UNFINISHED)
        put_arg(writer, ID_UNFINISHED, "unfinished", ARG_BOOL, true);
}

/* Slices that say the same often share their arguments, as a log's do. */
struct details_cache {
    struct {
        struct slice slice;
        uint8_t size;
        uint8_t bytes[63];
    } entries[1024];
};

static bool says_the_same(const struct slice *one, const struct slice *other)
{
    return one->name == other->name && one->first_arg == other->first_arg &&
           one->arg_count == other->arg_count && one->category == other->category &&
           one->flags == other->flags;
}

static void put_cached_details(struct perfetto_writer *writer, struct details_cache *cache,
                               const struct slice *slice)
{
    __typeof__(*cache->entries) *entry =
        &cache->entries[slice->first_arg % ARRAY_SIZE(cache->entries)];
    pb_buffer *packet = &writer->packet;
    size_t start = packet->count;

    if (entry->size && says_the_same(&entry->slice, slice)) {
        vec_reserve(packet, sizeof(entry->bytes));
        memcpy(packet->items + start, entry->bytes, sizeof(entry->bytes));
        packet->count += entry->size;
        return;
    }
    put_slice_details(writer, slice);
    if (packet->count - start <= sizeof(entry->bytes)) {
        entry->slice = *slice;
        entry->size = (uint8_t)(packet->count - start);
        memcpy(entry->bytes, packet->items + start, entry->size);
    }
}

static void write_slices(struct perfetto_writer *writer, const lane_events *events)
{
    const struct timeline *timeline = writer->timeline;
    pb_buffer *packet = &writer->packet;
    flow_ends flows = lanes_place_flows(timeline, events);
    struct details_cache *cache = xcalloc(1, sizeof(*cache));
    size_t next_flow = 0;

    for (size_t i = 0; i < events->count; i++) {
        const struct lane_event *event = &events->items[i];
        const struct slice *slice = &timeline->slices.items[event->slice];
        bool instant = slice->end_ns == slice->begin_ns;

        if (i + LANE_LOOKAHEAD < events->count)
            prefetch(&timeline->slices.items[event[LANE_LOOKAHEAD].slice]);
        progress_set(i);
        size_t fields = begin_event(packet, event->end ? slice->end_ns : slice->begin_ns,
                                    event->end ? TYPE_END
                                    : instant  ? TYPE_INSTANT
                                               : TYPE_BEGIN,
                                    perfetto_track_uuid(timeline, slice->track, event->lane));
        if (!event->end)
            put_cached_details(writer, cache, slice);
        for (; next_flow < flows.count && flows.items[next_flow].event == i; next_flow++) {
            const struct flow_end *end = &flows.items[next_flow];
            pb_fixed64(packet, end->terminating ? EVENT_TERMINATING_FLOW : EVENT_FLOW, end->flow);
        }
        end_event(writer, fields);
    }
    free(cache);
    vec_finish(&flows);
}

static void write_counter_value(struct perfetto_writer *writer, const struct counter_value *value)
{
    size_t fields = begin_event(&writer->packet, value->time_ns, TYPE_COUNTER,
                                perfetto_track_uuid(writer->timeline, value->track, 0));

    pb_double(&writer->packet, EVENT_DOUBLE_COUNTER, value->value);
    end_event(writer, fields);
}

void perfetto_write_tracks(struct perfetto_writer *writer)
{
    progress_step(2 * writer->timeline->slices.count, "writing slices");
    lane_events events = lanes_lay_out(writer->timeline);

    describe_tracks(writer, &events);
    write_slices(writer, &events);
    vec_foreach (value, &writer->timeline->counter_values)
        write_counter_value(writer, value);
    vec_finish(&events);
}
