#include "import/sideband/clock_test.h"

#include "import/sideband/recording.h"

static struct clock_error measure_burst(const struct gpu_clock *clock, const struct gpu_span *spans,
                                        size_t count)
{
    struct clock_error error = {.lowest_ns = INT64_MIN, .highest_ns = INT64_MAX};
    size_t anchor;

    for (const struct gpu_span *span = spans; span < spans + count; span++) {
        gpu_clock_anchor(clock, span, &anchor);
        int64_t begin_ns = gpu_clock_to_ns(clock, anchor, span->begin_ticks);
        int64_t end_ns = gpu_clock_to_ns(clock, anchor, span->end_ticks);

        error.lowest_ns = MAX(error.lowest_ns, end_ns - span->done_ns);
        error.highest_ns = MIN(error.highest_ns, begin_ns - span->not_before_ns);
    }
    error.proven_ns = MAX(MAX(error.lowest_ns, -error.highest_ns), 0);
    return error;
}

static struct clock_error measure(const struct gpu_clock *clock, const gpu_spans *spans)
{
    struct clock_error all = {.lowest_ns = INT64_MAX, .highest_ns = INT64_MIN};

    for (size_t i = 0; i < spans->count; i += CLOCK_TEST_BURST) {
        struct clock_error burst =
            measure_burst(clock, spans->items + i, MIN(spans->count - i, CLOCK_TEST_BURST));

        /* The limits cross if the error changed within the burst. */
        all.lowest_ns = MIN(all.lowest_ns, MIN(burst.lowest_ns, burst.highest_ns));
        all.highest_ns = MAX(all.highest_ns, MAX(burst.lowest_ns, burst.highest_ns));
        all.proven_ns = MAX(all.proven_ns, burst.proven_ns);
    }
    return all;
}

static double measure_drift(const struct gpu_clock *clock, const gpu_spans *spans)
{
    const struct gpu_span *first = spans->items, *last = vec_last(spans);
    size_t from, to;

    gpu_clock_anchor(clock, first, &from);
    gpu_clock_anchor(clock, last, &to);
    double ticks = (double)((last->end_ticks - first->end_ticks) & clock->mask);
    double ns = (double)(gpu_clock_to_ns(clock, to, last->end_ticks) -
                         gpu_clock_to_ns(clock, from, first->end_ticks));
    return ns > 0 ? (ticks * clock->period_ns / ns - 1) * 1e6 : 0;
}

/* With no span to contradict them, the pairs are believed. */
static int64_t measure_skew(struct device *device, const gpu_spans *spans, uint32_t bits)
{
    struct gpu_clock believed;

    gpu_clock_init(&believed, device->clock.period_ns, bits, &device->pairs, &(gpu_spans){0});
    struct clock_error error = measure(&believed, spans);
    gpu_clock_finish(&believed);
    return error.lowest_ns / 2 + error.highest_ns / 2;
}

static void test_queue(struct clock_test *test, struct recording *recording, struct device *device,
                       const struct queue *queue)
{
    struct tested_queue tested = {
        .family = queue->record.family,
        .capabilities = queue->record.capabilities,
        .timestamp_bits = queue->record.timestamp_bits,
        .batch_count = queue->batches.count,
    };
    gpu_spans spans = {0};

    vec_foreach (index, &queue->batches) {
        const struct batch *batch = &recording->batches.items[*index];
        if (batch->part_count)
            vec_push(&spans, batch_span(recording, batch));
    }
    tested.timed_count = spans.count;
    if (spans.count) {
        tested.error = measure(&device->clock, &spans);
        if (test->source == GPU_CLOCK_CALIBRATED && test->drift_ppm == 0)
            test->drift_ppm = measure_drift(&device->clock, &spans);
        if (test->source == GPU_CLOCK_CONTRADICTED) {
            int64_t skew_ns = measure_skew(device, &spans, tested.timestamp_bits);
            test->skew_ns = llabs(skew_ns) > llabs(test->skew_ns) ? skew_ns : test->skew_ns;
        }
    }
    vec_push(&test->queues, tested);
    vec_finish(&spans);
}

static void test_device(struct clock_test *test, struct recording *recording, struct device *device)
{
    test->driver = xasprintf("%s %s", recording_text(recording, device->driver),
                             recording_text(recording, device->driver_info));
    test->period_ns = device->record.timestamp_period_ns;
    test->source = device->clock.source;
    vec_foreach (queue, &recording->queues) {
        if (queue->record.device == device->record.device && queue->batches.count)
            test_queue(test, recording, device, queue);
    }
}

bool clock_test_init(struct clock_test *test, const struct input_file *file)
{
    struct timeline timeline;
    struct recording recording = {.timeline = &timeline, .file = file};

    *test = (struct clock_test){0};
    timeline_init(&timeline);
    if (recording_parse(&recording)) {
        recording_show_losses(&recording);
        recording_match(&recording);
        recording_time_batches(&recording);
        vec_foreach (device, &recording.devices) {
            if (device->described && !test->driver)
                test_device(test, &recording, device);
        }
    }
    recording_finish(&recording);
    timeline_finish(&timeline);
    return test->queues.count;
}

void clock_test_finish(struct clock_test *test)
{
    free(test->driver);
    vec_finish(&test->queues);
}
