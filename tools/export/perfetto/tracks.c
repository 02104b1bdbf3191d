#include "export/perfetto/tracks.h"

#include "export/trace/lanes.h"
#include "util/alloc.h"
#include "util/progress.h"

enum {
    PACKET_TRACK_DESCRIPTOR = 60,

    DESCRIPTOR_UUID = 1,
    DESCRIPTOR_NAME = 2,
    DESCRIPTOR_PROCESS = 3,
    DESCRIPTOR_THREAD = 4,
    DESCRIPTOR_PARENT = 5,
    DESCRIPTOR_COUNTER = 8,
    COUNTER_UNIT_NAME = 6,
    PROCESS_PID = 1,
    PROCESS_NAME = 6,
    THREAD_PID = 1,
    THREAD_TID = 2,
    THREAD_NAME = 5,
};

enum {
    PACKET_TRACK_EVENT = 11,

    EVENT_CATEGORY_IID = 3,
    EVENT_ANNOTATION = 4,
    EVENT_TYPE = 9,
    EVENT_NAME_IID = 10,
    EVENT_TRACK = 11,
    EVENT_DOUBLE_COUNTER = 44,
    EVENT_FLOW = 47,
    EVENT_TERMINATING_FLOW = 48,
    TYPE_BEGIN = 1,
    TYPE_END = 2,
    TYPE_INSTANT = 3,
    TYPE_COUNTER = 4,

    ANNOTATION_NAME_IID = 1,
    ANNOTATION_BOOL = 2,
    ANNOTATION_UINT = 3,
    ANNOTATION_INT = 4,
    ANNOTATION_POINTER = 7,
    ANNOTATION_STRING_IID = 17,

    INTERNED_CATEGORIES = 1,
    INTERNED_EVENT_NAMES = 2,
    INTERNED_ANNOTATION_NAMES = 3,
    INTERNED_ANNOTATION_STRINGS = 29,
};

/* Interning ids for the names of annotations. Those in the timeline's string table come last. */
enum {
    ID_INFERRED,
    ID_UNFINISHED,
    ID_SAMPLES,
    ID_FIRST_STRING,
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

static uint64_t track_uuid(const struct timeline *timeline, track_id id, uint32_t lane)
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
    byte_buffer *packet = &writer->packet;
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
    byte_buffer *packet = &writer->packet;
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
static void describe_lane(struct perfetto_writer *writer, track_id id, uint32_t lane)
{
    const struct timeline *timeline = writer->timeline;
    const struct track *track = &timeline->tracks.items[id];
    byte_buffer *packet = &writer->packet;
    size_t descriptor = pb_begin(packet, PACKET_TRACK_DESCRIPTOR);

    pb_uint(packet, DESCRIPTOR_UUID, track_uuid(timeline, id, lane));
    put_name(writer, DESCRIPTOR_NAME, track->name);
    if (track->kind == TRACK_THREAD)
        pb_uint(packet, DESCRIPTOR_PARENT, thread_uuid(track->thread));
    else if (track->parent)
        pb_uint(packet, DESCRIPTOR_PARENT, track_uuid(timeline, track->parent, 0));
    else if (track->process)
        pb_uint(packet, DESCRIPTOR_PARENT, process_uuid(track->process));
    if (track->kind == TRACK_COUNTER) {
        size_t counter = pb_begin(packet, DESCRIPTOR_COUNTER);
        put_name(writer, COUNTER_UNIT_NAME, timeline->counters.items[track->counter].unit);
        pb_end(packet, counter);
    }
    pb_end(packet, descriptor);
    perfetto_writer_emit(writer);
}

static void describe_tracks(struct perfetto_writer *writer)
{
    const struct timeline *timeline = writer->timeline;

    for (process_id id = 1; id < timeline->processes.count; id++)
        describe_process(writer, id);
    for (thread_id id = 1; id < timeline->threads.count; id++)
        describe_thread(writer, id);
    for (track_id id = 1; id < timeline->tracks.count; id++) {
        if (timeline->tracks.items[id].kind != TRACK_THREAD)
            describe_lane(writer, id, 0);
    }
}

/* Describes an extra lane at its first event. Returns what to pass to end_event(). */
static size_t begin_event(struct perfetto_writer *writer, uint32_t type, track_id track,
                          uint32_t lane)
{
    byte_buffer *packet = &writer->packet;

    if (lane && !map_get(&writer->described_lanes, track, lane)) {
        map_put(&writer->described_lanes, track, lane, 1);
        describe_lane(writer, track, lane);
    }

    size_t start = pb_begin(packet, PACKET_TRACK_EVENT);
    pb_uint(packet, EVENT_TYPE, type);
    pb_uint(packet, EVENT_TRACK, track_uuid(writer->timeline, track, lane));
    return start;
}

static void end_event(struct perfetto_writer *writer, size_t start, int64_t time_ns)
{
    pb_end(&writer->packet, start);
    pb_uint(&writer->packet, PACKET_TIMESTAMP, (uint64_t)time_ns);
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

    size_t annotation = pb_begin(&writer->packet, EVENT_ANNOTATION);
    pb_uint(&writer->packet, ANNOTATION_NAME_IID, name_iid);
    pb_uint(&writer->packet, fields[type], value);
    pb_end(&writer->packet, annotation);
}

static void put_title(struct perfetto_writer *writer, enum category category, string_id name)
{
    pb_uint(&writer->packet, EVENT_CATEGORY_IID,
            perfetto_writer_intern(writer, INTERNED_CATEGORIES, category, category_name(category)));
    pb_uint(&writer->packet, EVENT_NAME_IID,
            perfetto_writer_intern(writer, INTERNED_EVENT_NAMES, name,
                                   strtab_get(&writer->timeline->strings, name)));
}

static void put_slice_details(struct perfetto_writer *writer, const struct slice *slice)
{
    const struct timeline *timeline = writer->timeline;

    put_title(writer, slice->category, slice->name);
    for (uint32_t i = 0; i < slice->arg_count; i++) {
        const struct arg *arg = &timeline->args.items[slice->first_arg + i];
        put_arg(writer, ID_FIRST_STRING + arg->key, strtab_get(&timeline->strings, arg->key),
                arg->type, arg->value);
    }
    if (slice->flags & SLICE_INFERRED)
        put_arg(writer, ID_INFERRED, "inferred", ARG_BOOL, true);
    if (slice->flags & SLICE_UNFINISHED)
        put_arg(writer, ID_UNFINISHED, "unfinished", ARG_BOOL, true);
}

static void write_slices(struct perfetto_writer *writer, const lane_events *events)
{
    const struct timeline *timeline = writer->timeline;
    byte_buffer *packet = &writer->packet;
    flow_ends flows = lanes_attach_flows(timeline, events);
    size_t next_flow = 0;

    for (size_t i = 0; i < events->count; i++) {
        const struct lane_event *event = &events->items[i];
        const struct slice *slice = &timeline->slices.items[event->slice];
        bool instant = slice->end_ns == slice->begin_ns;

        progress_set(i);
        size_t fields = begin_event(writer,
                                    event->end ? TYPE_END
                                    : instant  ? TYPE_INSTANT
                                               : TYPE_BEGIN,
                                    slice->track, event->lane);
        if (!event->end)
            put_slice_details(writer, slice);
        for (; next_flow < flows.count && flows.items[next_flow].event == i; next_flow++) {
            const struct flow_end *end = &flows.items[next_flow];
            pb_fixed64(packet, end->terminating ? EVENT_TERMINATING_FLOW : EVENT_FLOW, end->flow);
        }
        end_event(writer, fields, event->end ? slice->end_ns : slice->begin_ns);
    }
    vec_finish(&flows);
}

static void write_counter(struct perfetto_writer *writer, const struct counter *counter)
{
    vec_foreach (value, &counter->values) {
        size_t fields = begin_event(writer, TYPE_COUNTER, counter->track, 0);
        pb_double(&writer->packet, EVENT_DOUBLE_COUNTER, value->value);
        end_event(writer, fields, value->time_ns);
    }
}

void perfetto_write_tracks(struct perfetto_writer *writer)
{
    progress_step(2 * writer->timeline->slices.count, "writing slices");
    lane_events events = lanes_lay_out(writer->timeline);

    describe_tracks(writer);
    write_slices(writer, &events);
    vec_foreach (counter, &writer->timeline->counters)
        write_counter(writer, counter);
    vec_finish(&events);
}

void perfetto_write_sample_run(struct perfetto_writer *writer, const struct sample_run *run,
                               bool at_end)
{
    size_t fields = begin_event(writer, at_end ? TYPE_END : TYPE_BEGIN, run->track,
                                run->depth / LANE_MAX_DEPTH);

    if (!at_end) {
        put_arg(writer, ID_SAMPLES, "samples", ARG_UINT, run->sample_count);
        put_arg(writer, ID_INFERRED, "inferred", ARG_BOOL, true);
        put_title(writer, CATEGORY_SAMPLE, run->name);
    }
    end_event(writer, fields, at_end ? run->end_ns : run->begin_ns);
}
