/* A slice for each batch on its queue's track, and one for the time that a semaphore held it. */
#include "import/sideband/slices/describe.h"
#include "import/sideband/slices/passes.h"
#include "util/message.h"
#include "util/text.h"

/* Without a signal's time, a shorter delay may just be the driver's own. */
#define MIN_INFERRED_WAIT_NS 500000
/* A gap can begin this long before the last record that precedes it. */
#define FLUSH_NS 50000000

enum {
    REASON_RESULT_LOST = SB_UNTIMED_DEVICE_LOST + 1,
    REASON_IMPOSSIBLE,
    REASON_UNKNOWN,
};

static const char *const reasons[] = {
    [SB_UNTIMED_NO_TIMESTAMPS] = "the queue has no timestamps",
    [SB_UNTIMED_NO_HOST_RESET] = "the queue needs hostQueryReset, which could not be enabled",
    [SB_UNTIMED_PROTECTED] = "protected batches take no timestamps",
    [SB_UNTIMED_DEVICE_GROUP] = "device groups are not timed",
    [SB_UNTIMED_NO_SLOT] = "too many batches were in flight",
    [SB_UNTIMED_NO_MEMORY] = "the layer ran out of memory",
    [SB_UNTIMED_DEVICE_LOST] = "the device was lost",
    [REASON_RESULT_LOST] = "the timestamps are missing from the capture",
    [REASON_IMPOSSIBLE] = "the timestamps contradict the submit and fence times",
    [REASON_UNKNOWN] = "of a reason that this qprof does not know",
};

struct queue_view {
    struct recording *recording;
    struct queue *queue;
    const struct device *device;
    bool stuck; /* an earlier batch never finished */
    uint64_t *untimed_counts, unfinished_count;
};

static size_t reason_of(const struct batch *batch)
{
    if (batch->timing == SB_TIMED)
        return batch->part_count ? REASON_IMPOSSIBLE : REASON_RESULT_LOST;
    return batch->timing <= SB_UNTIMED_DEVICE_LOST && reasons[batch->timing] ? batch->timing
                                                                             : REASON_UNKNOWN;
}

/* The last batches before a stop or a crash have their timestamps in what follows it. */
static bool is_left_out(const struct recording *recording, const struct batch *batch)
{
    int64_t submitted_ns = recording->calls.items[batch->call].record.begin_ns;
    size_t at;

    SEARCH_FIRST(at, recording->gaps.count,
                 recording->gaps.items[at].begin_ns >= submitted_ns - FLUSH_NS);
    return reason_of(batch) == REASON_RESULT_LOST &&
           (at < recording->gaps.count ? gap_is_deliberate(&recording->gaps.items[at])
                                       : !recording->closed);
}

static int64_t last_known_ns(const struct queue_view *view)
{
    return view->device->lost_ns != NEVER ? view->device->lost_ns : view->recording->end_ns;
}

/* A batch goes by the name of its first command buffer that has one. */
static string_id name_of(struct recording *recording, const struct batch *batch)
{
    const struct call *call = &recording->calls.items[batch->call];
    struct cursor operands = batch->operands;
    struct sb_operand operand;

    while (next_operand(&operands, &operand) && operand.role != SB_OP_BATCH) {
        if (operand.role != SB_OP_COMMAND_BUFFER)
            continue;
        struct object_key key = {operand.handle, call->record.device,
                                 VK_OBJECT_TYPE_COMMAND_BUFFER};
        const struct object *buffer = objects_find(&recording->objects, key, call->record.begin_ns);
        string_id name = object_name(&recording->objects, buffer, call->record.begin_ns);
        if (name)
            return name;
    }
    return strtab_add(&recording->timeline->strings,
                      batch->timing == SB_UNTIMED_SPARSE ? "sparse bind"
                      : batch->state == BATCH_PASSED     ? "empty batch"
                                                         : UNNAMED_BATCH);
}

static void describe_batch(struct recording *recording, const struct batch *batch)
{
    const struct call *call = &recording->calls.items[batch->call];
    unsigned buffers = 0, waits = 0, signals = 0;
    struct cursor operands = batch->operands;
    struct sb_operand operand;

    describe_value(recording, "batch", 0, ARG_UINT, batch->number);
    while (next_operand(&operands, &operand) && operand.role != SB_OP_BATCH) {
        buffers += operand.role == SB_OP_COMMAND_BUFFER;
        if (operand.role == SB_OP_WAIT_SEMAPHORE)
            describe_sync(recording, call, "wait", waits++, VK_OBJECT_TYPE_SEMAPHORE, &operand);
        else if (operand.role == SB_OP_SIGNAL_SEMAPHORE)
            describe_sync(recording, call, "signal", signals++, VK_OBJECT_TYPE_SEMAPHORE, &operand);
        else if (operand.role == SB_OP_SIGNAL_FENCE)
            describe_sync(recording, call, "fence", 0, VK_OBJECT_TYPE_FENCE, &operand);
    }
    describe_value(recording, "command_buffers", 0, ARG_UINT, buffers);
    describe_work(recording, batch);

    uint64_t left_out = batch_left_out_regions(batch);
    if (left_out)
        describe_value(recording, "untimed_regions", 0, ARG_UINT, left_out);
}

static void show_batch(struct queue_view *view, struct batch *batch)
{
    struct recording *recording = view->recording;
    const char *reason = NULL;
    struct slice slice = {
        .begin_ns = batch->begin_ns,
        .end_ns = batch->end_ns,
        .track = recording_batch_track(recording, view->queue),
        .name = name_of(recording, batch),
        .category = CATEGORY_GPU_SYNC,
        .role = batch->timing == SB_UNTIMED_SPARSE ? ROLE_SPARSE_BIND : ROLE_NONE,
        .flags = SLICE_INFERRED | (batch->end_known ? 0 : SLICE_OPEN_ENDED),
    };

    if (batch->state == BATCH_TIMED) {
        slice.category = CATEGORY_GPU;
        slice.flags = view->device->clock.source == GPU_CLOCK_CALIBRATED ? 0 : SLICE_INFERRED;
    } else if (batch->state == BATCH_UNFINISHED) {
        /* Only the first can have been running. The rest were queued behind it. */
        slice.end_ns = view->stuck ? slice.begin_ns : last_known_ns(view);
        slice.category = CATEGORY_GPU_UNFINISHED;
        slice.flags |= SLICE_UNFINISHED;
        slice.name = strtab_printf(&recording->timeline->strings, "%s (never finished)",
                                   recording_text(recording, slice.name));
        reason = view->device->lost_ns != NEVER ? "the device was lost" : "the capture ended first";
        view->stuck = true;
        view->unfinished_count++;
    } else if (batch->state == BATCH_UNTIMED && batch->timing != SB_UNTIMED_SPARSE) {
        slice.category = CATEGORY_GPU_UNTIMED;
        reason = reasons[reason_of(batch)];
        view->untimed_counts[reason_of(batch)] +=
            !spans_touch(&recording->unread, batch->begin_ns, batch->begin_ns + NS_PER_S) &&
            !is_left_out(recording, batch);
    }
    batch->slice = timeline_add_slice(recording->timeline, slice);
    describe_batch(recording, batch);
    describe_text(recording, "reason", 0, reason);
}

static string_id wait_name(struct recording *recording, const struct wait *wait)
{
    const struct sb_call *waiter = &recording->calls.items[wait->call].record;
    const char *name =
        recording_text(recording, object_name(&recording->objects, wait->object, waiter->begin_ns));

    if (!*name && wait_is_for_swapchain(recording, wait))
        name = "swapchain image";
    else if (!*name && wait_is_external(recording, wait))
        name = "external semaphore";
    return strtab_printf(&recording->timeline->strings, "wait for %s", *name ? name : "semaphore");
}

/* The wait lasts until the last signal. If a signal's time is unknown and the batch began clearly
 * later than all else explains, that signal is taken to have held it. */
static void show_wait(struct queue_view *view, const struct batch *batch)
{
    struct recording *recording = view->recording;
    const struct call *call = &recording->calls.items[batch->call];
    const struct wait *holder = NULL, *unknown = NULL;
    struct slice slice = {batch->ready_ns, batch->ready_ns, .category = CATEGORY_GPU_WAIT};

    for (uint32_t i = 0; i < batch->wait_count; i++) {
        const struct wait *wait = &recording->waits.items[batch->first_wait + i];
        int64_t time_ns;
        if (wait->satisfied)
            continue;
        if (!wait->signal || wait->inferred ||
            !signal_time(recording, &recording->signals.items[wait->signal], &time_ns)) {
            unknown = wait;
        } else if (time_ns > slice.end_ns && time_ns <= batch->begin_ns) {
            slice.end_ns = time_ns;
            holder = wait;
        }
    }
    if (view->device->clock.source != GPU_CLOCK_CALIBRATED)
        slice.flags = SLICE_INFERRED;

    if (unknown && batch->state == BATCH_UNFINISHED && !unknown->signal && !view->stuck) {
        slice.end_ns = last_known_ns(view);
        slice.flags = SLICE_INFERRED | SLICE_UNFINISHED;
        holder = unknown;
    } else if (unknown && batch->state == BATCH_TIMED &&
               batch->begin_ns - MAX(slice.end_ns, call->record.end_ns) > MIN_INFERRED_WAIT_NS) {
        slice.end_ns = batch->begin_ns;
        slice.flags = SLICE_INFERRED;
        holder = unknown;
    }
    if (!holder)
        return;

    if (!view->queue->wait_track)
        view->queue->wait_track =
            recording_queue_track(recording, view->queue, TRACK_FLAT, " waits");
    slice.track = view->queue->wait_track;
    slice.role = wait_is_for_swapchain(recording, holder) ? ROLE_SWAPCHAIN
                 : wait_is_external(recording, holder)    ? ROLE_EXTERNAL_WAIT
                                                          : ROLE_WAIT;
    slice.name = wait_name(recording, holder);
    timeline_add_slice(recording->timeline, slice);
    describe_value(recording, "batch", 0, ARG_UINT, batch->number);
    describe_sync(recording, call, "semaphore", 0, VK_OBJECT_TYPE_SEMAPHORE, &holder->operand);
}

static void add_note(struct recording *recording, const struct device *device, int64_t time_ns,
                     const char *text)
{
    timeline_add_slice(recording->timeline,
                       (struct slice){
                           .begin_ns = time_ns,
                           .track = recording_device_track(recording, device, TRACK_FLAT, "device"),
                           .name = strtab_add(&recording->timeline->strings, text),
                           .category = CATEGORY_INFO,
                       });
}

/* An engine may number itself in any way. These two use Vulkan's. */
static void describe_release(struct recording *recording, const struct device *device)
{
    const char *engine = recording_text(recording, device->engine);
    uint32_t version = device->record.engine_version;
    char release[32];

    snprintf(release, sizeof(release), "%u.%u.%u", VK_API_VERSION_MAJOR(version),
             VK_API_VERSION_MINOR(version), VK_API_VERSION_PATCH(version));
    if (!strcmp(engine, "DXVK") || !strcmp(engine, "vkd3d"))
        describe_text(recording, "engine_release", 0, release);
}

static void show_device(struct recording *recording, const struct device *device)
{
    struct object_key key = {0, device->record.device, VK_OBJECT_TYPE_DEVICE};
    const struct object *object = objects_find(&recording->objects, key, NEVER);
    bool calibrated = device->clock.source == GPU_CLOCK_CALIBRATED;

    add_note(recording, device, MAX(device->record.time_ns, recording->begin_ns),
             device->name ? recording_text(recording, device->name) : "unknown device");
    describe_text(recording, "name", 0,
                  recording_text(recording, object_name(&recording->objects, object, NEVER)));
    describe_text(recording, "driver", 0, recording_text(recording, device->driver));
    describe_text(recording, "driver_info", 0, recording_text(recording, device->driver_info));
    describe_value(recording, "driver_version", 0, ARG_UINT, device->record.driver_version);
    describe_text(recording, "application", 0, recording_text(recording, device->application));
    describe_text(recording, "engine", 0, recording_text(recording, device->engine));
    describe_value(recording, "engine_version", 0, ARG_UINT, device->record.engine_version);
    describe_release(recording, device);
    if (device->clock.points.count) {
        describe_text(recording, "clock", 0, calibrated ? "calibrated" : "inferred");
        describe_value(recording, "clock_error_ns", 0, ARG_INT, (uint64_t)device->clock.error_ns);
    }
    if (device->lost_ns != NEVER)
        add_note(recording, device, device->lost_ns, "device lost");
}

static void show_queues(struct recording *recording, const struct device *device,
                        uint64_t *untimed_counts)
{
    uint64_t unfinished_count = 0;
    bool used = false;

    vec_foreach (queue, &recording->queues) {
        if (queue->record.device != device->record.device || !queue->batches.count)
            continue;

        struct queue_view view = {recording, queue, device, .untimed_counts = untimed_counts};
        vec_foreach (index, &queue->batches) {
            struct batch *batch = &recording->batches.items[*index];
            if (batch->state == BATCH_REFUSED)
                continue;
            show_wait(&view, batch);
            show_batch(&view, batch);
        }
        unfinished_count += view.unfinished_count;
        used = true;
    }
    if (used)
        show_device(recording, device);
    if (device->lost_ns != NEVER)
        message("%s: %s: the device was lost; %s batches never finished", recording->file->path,
                recording_text(recording, device->name), text_count(unfinished_count).text);
}

void recording_show_batches(struct recording *recording)
{
    uint64_t untimed_counts[ARRAY_SIZE(reasons)] = {0};

    vec_foreach (device, &recording->devices)
        show_queues(recording, device, untimed_counts);
    for (size_t i = 0; i < ARRAY_SIZE(reasons); i++) {
        if (untimed_counts[i])
            message("%s: %s %s no GPU times, because %s", recording->file->path,
                    text_count(untimed_counts[i]).text,
                    untimed_counts[i] == 1 ? "batch has" : "batches have", reasons[i]);
    }
}
