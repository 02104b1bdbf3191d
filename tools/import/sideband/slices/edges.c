/* An edge for each dependency, from the slice that signalled to the slice that waited. */
#include "import/sideband/recording.h"

/* Two semaphores between the same two slices are one dependency. */
static void add_edge(struct recording *recording, slice_id from, slice_id to, enum edge_kind kind,
                     bool inferred)
{
    struct timeline *timeline = recording->timeline;

    for (size_t i = timeline->edges.count; i-- && timeline->edges.items[i].to == to;) {
        if (timeline->edges.items[i].from == from)
            return;
    }
    timeline_add_edge(timeline, (struct edge){from, to, kind, inferred});
}

static slice_id source_of(const struct recording *recording, const struct wait *wait)
{
    const struct signal *signal = &recording->signals.items[wait->signal];

    return signal->batch ? recording->batches.items[signal->batch].slice
                         : recording->calls.items[signal->call].slice;
}

static int64_t earliest_time(const struct recording *recording, const struct wait *wait)
{
    int64_t time_ns;

    signal_time(recording, &recording->signals.items[wait->signal], &time_ns);
    return time_ns;
}

static void link_batch(struct recording *recording, const struct batch *batch)
{
    add_edge(recording, recording->calls.items[batch->call].slice, batch->slice, EDGE_SUBMIT,
             false);
    for (uint32_t i = 0; i < batch->wait_count; i++) {
        const struct wait *wait = &recording->waits.items[batch->first_wait + i];
        if (wait->signal && earliest_time(recording, wait) <= batch->end_ns)
            add_edge(recording, source_of(recording, wait), batch->slice, EDGE_RELEASE,
                     wait->inferred);
    }
}

/* A game that polls a signalled fence in every frame would get an arrow for each time. */
static void link_wait(struct recording *recording, const struct call *call, const struct wait *wait,
                      bool inferred)
{
    struct signal *signal = &recording->signals.items[wait->signal];
    struct sb_operand timeout;
    bool polls = find_operand(call, SB_OP_TIMEOUT, &timeout) && !timeout.value;

    if (!polls || !signal->polled || wait->operand.flags & SB_SYNC_CHANGED)
        add_edge(recording, source_of(recording, wait), call->slice, EDGE_WAKE,
                 inferred || wait->inferred);
    signal->polled |= polls;
}

/* A wait for any of several was ended by the first. That is a guess if some times are unknown. */
static void link_host_waits(struct recording *recording, const struct call *call)
{
    const struct wait *first = NULL;
    bool satisfied = false, guessed = false;
    int64_t first_ns = NEVER;

    for (uint32_t i = 0; i < call->wait_count; i++) {
        const struct wait *wait = &recording->waits.items[call->first_wait + i];
        int64_t time_ns = NEVER;

        if (!(wait->operand.flags & SB_SYNC_READY))
            continue;
        if (!(wait->operand.flags & SB_SYNC_ANY)) {
            if (wait->signal)
                link_wait(recording, call, wait, false);
            continue;
        }
        satisfied |= wait->satisfied;
        if (wait->signal)
            guessed |= !signal_time(recording, &recording->signals.items[wait->signal], &time_ns);
        else
            guessed |= !wait->object || wait_is_external(recording, wait) ||
                       recording_has_hole(recording, wait->object->begin_ns, call->record.end_ns);
        if (time_ns < first_ns) {
            first = wait;
            first_ns = time_ns;
        }
    }
    if (first && !satisfied && first_ns <= call->record.end_ns + CLOCK_SLACK_NS)
        link_wait(recording, call, first, guessed);
}

static void link_idle(struct recording *recording, const struct call *call)
{
    struct sb_operand queue;

    for (struct cursor operands = call->operands; next_operand(&operands, &queue);) {
        const struct batch *last = queue.role == SB_OP_QUEUE
                                       ? recording_batch(recording, queue.index, queue.value - 1)
                                       : NULL;
        if (last)
            add_edge(recording, last->slice, call->slice, EDGE_WAKE, false);
    }
}

static bool waited_for_queries(const struct call *call)
{
    struct sb_operand queries, timeout;

    return find_operand(call, SB_OP_QUERIES, &queries) &&
           (queries.flags & SB_SYNC_CHANGED ||
            (find_operand(call, SB_OP_TIMEOUT, &timeout) && timeout.value));
}

/* The layer does not follow the game's queries. The last batch to run during the call is taken. */
static void link_queries(struct recording *recording, const struct call *call)
{
    const struct batch *batches = recording->batches.items, *last = NULL;

    vec_foreach (queue, &recording->queues) {
        size_t after;
        if (queue->record.device != call->record.device)
            continue;
        SEARCH_FIRST(after, queue->batches.count,
                     batches[queue->batches.items[after]].begin_ns > call->record.end_ns);
        const struct batch *batch = after ? &batches[queue->batches.items[after - 1]] : NULL;
        if (batch && batch->state == BATCH_TIMED && batch->end_ns > call->record.begin_ns &&
            (!last || batch->end_ns > last->end_ns))
            last = batch;
    }
    if (last)
        add_edge(recording, last->slice, call->slice, EDGE_WAKE, true);
}

/* A present usually returns before its image is drawn, and an arrow cannot point back in time. So
 * it then gets a second slice on its queue, at the moment when it can go ahead. */
static slice_id present_target(struct recording *recording, const struct call *call, uint32_t queue,
                               int64_t ready_ns)
{
    if (ready_ns <= call->record.end_ns)
        return call->slice;

    struct slice slice = {
        .begin_ns = ready_ns,
        .track = recording_batch_track(recording, recording_queue(recording, queue)),
        .name = strtab_add(&recording->timeline->strings, "present"),
        .role = ROLE_SWAPCHAIN,
        .category = CATEGORY_GPU_SYNC,
        .flags = SLICE_INFERRED,
    };
    slice_id target = timeline_add_slice(recording->timeline, slice);
    struct sb_operand frame;

    if (find_operand(call, SB_OP_FRAME, &frame))
        timeline_add_arg(recording->timeline, "frame", ARG_UINT, frame.value);
    add_edge(recording, call->slice, target, EDGE_SUBMIT, false);
    return target;
}

static void link_present(struct recording *recording, const struct call *call)
{
    const struct wait *waits = &recording->waits.items[call->first_wait];
    struct sb_operand queue = {0};
    const struct batch *last = NULL;
    int64_t ready_ns = 0;

    /* Without semaphores, nothing but the queue's order ties it to a batch. */
    if (find_operand(call, SB_OP_QUEUE, &queue) && !call->wait_count)
        last = recording_batch(recording, queue.index, queue.value - 1);
    if (last)
        ready_ns = last->end_ns;
    for (uint32_t i = 0; i < call->wait_count; i++) {
        if (waits[i].signal)
            ready_ns = MAX(ready_ns, earliest_time(recording, &waits[i]));
    }

    slice_id target =
        present_target(recording, call, queue.role == SB_OP_QUEUE ? queue.index : 0, ready_ns);
    if (last)
        add_edge(recording, last->slice, target, EDGE_RELEASE, true);
    for (uint32_t i = 0; i < call->wait_count; i++) {
        if (waits[i].signal)
            add_edge(recording, source_of(recording, &waits[i]), target, EDGE_RELEASE,
                     waits[i].inferred);
    }
}

void recording_show_edges(struct recording *recording)
{
    vec_foreach (batch, &recording->batches) {
        if (batch->slice)
            link_batch(recording, batch);
    }
    vec_foreach (call, &recording->calls) {
        uint32_t id = call->record.call;
        if (id == SB_CALL_QueuePresentKHR)
            link_present(recording, call);
        else if (call->wait_count)
            link_host_waits(recording, call);
        else if (call->record.result != VK_SUCCESS)
            continue;
        else if (id == SB_CALL_QueueWaitIdle || id == SB_CALL_DeviceWaitIdle)
            link_idle(recording, call);
        else if (id == SB_CALL_GetQueryPoolResults && waited_for_queries(call))
            link_queries(recording, call);
    }
}
