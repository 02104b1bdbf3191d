/* From one record to the recording's array of its kind. */
#include "import/sideband/records.h"
#include "timeline/wine_threads.h"

static string_id take_text(struct recording *recording, struct cursor *tail)
{
    return strtab_add(&recording->timeline->strings, cursor_string(tail));
}

/* Each of these returns false if the record makes no sense. */

static bool read_process(struct recording *recording, const struct sb_process *record,
                         struct cursor tail)
{
    if (recording->process || record->pid <= 0 || !is_time(record->time_ns))
        return false;

    string_id name = take_text(recording, &tail);
    recording->pid = pid_namespaces_pid(&recording->timeline->pid_namespaces, record->pid_namespace,
                                        record->pid, record->time_ns);
    recording->process = timeline_process(recording->timeline, recording->pid);
    recording->timeline->processes.items[recording->process].name = name;
    recording->begin_ns = record->time_ns;
    return true;
}

static bool read_thread(struct recording *recording, const struct sb_thread *record,
                        struct cursor tail)
{
    if (record->tid <= 0)
        return false;

    string_id name = take_text(recording, &tail);
    thread_id id = timeline_own_thread(recording->timeline, recording->pid, record->tid);
    struct thread *thread = &recording->timeline->threads.items[id];
    if (record->given || !thread->name_is_given) {
        thread->name = name;
        thread->name_is_given = record->given;
    }
    return true;
}

static bool read_wine_thread(struct recording *recording, const struct sb_wine_thread *record,
                             struct cursor tail)
{
    if (record->tid <= 0 || !is_time(record->time_ns))
        return false;
    wine_ids_introduce(recording->timeline, record->wine_pid, record->wine_tid,
                       timeline_own_thread(recording->timeline, recording->pid, record->tid),
                       record->time_ns, cursor_string(&tail));
    return true;
}

static bool read_device(struct recording *recording, const struct sb_device *record,
                        struct cursor tail)
{
    if (!is_time(record->time_ns))
        return false;

    struct device *device = recording_device(recording, record->device);
    device->record = *record;
    device->described = record->timestamp_period_ns > 1e-3f && record->timestamp_period_ns < 1e9f;
    device->name = take_text(recording, &tail);
    device->driver = take_text(recording, &tail);
    device->driver_info = take_text(recording, &tail);
    device->application = take_text(recording, &tail);
    device->engine = take_text(recording, &tail);
    return true;
}

static bool read_queue(struct recording *recording, const struct sb_queue *record,
                       struct cursor tail)
{
    (void)tail;
    recording_device(recording, record->device);
    recording_queue(recording, record->queue)->record = *record;
    return true;
}

static bool read_object(struct recording *recording, const struct sb_object *record,
                        struct cursor tail)
{
    (void)tail;
    if (is_time(record->time_ns))
        objects_add_event(&recording->objects, record);
    return is_time(record->time_ns);
}

static bool read_name(struct recording *recording, const struct sb_name *record, struct cursor tail)
{
    if (is_time(record->time_ns))
        objects_add_name(&recording->objects, record, take_text(recording, &tail));
    return is_time(record->time_ns);
}

static bool read_shader_identifier(struct recording *recording,
                                   const struct sb_shader_identifier *record, struct cursor tail)
{
    (void)tail;
    vec_push(&recording->identifiers, *record);
    return true;
}

static bool read_shader_source(struct recording *recording, const struct sb_shader_source *record,
                               struct cursor tail)
{
    map_put(&recording->shader_sources, record->spirv_hash, 0, take_text(recording, &tail));
    return true;
}

static bool read_clocks(struct recording *recording, const struct sb_clocks *record,
                        struct cursor tail)
{
    struct clock_reading reading = {{
        [HOST_MONOTONIC] = record->monotonic_ns,
        [HOST_MONOTONIC_RAW] = record->monotonic_raw_ns,
        [HOST_BOOTTIME] = record->boottime_ns,
        [HOST_REALTIME] = record->realtime_ns,
    }};

    (void)tail;
    if (!is_time(record->monotonic_ns) || !is_time(record->monotonic_raw_ns) ||
        !is_time(record->boottime_ns) || !is_time(record->realtime_ns / 2))
        return false;
    clocks_add(&recording->timeline->clocks, reading);
    return true;
}

/* The driver's own reading is the closer one, unless it is of some other clock, as it is in a time
 * namespace. */
static bool read_calibration(struct recording *recording, const struct sb_calibration *record,
                             struct cursor tail)
{
    (void)tail;
    if (!is_span(record->before_ns, record->after_ns))
        return false;

    int64_t width_ns = record->after_ns - record->before_ns;
    struct gpu_pair pair = {record->gpu_ticks, record->before_ns + width_ns / 2, width_ns / 2};
    if (record->driver_ns >= record->before_ns && record->driver_ns <= record->after_ns &&
        record->deviation_ns <= pair.error_ns)
        pair = (struct gpu_pair){record->gpu_ticks, record->driver_ns, record->deviation_ns};

    struct device *device = recording_device(recording, record->device);
    if (!device->pairs.count || vec_last(&device->pairs)->host_ns != pair.host_ns)
        vec_push(&device->pairs, pair);
    return true;
}

static bool read_gap(struct recording *recording, const struct sb_gap *record, struct cursor tail)
{
    (void)tail;
    if (is_span(record->begin_ns, record->end_ns))
        vec_push(&recording->gaps, *record);
    return is_span(record->begin_ns, record->end_ns);
}

static bool read_call(struct recording *recording, const struct sb_call *record, struct cursor tail)
{
    if (!is_span(record->begin_ns, record->end_ns) || record->tid <= 0)
        return false;

    struct device *device = recording_device(recording, record->device);
    if (record->result == VK_ERROR_DEVICE_LOST)
        device->lost_ns = MIN(device->lost_ns, record->end_ns);
    vec_push(&recording->calls, (struct call){.record = *record, .operands = tail});
    return true;
}

static bool read_open_call(struct recording *recording, const struct sb_open_call *record,
                           struct cursor tail)
{
    (void)tail;
    if (!is_span(record->begin_ns, record->seen_ns) || record->tid <= 0)
        return false;
    vec_push(&recording->open_calls, *record);
    return true;
}

static bool read_batch_times(struct recording *recording, const struct sb_batch_times *record,
                             struct cursor tail)
{
    if (is_time(record->seen_ns))
        vec_push(&recording->parts, (struct batch_part){*record, tail});
    return is_time(record->seen_ns);
}

static bool read_batch_marks(struct recording *recording, const struct sb_batch_marks *record,
                             struct cursor tail)
{
    vec_push(&recording->marks, (struct batch_marks){*record, tail});
    return true;
}

static bool read_queue_label(struct recording *recording, const struct sb_queue_label *record,
                             struct cursor tail)
{
    if (is_time(record->time_ns))
        vec_push(&recording->queue_labels,
                 (struct queue_label){*record, take_text(recording, &tail)});
    return is_time(record->time_ns);
}

static bool read_heap(struct recording *recording, const struct sb_heap *record, struct cursor tail)
{
    (void)tail;
    if (is_time(record->time_ns))
        vec_push(&recording->heaps, *record);
    return is_time(record->time_ns);
}

static bool read_display(struct recording *recording, const struct sb_display *record,
                         struct cursor tail)
{
    (void)tail;
    if (is_time(record->time_ns))
        vec_push(&recording->displays, *record);
    return is_time(record->time_ns);
}

static bool read_frame_boundary(struct recording *recording, const struct sb_frame_boundary *record,
                                struct cursor tail)
{
    (void)tail;
    if (!is_time(record->time_ns) || record->tid <= 0)
        return false;
    vec_push(&recording->boundaries, *record);
    return true;
}

static bool read_itt_name(struct recording *recording, const struct sb_itt_name *record,
                          struct cursor tail)
{
    if (record->name)
        map_put(&recording->itt_names, record->name, 0, take_text(recording, &tail));
    return record->name;
}

static bool read_itt(struct recording *recording, const struct sb_itt *record, struct cursor tail)
{
    if (!is_time(record->time_ns) || record->tid <= 0)
        return false;
    vec_push(&recording->itt_records, (struct itt_record){*record, tail, false});
    return true;
}

static bool read_jit_code(struct recording *recording, const struct sb_jit_code *record,
                          struct cursor tail)
{
    return itt_code_add(&recording->code, record, tail);
}

static bool read_jit_object(struct recording *recording, const struct sb_jit_object *record,
                            struct cursor tail)
{
    return itt_code_add_object(&recording->code, record, tail);
}

bool recording_add_record(struct recording *recording, uint16_t type, const union body *body,
                          struct cursor tail)
{
    switch (type) {
#define X(number, type, name, stream)                                                              \
    case number:                                                                                   \
        return read_##name(recording, &body->name, tail);
        SB_RECORDS(X)
#undef X
    default:
        return true;
    }
}
