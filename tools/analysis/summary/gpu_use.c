#include "analysis/summary/gpu_use.h"

#include <string.h>

#include "util/alloc.h"
#include "util/time.h"

static double inside_ms(struct scope scope, int64_t begin_ns, int64_t end_ns)
{
    return (double)scope_overlap_ns(scope, begin_ns, end_ns) / NS_PER_MS;
}

static void add_queue(struct gpu_use *use, const struct lookup *lookup, struct scope scope,
                      queue_id id)
{
    const struct gpu_queue *queue = lookup_queue(lookup, id);
    struct slice_range batches = slice_index_range(&lookup->gpu, queue->batches, 0, INT64_MAX);
    struct slice_range waits = slice_index_range(&lookup->gpu, queue->waits, 0, INT64_MAX);
    struct queue_use sums = {.queue = id};
    int64_t free_ns = 0;

    for (size_t i = 0; i < batches.count; i++) {
        const struct indexed_slice *batch = &batches.items[i];
        enum category category = lookup_slice(lookup, batch->slice)->category;
        bool is_inside = scope_overlaps(scope, batch->begin_ns, batch->end_ns);

        sums.batches += is_inside && category != CATEGORY_GPU_SYNC;
        sums.untimed_batches += is_inside && category == CATEGORY_GPU_UNTIMED;
        if (category != CATEGORY_GPU)
            continue;
        /* A batch may begin while the one before it drains. */
        sums.busy_ms += inside_ms(scope, MAX(batch->begin_ns, free_ns), batch->end_ns);
        sums.longest_ms = MAX(
            sums.longest_ms, is_inside ? (double)(batch->end_ns - batch->begin_ns) / NS_PER_MS : 0);
        free_ns = MAX(free_ns, batch->end_ns);
        vec_push(&use->spans,
                 (struct busy_span){batch->begin_ns, batch->end_ns, batch->slice, batch->slice});
    }
    for (size_t i = 0; i < waits.count; i++)
        sums.held_ms += inside_ms(scope, waits.items[i].begin_ns, waits.items[i].end_ns);
    if (sums.batches)
        vec_push(&use->queues, sums);
}

static int compare_spans(const void *a, const void *b)
{
    const struct busy_span *left = a, *right = b;

    return left->begin_ns != right->begin_ns ? COMPARE(left->begin_ns, right->begin_ns)
                                             : COMPARE(left->first, right->first);
}

static void merge_spans(struct gpu_use *use)
{
    size_t count = 0;

    vec_sort(&use->spans, compare_spans);
    vec_foreach (span, &use->spans) {
        struct busy_span *last = count ? &use->spans.items[count - 1] : NULL;

        if (!last || span->begin_ns > last->end_ns) {
            use->spans.items[count++] = *span;
        } else if (span->end_ns > last->end_ns) {
            last->end_ns = span->end_ns;
            last->last = span->last;
        }
    }
    use->spans.count = count;
}

static void explain_gap(struct gpu_use *use, struct analysis *analysis, int64_t begin_ns,
                        const struct busy_span *next)
{
    struct point at = {.time_ns = next->begin_ns, .batch = next->first};

    while (at.time_ns > begin_ns) {
        struct step step = walk_back(analysis, &at, begin_ns);
        bool names_slice = step.cause != CAUSE_CPU && step.cause != CAUSE_PREEMPTED &&
                           (step.executor.thread || step.cause != CAUSE_UNKNOWN);
        struct ranked reason = {
            .name = names_slice ? lookup_slice(analysis->lookup, step.slice)->name : 0,
            .executor = analysis_pool_of(analysis, step.executor),
            .cause = step.cause,
            .ms = inside_ms(analysis->scope, step.begin_ns, step.end_ns),
        };
        ranking_add(&use->idle, reason);
    }
}

/* Whether the time since the span before this one counts as idle. */
static bool follows_gap(const struct gpu_use *use, const struct analysis *analysis,
                        process_id process, const struct busy_span *span)
{
    return span != use->spans.items &&
           scope_overlaps(analysis->scope, span[-1].end_ns, span->begin_ns) &&
           !lookup_has_loss(analysis->lookup, process, span[-1].end_ns, span->begin_ns);
}

static string_id text_arg(const struct timeline *timeline, slice_id slice, const char *key)
{
    const struct arg *arg = timeline_find_arg(timeline, slice, key);

    return arg && arg->type == ARG_STRING ? (string_id)arg->value : 0;
}

static void add_device(struct gpu_use *use, const struct timeline *timeline, slice_id slice)
{
    struct device_names device = {
        .name = timeline->slices.items[slice].name,
        .driver = text_arg(timeline, slice, "driver"),
        .driver_info = text_arg(timeline, slice, "driver_info"),
        .engine = text_arg(timeline, slice, "engine"),
        .engine_release = text_arg(timeline, slice, "engine_release"),
    };

    vec_foreach (other, &use->devices) {
        if (!memcmp(other, &device, sizeof(device)))
            return;
    }
    vec_push(&use->devices, device);
}

static void find_devices(struct gpu_use *use, const struct timeline *timeline, process_id process)
{
    for (slice_id id = 1; id < timeline->slices.count; id++) {
        const struct slice *slice = &timeline->slices.items[id];
        if (slice->category == CATEGORY_INFO &&
            timeline->tracks.items[slice->track].process == process &&
            timeline_find_arg(timeline, id, "driver_version"))
            add_device(use, timeline, id);
    }
}

void gpu_use_init(struct gpu_use *use, struct analysis *analysis, process_id process)
{
    *use = (struct gpu_use){0};
    for (queue_id id = 1; id <= analysis->timeline->graphics.queues.count; id++) {
        if (lookup_queue(analysis->lookup, id)->process == process)
            add_queue(use, analysis->lookup, analysis->scope, id);
    }
    find_devices(use, analysis->timeline, process);
    merge_spans(use);
    vec_foreach (span, &use->spans) {
        use->busy_ms += inside_ms(analysis->scope, span->begin_ns, span->end_ns);
        if (follows_gap(use, analysis, process, span))
            use->idle_ms += inside_ms(analysis->scope, span[-1].end_ns, span->begin_ns);
    }
}

void gpu_use_explain_idle(struct gpu_use *use, struct analysis *analysis, process_id process)
{
    vec_foreach (span, &use->spans) {
        if (follows_gap(use, analysis, process, span))
            explain_gap(use, analysis, span[-1].end_ns, span);
    }
    ranking_sort(&use->idle);
}

int64_t gpu_use_busy_ns(const struct gpu_use *use, int64_t begin_ns, int64_t end_ns)
{
    int64_t busy_ns = 0;
    size_t at;

    vec_partition(at, &use->spans, span, span->end_ns <= begin_ns);
    for (; at < use->spans.count && use->spans.items[at].begin_ns < end_ns; at++)
        busy_ns +=
            MIN(use->spans.items[at].end_ns, end_ns) - MAX(use->spans.items[at].begin_ns, begin_ns);
    return busy_ns;
}
