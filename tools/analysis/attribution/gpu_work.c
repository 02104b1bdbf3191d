#include "analysis/attribution/gpu_work.h"

#include <string.h>

#include "analysis/attribution/grown_work.h"
#include "common/sideband.h"
#include "util/time.h"

/* Of a hitch's extra time. */
#define LEAST_BATCH_SHARE 0.25

enum {
    BYTES_ALLOCATED = SB_AMOUNT_COUNT,
    AMOUNT_COUNT,
};

_Static_assert(AMOUNT_COUNT <= MAX_WORK_CHANGES, "a hitch has room for each");

#define X(name, key) key,
static const char *const keys[] = {SB_AMOUNTS(X) "bytes_allocated"};
#undef X

struct work {
    double amounts[AMOUNT_COUNT];
    string_id first_use;
    batch_list batches;
};

static uint64_t arg_of(const struct lookup *lookup, slice_id slice, const char *key)
{
    const struct arg *arg = timeline_find_arg(lookup->timeline, slice, key);

    return arg ? arg->value : 0;
}

static void add_batch(struct work *work, const struct lookup *lookup, const struct gpu_queue *queue,
                      const struct indexed_slice *batch)
{
    struct slice_range inside =
        slice_index_range(&lookup->gpu, queue->labels, batch->begin_ns, batch->end_ns);

    vec_push(&work->batches, batch->slice);
    for (size_t i = 0; i < SB_AMOUNT_COUNT; i++)
        work->amounts[i] += (double)arg_of(lookup, batch->slice, keys[i]);
    for (size_t i = 0; i < inside.count && !work->first_use; i++)
        work->first_use = (string_id)arg_of(lookup, inside.items[i].slice, "pipeline");
}

static void add_allocations(struct work *work, const struct lookup *lookup, thread_id thread,
                            const struct frame_row *row)
{
    struct slice_range calls =
        slice_index_range(&lookup->calls, thread, row->begin_ns, row->end_ns);

    for (size_t i = 0; i < calls.count; i++) {
        slice_id call = calls.items[i].slice;
        if (!strcmp(lookup_text(lookup, lookup_slice(lookup, call)->name), "vkAllocateMemory"))
            work->amounts[BYTES_ALLOCATED] += (double)arg_of(lookup, call, "size");
    }
}

/* A frame's work is what was submitted during it, whenever the GPU came to that. */
static struct work work_of(const struct lookup *lookup, process_id process,
                           const struct frame_row *row)
{
    const struct timeline *timeline = lookup->timeline;
    struct work work = {0};

    vec_foreach (queue, &timeline->graphics.queues) {
        struct slice_range batches =
            slice_index_range(&lookup->gpu, queue->batches, row->begin_ns, INT64_MAX);

        for (size_t i = 0; queue->process == process && i < batches.count; i++) {
            int64_t time_ns = lookup_submitted_ns(lookup, batches.items[i].slice);
            if (time_ns >= row->end_ns)
                break;
            if (time_ns >= row->begin_ns)
                add_batch(&work, lookup, queue, &batches.items[i]);
        }
    }
    for (thread_id thread = 1; thread < timeline->threads.count; thread++) {
        if (lookup_process_of(lookup, thread) == process)
            add_allocations(&work, lookup, thread, row);
    }
    return work;
}

/* With frames in flight, the batch that made a frame late was submitted in an earlier one. */
static const struct frame_row *submitting_frame(const struct lookup *lookup,
                                                const struct difference *difference)
{
    const struct frame_row *row = difference->slow->items[0];
    const struct step *longest = NULL;

    vec_foreach (step, &difference->path.steps) {
        if (step->kind == STEP_BATCH &&
            (!longest || step->end_ns - step->begin_ns > longest->end_ns - longest->begin_ns))
            longest = step;
    }

    int64_t time_ns = longest ? lookup_submitted_ns(lookup, longest->slice) : row->begin_ns;
    while (row > difference->series->all.items && row->begin_ns > time_ns)
        row--;
    return row;
}

static int compare_lengths(const void *a, const void *b)
{
    const struct frame_row *left = *(const struct frame_row *const *)a;
    const struct frame_row *right = *(const struct frame_row *const *)b;

    return left->ms[MEASURE_FRAME] != right->ms[MEASURE_FRAME]
               ? COMPARE(left->ms[MEASURE_FRAME], right->ms[MEASURE_FRAME])
               : COMPARE(left, right);
}

/* One that happens to do more than the others must not speak for them. */
static const struct frame_row *median_frame(const frame_set *frames)
{
    const struct frame_row **sorted = xcalloc(frames->count, sizeof(*sorted));

    memcpy(sorted, frames->items, frames->count * sizeof(*sorted));
    qsort(sorted, frames->count, sizeof(*sorted), compare_lengths);

    const struct frame_row *row = sorted[frames->count / 2];
    free(sorted);
    return row;
}

/* A batch's time may be put down to a compile inside it, or on a software GPU to the CPUs' load. */
static bool was_held_by_batches(const struct hitch *hitch, const struct difference *difference)
{
    double ns = 0;

    vec_foreach (cost, &difference->extra.items)
        ns += cost->executor.queue ? cost->ns : 0;
    return hitch->cause == CAUSE_GPU || ns >= LEAST_BATCH_SHARE * hitch_extra_ms(hitch) * NS_PER_MS;
}

struct frame_work {
    struct work slow;
    batch_lists usual_batches;
    double usual_mean[AMOUNT_COUNT], usual_most[AMOUNT_COUNT];
};

static struct frame_work frame_work_of(struct analysis *analysis,
                                       const struct difference *difference)
{
    const struct lookup *lookup = analysis->lookup;
    const frame_set *slow = difference->slow;
    const struct frame_row *row =
        slow->count == 1 ? submitting_frame(lookup, difference) : median_frame(slow);
    struct frame_work work = {.slow = work_of(lookup, difference->series->process, row)};

    vec_foreach (usual, difference->usual) {
        if (*usual == row || (*usual)->is_omitted)
            continue;

        struct work other = work_of(difference_usual_analysis(difference, analysis)->lookup,
                                    difference_usual_series(difference)->process, *usual);
        for (size_t i = 0; i < AMOUNT_COUNT; i++) {
            work.usual_mean[i] += other.amounts[i];
            work.usual_most[i] = MAX(work.usual_most[i], other.amounts[i]);
        }
        vec_push(&work.usual_batches, other.batches);
    }
    for (size_t i = 0; work.usual_batches.count && i < AMOUNT_COUNT; i++)
        work.usual_mean[i] /= (double)work.usual_batches.count;
    return work;
}

static void frame_work_finish(struct frame_work *work)
{
    vec_foreach (batches, &work->usual_batches)
        vec_finish(batches);
    vec_finish(&work->usual_batches);
    vec_finish(&work->slow.batches);
}

static bool amount_has_grown(const struct frame_work *work, size_t amount)
{
    return work->usual_batches.count &&
           has_grown(work->slow.amounts[amount], work->usual_mean[amount],
                     work->usual_most[amount]);
}

bool gpu_work_has_grown(struct analysis *analysis, const struct difference *difference)
{
    struct frame_work work = frame_work_of(analysis, difference);
    bool is_more = false;

    for (size_t i = 0; i < SB_AMOUNT_COUNT; i++)
        is_more |= amount_has_grown(&work, i);
    frame_work_finish(&work);
    return is_more;
}

void gpu_work_compare(struct hitch *hitch, struct analysis *analysis,
                      const struct difference *difference)
{
    if (!was_held_by_batches(hitch, difference))
        return;

    struct frame_work work = frame_work_of(analysis, difference);

    for (size_t i = 0; i < AMOUNT_COUNT; i++) {
        if (amount_has_grown(&work, i))
            hitch->work_changes[hitch->work_change_count++] =
                (struct work_change){keys[i], work.slow.amounts[i], work.usual_mean[i]};
    }
    if (work.slow.first_use)
        hitch->first_use = lookup_text(analysis->lookup, work.slow.first_use);
    if (hitch->cause == CAUSE_GPU)
        grown_work_blame(hitch, analysis, difference, &work.slow.batches, &work.usual_batches);
    frame_work_finish(&work);
}
