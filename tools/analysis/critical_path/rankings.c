#include "analysis/critical_path/rankings.h"

#include <string.h>

#include "util/alloc.h"
#include "util/time.h"

void ranking_add(struct ranking *ranking, struct ranked item)
{
    uint64_t key = (uint64_t)item.name << 32 | item.executor.thread;
    uint32_t subkey = item.executor.queue * CAUSE_COUNT + item.cause;
    uint32_t id = map_get(&ranking->ids, key, subkey);

    if (!id) {
        vec_push(&ranking->items, item);
        map_put(&ranking->ids, key, subkey, (uint32_t)ranking->items.count);
        return;
    }

    struct ranked *sum = &ranking->items.items[id - 1];
    sum->ms += item.ms;
    sum->longest_ms = MAX(sum->longest_ms, item.longest_ms);
    sum->count += item.count;
}

static int compare_ranked(const void *a, const void *b)
{
    const struct ranked *left = a, *right = b;

    return left->ms != right->ms ? COMPARE(right->ms, left->ms) : COMPARE(left->name, right->name);
}

void ranking_sort(struct ranking *ranking)
{
    vec_sort(&ranking->items, compare_ranked);
    while (ranking->items.count && vec_last(&ranking->items)->ms <= 0)
        ranking->items.count--;
}

static void add_span(struct ranking *ranking, struct ranked item, int64_t ns)
{
    item.ms = item.longest_ms = (double)ns / NS_PER_MS;
    item.count = 1;
    ranking_add(ranking, item);
}

void ranking_of_costs(struct ranking *ranking, struct analysis *analysis, const struct costs *costs)
{
    const struct profile *profile = &analysis->report->stacks;

    vec_foreach (cost, &costs->items) {
        stack_id owner = functions_own_part(&analysis->functions, cost->stack);
        struct executor pool = analysis_pool_of(analysis, cost->executor);
        ranking_add(ranking,
                    (struct ranked){profile_frame(profile, owner)->name, pool, cost->cause,
                                    .ms = cost->ns / NS_PER_MS,
                                    .pool_size = analysis->graph->pools.threads[pool.thread].size});
    }
    ranking_sort(ranking);
}

void ranking_of_pipelines(struct ranking *ranking, const struct analysis *analysis,
                          process_id process)
{
    const struct lookup *lookup = analysis->lookup;

    vec_foreach (compile, &lookup->timeline->compiles) {
        if (lookup_process_of(lookup, compile->thread) == process &&
            scope_overlaps(analysis->scope, compile->begin_ns, compile->end_ns))
            add_span(
                ranking,
                (struct ranked){compile->name, {.thread = compile->thread}, CAUSE_COMPILE, .ms = 0},
                compile->end_ns - compile->begin_ns);
    }
    ranking_sort(ranking);
}

static void add_track(struct ranking *ranking, const struct analysis *analysis, queue_id queue,
                      track_id track)
{
    const struct lookup *lookup = analysis->lookup;
    struct slice_range slices = slice_index_range(&lookup->gpu, track, 0, INT64_MAX);

    for (size_t i = 0; i < slices.count; i++) {
        const struct slice *slice = lookup_slice(lookup, slices.items[i].slice);
        struct ranked item = {.name = slice->name, .executor.queue = queue, .cause = CAUSE_GPU};
        bool is_timed =
            slice->category != CATEGORY_GPU_UNFINISHED && slice->category != CATEGORY_GPU_UNTIMED;

        if (is_timed && scope_overlaps(analysis->scope, slice->begin_ns, slice->end_ns) &&
            strcmp(lookup_text(lookup, slice->name), UNNAMED_BATCH) != 0)
            add_span(ranking, item, slice->end_ns - slice->begin_ns);
    }
}

void ranking_of_labels(struct ranking *ranking, const struct analysis *analysis, process_id process)
{
    const struct lookup *lookup = analysis->lookup;

    for (queue_id id = 1; id <= lookup->timeline->graphics.queues.count; id++) {
        const struct gpu_queue *queue = lookup_queue(lookup, id);
        if (queue->process == process) {
            add_track(ranking, analysis, id, queue->labels);
            add_track(ranking, analysis, id, queue->batches);
        }
    }
    ranking_sort(ranking);
}

void ranking_of_waits(struct ranking *ranking, const struct analysis *analysis, process_id process)
{
    const struct lookup *lookup = analysis->lookup;

    vec_foreach (call, &lookup->calls) {
        const struct slice *slice = lookup_slice(lookup, call->slice);
        if (slice_is_wait(slice) && lookup_process_of(lookup, call->key) == process &&
            scope_overlaps(analysis->scope, call->begin_ns, call->end_ns) &&
            !lookup_has_omission(lookup, process, call->begin_ns, call->end_ns))
            add_span(ranking, (struct ranked){.name = slice->name, .executor.thread = call->key},
                     slice->end_ns - slice->begin_ns);
    }
    for (queue_id id = 1; id <= lookup->timeline->graphics.queues.count; id++) {
        if (lookup_queue(lookup, id)->process == process)
            add_track(ranking, analysis, id, lookup_queue(lookup, id)->waits);
    }
    ranking_sort(ranking);
}
