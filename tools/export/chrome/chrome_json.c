#include "export/chrome/chrome_json.h"

#include <inttypes.h>

#include "export/trace/lanes.h"
#include "timeline/sample_runs.h"
#include "util/alloc.h"
#include "util/json_writer.h"
#include "util/progress.h"

/* The format has only threads, so each other lane poses as one, with an id from here on. */
#define FIRST_LANE_TID 20000000

struct chrome_writer {
    const struct timeline *timeline;
    struct json_writer json;
    struct map lane_tids;
    uint32_t *tids;     /* by slice */
    uint64_t run_count; /* so far */
};

static const char *text_of(const struct chrome_writer *writer, string_id id)
{
    return strtab_get(&writer->timeline->strings, id);
}

static void begin_event(struct chrome_writer *writer, const char *phase, const char *name,
                        process_id process, uint32_t tid)
{
    json_begin_object(&writer->json, NULL);
    json_string(&writer->json, "name", name);
    json_string(&writer->json, "ph", phase);
    json_int(&writer->json, "pid", writer->timeline->processes.items[process].pid);
    json_uint(&writer->json, "tid", tid);
}

static void write_name(struct chrome_writer *writer, const char *kind, process_id process,
                       uint32_t tid, const char *name)
{
    if (!*name)
        return;
    begin_event(writer, "M", kind, process, tid);
    json_begin_object(&writer->json, "args");
    json_string(&writer->json, "name", name);
    json_end_object(&writer->json);
    json_end_object(&writer->json);
}

static void write_names(struct chrome_writer *writer)
{
    const struct timeline *timeline = writer->timeline;

    for (process_id id = 1; id < timeline->processes.count; id++)
        write_name(writer, "process_name", id, 0,
                   text_of(writer, timeline->processes.items[id].name));
    vec_foreach (thread, &timeline->threads)
        write_name(writer, "thread_name", thread->process, (uint32_t)thread->tid,
                   text_of(writer, thread->name));
}

static char *lane_name(const struct chrome_writer *writer, track_id track)
{
    const struct timeline *timeline = writer->timeline;
    const struct thread *thread = &timeline->threads.items[timeline_track_thread(timeline, track)];
    const char *name = text_of(writer, timeline->tracks.items[track].name);

    if (!thread->process)
        return xstrdup(name);
    return xasprintf("%s %d: %s", text_of(writer, thread->name), thread->tid,
                     *name ? name : "overlapping");
}

static uint32_t lane_tid(struct chrome_writer *writer, track_id id, uint32_t lane)
{
    const struct track *track = &writer->timeline->tracks.items[id];

    if (track->kind == TRACK_THREAD && !lane)
        return (uint32_t)writer->timeline->threads.items[track->thread].tid;

    uint32_t tid = map_get(&writer->lane_tids, id, lane);
    if (!tid) {
        char *name = lane_name(writer, id);
        tid = FIRST_LANE_TID + (uint32_t)writer->lane_tids.count;
        map_put(&writer->lane_tids, id, lane, tid);
        write_name(writer, "thread_name", track->process, tid, name);
        free(name);
    }
    return tid;
}

static void write_arg(struct chrome_writer *writer, const struct arg *arg)
{
    const char *key = text_of(writer, arg->key);
    char handle[sizeof("0x") + 16];

    switch (arg->type) {
    case ARG_INT:
        json_int(&writer->json, key, (int64_t)arg->value);
        break;
    case ARG_UINT:
        json_uint(&writer->json, key, arg->value);
        break;
    case ARG_BOOL:
        json_bool(&writer->json, key, arg->value);
        break;
    case ARG_HANDLE:
        snprintf(handle, sizeof(handle), "0x%" PRIx64, arg->value);
        json_string(&writer->json, key, handle);
        break;
    case ARG_STRING:
        json_string(&writer->json, key, text_of(writer, (string_id)arg->value));
        break;
    }
}

static void begin_at_slice(struct chrome_writer *writer, const char *phase, const char *name,
                           slice_id id, int64_t time_ns)
{
    const struct timeline *timeline = writer->timeline;

    begin_event(writer, phase, name,
                timeline->tracks.items[timeline->slices.items[id].track].process, writer->tids[id]);
    json_thousandths(&writer->json, "ts", (uint64_t)time_ns);
}

/* An arrow can hold on only to a complete event, so an instant is one without a length. */
static void write_slice(struct chrome_writer *writer, slice_id id, uint32_t lane)
{
    const struct slice *slice = &writer->timeline->slices.items[id];
    struct json_writer *json = &writer->json;

    writer->tids[id] = lane_tid(writer, slice->track, lane);
    begin_at_slice(writer, "X", text_of(writer, slice->name), id, slice->begin_ns);
    json_thousandths(json, "dur", (uint64_t)(slice->end_ns - slice->begin_ns));
    json_string(json, "cat", category_name(slice->category));
    json_begin_object(json, "args");
    for (uint32_t i = 0; i < slice->arg_count; i++)
        write_arg(writer, &writer->timeline->args.items[slice->first_arg + i]);
    if (slice->flags & SLICE_INFERRED)
        json_bool(json, "inferred", true);
    if (slice->flags & SLICE_UNFINISHED)
        json_bool(json, "unfinished", true);
    json_end_object(json);
    json_end_object(json);
}

static void write_flow_end(struct chrome_writer *writer, const struct flow_end *end, slice_id id,
                           int64_t time_ns)
{
    begin_at_slice(writer, end->terminating ? "f" : "s", "dependency", id, time_ns);
    json_string(&writer->json, "cat", "flow");
    json_uint(&writer->json, "id", end->flow);
    if (end->terminating)
        json_string(&writer->json, "bp", "e");
    json_end_object(&writer->json);
}

static void write_slices(struct chrome_writer *writer)
{
    progress_step(2 * writer->timeline->slices.count, "writing slices");
    lane_events events = lanes_lay_out(writer->timeline);
    flow_ends flows = lanes_attach_flows(writer->timeline, &events);
    size_t next_flow = 0;

    for (size_t i = 0; i < events.count; i++) {
        const struct lane_event *event = &events.items[i];
        const struct slice *slice = &writer->timeline->slices.items[event->slice];

        progress_set(i);
        if (!event->end)
            write_slice(writer, event->slice, event->lane);
        /* An arrow belongs to the slice that is open at its time, which one at its end is not. */
        for (; next_flow < flows.count && flows.items[next_flow].event == i; next_flow++)
            write_flow_end(writer, &flows.items[next_flow], event->slice,
                           event->end ? slice->end_ns - 1 : slice->begin_ns);
    }
    vec_finish(&flows);
    vec_finish(&events);
}

static void write_sample_run(void *user, const struct sample_run *run, bool at_end)
{
    struct chrome_writer *writer = user;
    struct json_writer *json = &writer->json;

    if (at_end)
        return;
    progress_set(writer->run_count++);
    begin_event(writer, "X", text_of(writer, run->name),
                writer->timeline->tracks.items[run->track].process,
                lane_tid(writer, run->track, run->depth / LANE_MAX_DEPTH));
    json_thousandths(json, "ts", (uint64_t)run->begin_ns);
    json_thousandths(json, "dur", (uint64_t)(run->end_ns - run->begin_ns));
    json_string(json, "cat", category_name(CATEGORY_SAMPLE));
    json_begin_object(json, "args");
    json_uint(json, "samples", run->sample_count);
    json_bool(json, "inferred", true);
    json_end_object(json);
    json_end_object(json);
}

/* The format has no counters of threads, so the name says whose it is. */
static void write_counter(struct chrome_writer *writer, const struct counter *counter)
{
    char *name = lane_name(writer, counter->track);

    vec_foreach (value, &counter->values) {
        begin_event(writer, "C", name, counter->process, 0);
        json_thousandths(&writer->json, "ts", (uint64_t)value->time_ns);
        json_begin_object(&writer->json, "args");
        json_real(&writer->json, "value", value->value);
        json_end_object(&writer->json);
        json_end_object(&writer->json);
    }
    free(name);
}

static void write_sample_runs(struct chrome_writer *writer)
{
    struct sample_runs runs;

    sample_runs_init(&runs, writer->timeline);
    progress_step(runs.count, "writing sampled stacks");
    sample_runs_visit(&runs, 0, 1, write_sample_run, writer);
    sample_runs_finish(&runs);
}

uint64_t chrome_json_export(const struct timeline *timeline, FILE *out)
{
    struct chrome_writer writer = {
        .timeline = timeline,
        .json = {.out = out, .indented_depth = 2},
        .tids = xcalloc(timeline->slices.count, sizeof(*writer.tids)),
    };

    json_begin_object(&writer.json, NULL);
    json_string(&writer.json, "displayTimeUnit", "ns");
    json_begin_array(&writer.json, "traceEvents");
    write_names(&writer);
    write_slices(&writer);
    write_sample_runs(&writer);
    vec_foreach (counter, &timeline->counters)
        write_counter(&writer, counter);
    json_end_array(&writer.json);
    json_end_object(&writer.json);
    map_finish(&writer.lane_tids);
    free(writer.tids);
    progress_end();
    return writer.run_count + timeline->slices.count + timeline_count_readings(timeline);
}
