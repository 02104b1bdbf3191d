#include "import/sideband/recording.h"

struct device *recording_device(struct recording *recording, uint32_t id)
{
    uint32_t number = map_get(&recording->device_ids, id, 0);

    if (!number) {
        vec_push(&recording->devices, (struct device){.record.device = id, .lost_ns = NEVER});
        number = (uint32_t)recording->devices.count;
        map_put(&recording->device_ids, id, 0, number);
    }
    return &recording->devices.items[number - 1];
}

struct queue *recording_queue(struct recording *recording, uint32_t id)
{
    uint32_t number = map_get(&recording->queue_ids, id, 0);

    if (!number) {
        vec_push(&recording->queues, (struct queue){.record.queue = id});
        number = (uint32_t)recording->queues.count;
        map_put(&recording->queue_ids, id, 0, number);
    }
    return &recording->queues.items[number - 1];
}

size_t queue_position(const struct recording *recording, const struct queue *queue, uint64_t number)
{
    size_t at;

    SEARCH_FIRST(at, queue->batches.count,
                 recording->batches.items[queue->batches.items[at]].number >= number);
    return at;
}

struct batch *recording_batch(struct recording *recording, uint32_t id, uint64_t number)
{
    uint32_t queue_number = map_get(&recording->queue_ids, id, 0);
    if (!queue_number)
        return NULL;

    const struct queue *queue = &recording->queues.items[queue_number - 1];
    size_t at = queue_position(recording, queue, number);
    if (at == queue->batches.count)
        return NULL;

    struct batch *batch = &recording->batches.items[queue->batches.items[at]];
    return batch->number == number ? batch : NULL;
}

bool recording_lacks_frames(const struct recording *recording, int64_t begin_ns, int64_t end_ns)
{
    return spans_touch(&recording->frame_holes, begin_ns, end_ns);
}

bool recording_has_hole(const struct recording *recording, int64_t begin_ns, int64_t end_ns)
{
    return spans_touch(&recording->holes, begin_ns, end_ns);
}

const struct object *recording_object(const struct recording *recording, const struct call *call,
                                      VkObjectType type, uint64_t handle)
{
    struct object_key key = {handle, call->record.device, type};
    const struct object *object = objects_find(&recording->objects, key, call->record.begin_ns);

    /* The call may have made it, or be a polling loop that came to it later. */
    return object ? object : objects_find(&recording->objects, key, call->record.end_ns);
}

bool find_operand(const struct call *call, enum sb_role role, struct sb_operand *operand)
{
    for (struct cursor operands = call->operands; next_operand(&operands, operand);) {
        if (operand->role == role)
            return true;
    }
    return false;
}

static uint32_t signalling_call(const struct recording *recording, const struct wait *wait)
{
    return recording->calls.items[recording->signals.items[wait->signal].call].record.call;
}

bool wait_is_external(const struct recording *recording, const struct wait *wait)
{
    uint32_t source = signalling_call(recording, wait);

    if (source == SB_CALL_ImportSemaphoreFdKHR || source == SB_CALL_ImportFenceFdKHR)
        return true;
    return (!wait->signal || wait->inferred) && !wait->satisfied && wait->object &&
           (wait->object->imported || wait->object->exported);
}

bool wait_is_for_swapchain(const struct recording *recording, const struct wait *wait)
{
    uint32_t source = signalling_call(recording, wait);

    return source == SB_CALL_AcquireNextImageKHR || source == SB_CALL_AcquireNextImage2KHR ||
           source == SB_CALL_QueuePresentKHR;
}

bool signal_time(const struct recording *recording, const struct signal *signal, int64_t *time_ns)
{
    const struct batch *batch = &recording->batches.items[signal->batch];
    const struct sb_call *call = &recording->calls.items[signal->call].record;

    *time_ns = call->begin_ns;
    if (!signal->batch)
        return call->call == SB_CALL_SignalSemaphore || call->call == SB_CALL_SignalSemaphoreKHR;
    if (batch->state != BATCH_PENDING)
        *time_ns = signal->early || !batch->end_known ? batch->begin_ns : batch->end_ns;
    return batch->end_known && !signal->early;
}

static track_id gpu_track(struct recording *recording, enum track_kind kind, char *name)
{
    track_id group = timeline_track(recording->timeline, recording->process, 0, TRACK_GROUP, "GPU");
    track_id track = timeline_track(recording->timeline, recording->process, group, kind, name);

    free(name);
    return track;
}

/* Programs often make a device only to look at it, so a number is needed only if another did work.
 */
static char *device_name(const struct recording *recording, uint32_t id)
{
    vec_foreach (queue, &recording->queues) {
        if (queue->batches.count && queue->record.device != id)
            return xasprintf("GPU %u", id);
    }
    return xstrdup("GPU");
}

track_id recording_device_track(struct recording *recording, const struct device *device,
                                enum track_kind kind, const char *suffix)
{
    char *name = device_name(recording, device->record.device);
    track_id track = gpu_track(recording, kind, xasprintf("%s %s", name, suffix));

    free(name);
    return track;
}

track_id recording_queue_track(struct recording *recording, const struct queue *queue,
                               enum track_kind kind, const char *suffix)
{
    const struct sb_queue *record = &queue->record;
    struct object_key key = {record->handle, record->device, VK_OBJECT_TYPE_QUEUE};
    const struct object *object = objects_find(&recording->objects, key, NEVER);
    const char *name = recording_text(recording, object_name(&recording->objects, object, NEVER));
    char *device = device_name(recording, record->device);
    char *full;

    if (!*name)
        name = record->capabilities & VK_QUEUE_GRAPHICS_BIT   ? "graphics"
               : record->capabilities & VK_QUEUE_COMPUTE_BIT  ? "compute"
               : record->capabilities & VK_QUEUE_TRANSFER_BIT ? "transfer"
                                                              : "other";
    if (record->handle)
        full =
            xasprintf("%s queue %u.%u (%s)%s", device, record->family, record->index, name, suffix);
    else
        full = xasprintf("%s queue #%u%s", device, record->queue, suffix);
    free(device);
    return gpu_track(recording, kind, full);
}

track_id recording_batch_track(struct recording *recording, struct queue *queue)
{
    if (!queue->track)
        queue->track = recording_queue_track(recording, queue, TRACK_FLAT, "");
    return queue->track;
}
