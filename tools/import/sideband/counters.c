/* Counters for how busy each GPU is, its queues' batches in flight, and its heaps. */
#include "import/sideband/recording.h"

#define BUSY_WINDOW_NS 10000000

struct step {
    int64_t time_ns;
    int change;
};

typedef VEC(struct step) step_list;

static int compare_steps(const void *a, const void *b)
{
    return COMPARE(((const struct step *)a)->time_ns, ((const struct step *)b)->time_ns);
}

static void add_span(step_list *steps, int64_t begin_ns, int64_t end_ns)
{
    vec_push(steps, (struct step){begin_ns, 1});
    if (end_ns != NEVER)
        vec_push(steps, (struct step){MAX(end_ns, begin_ns), -1});
}

static void set(struct counter *counter, int64_t time_ns, double value)
{
    if (!counter->values.count || value != vec_last(&counter->values)->value)
        counter_add(counter, time_ns, value);
}

/* An untimed batch counts until the host saw it done, and not at all if it never did. */
static void show_in_flight(struct recording *recording, const struct queue *queue)
{
    step_list steps = {0};
    int count = 0;

    vec_foreach (index, &queue->batches) {
        const struct batch *batch = &recording->batches.items[*index];
        int64_t submitted_ns = recording->calls.items[batch->call].record.begin_ns;
        if (batch->state == BATCH_TIMED)
            add_span(&steps, submitted_ns, batch->end_ns);
        else if (batch->state == BATCH_UNFINISHED ||
                 (batch->state == BATCH_UNTIMED && batch->done_ns != NEVER))
            add_span(&steps, submitted_ns, batch->done_ns);
    }
    if (!steps.count)
        return;

    track_id track = recording_queue_track(recording, queue, TRACK_COUNTER, " batches in flight");
    struct counter *counter =
        timeline_counter(recording->timeline, track, "batches in flight", "", COUNTER_LEVEL);
    vec_sort(&steps, compare_steps);
    vec_foreach (step, &steps) {
        count += step->change;
        if (step == vec_last(&steps) || step[1].time_ns != step->time_ns)
            set(counter, step->time_ns, count);
    }
    vec_finish(&steps);
}

/* The share of each window in which any queue of the device ran a timed batch. */
static void show_busy_windows(struct counter *counter, const step_list *steps)
{
    int64_t window_ns = steps->items[0].time_ns, at_ns = window_ns, busy_ns = 0;
    int running = 0;

    vec_foreach (step, steps) {
        if (step->time_ns >= window_ns + BUSY_WINDOW_NS) {
            busy_ns += running > 0 ? window_ns + BUSY_WINDOW_NS - at_ns : 0;
            set(counter, window_ns, 100.0 * (double)busy_ns / BUSY_WINDOW_NS);
            window_ns += BUSY_WINDOW_NS;

            int64_t skipped_ns = (step->time_ns - window_ns) / BUSY_WINDOW_NS * BUSY_WINDOW_NS;
            if (skipped_ns)
                set(counter, window_ns, running > 0 ? 100 : 0);
            at_ns = window_ns += skipped_ns;
            busy_ns = 0;
        }
        busy_ns += running > 0 ? step->time_ns - at_ns : 0;
        at_ns = step->time_ns;
        running += step->change;
    }
    set(counter, window_ns, 100.0 * (double)busy_ns / BUSY_WINDOW_NS);
    set(counter, window_ns + BUSY_WINDOW_NS, 0);
}

static void show_busy(struct recording *recording, const struct device *device)
{
    step_list steps = {0};

    vec_foreach (queue, &recording->queues) {
        if (queue->record.device != device->record.device)
            continue;
        vec_foreach (index, &queue->batches) {
            const struct batch *batch = &recording->batches.items[*index];
            if (batch->state == BATCH_TIMED)
                add_span(&steps, batch->begin_ns, batch->end_ns);
        }
    }
    if (!steps.count)
        return;

    track_id track = recording_device_track(recording, device, TRACK_COUNTER, "busy, %");
    vec_sort(&steps, compare_steps);
    show_busy_windows(timeline_counter(recording->timeline, track, "GPU busy", "%", COUNTER_LEVEL),
                      &steps);
    vec_finish(&steps);
}

static void set_heap(struct recording *recording, const struct sb_heap *heap, track_id *track,
                     const char *what, uint64_t bytes)
{
    if (!*track) {
        char *name =
            xasprintf("heap %u (%s) %s, MiB", heap->heap,
                      heap->flags & VK_MEMORY_HEAP_DEVICE_LOCAL_BIT ? "device" : "host", what);
        *track = recording_device_track(recording, recording_device(recording, heap->device),
                                        TRACK_COUNTER, name);
        free(name);
    }
    set(timeline_counter(recording->timeline, *track, what, "MiB", COUNTER_LEVEL), heap->time_ns,
        (double)bytes / (1 << 20));
}

static void show_heaps(struct recording *recording, const struct device *device)
{
    track_id used[VK_MAX_MEMORY_HEAPS] = {0}, budget[VK_MAX_MEMORY_HEAPS] = {0};

    vec_foreach (heap, &recording->heaps) {
        if (heap->device != device->record.device || heap->heap >= VK_MAX_MEMORY_HEAPS)
            continue;
        set_heap(recording, heap, &used[heap->heap], "used", heap->usage);
        set_heap(recording, heap, &budget[heap->heap], "budget", heap->budget);
        vec_push(&recording->timeline->graphics.heap_readings,
                 (struct heap_reading){heap->time_ns, heap->usage, heap->budget, recording->process,
                                       heap->heap});
    }
}

static bool did_work(const struct recording *recording, const struct device *device)
{
    vec_foreach (queue, &recording->queues) {
        if (queue->record.device == device->record.device && queue->batches.count)
            return true;
    }
    return false;
}

void recording_show_counters(struct recording *recording)
{
    vec_foreach (queue, &recording->queues)
        show_in_flight(recording, queue);
    vec_foreach (device, &recording->devices) {
        if (did_work(recording, device)) {
            show_busy(recording, device);
            show_heaps(recording, device);
        }
    }
}
