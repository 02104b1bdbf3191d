#include "link/providers/calls.h"

#define INFERRED_PROBABILITY 0.95f

static struct wait_edge edge_from(const struct lookup *lookup, slice_id source, int64_t time_ns,
                                  bool inferred)
{
    return (struct wait_edge){
        .time_ns = time_ns,
        .thread = timeline_track_thread(lookup->timeline, lookup_slice(lookup, source)->track),
        .slice = source,
        .source = WAIT_SOURCE_CALLS,
        .probability = inferred ? INFERRED_PROBABILITY : 1,
        .inferred = inferred,
    };
}

/* Keeps the signal that came last, by `deadline_ns`. Work whose end is not known may have run up to
 * then, and is taken to have unless something else explains the moment. */
static void consider(const struct lookup *lookup, struct wait_edge *last, slice_id source,
                     bool inferred, int64_t deadline_ns)
{
    const struct slice *slice = lookup_slice(lookup, source);
    bool open = slice->flags & SLICE_OPEN_ENDED;
    int64_t time_ns = open ? MAX(slice->end_ns, deadline_ns - PROMPT_NS) : slice->end_ns;

    time_ns = MIN(time_ns, deadline_ns);
    if (source && (!last->source || time_ns > last->time_ns))
        *last = edge_from(lookup, source, time_ns, inferred || open);
}

static struct wait_edge last_signal(const struct lookup *lookup, slice_id waiter,
                                    int64_t deadline_ns)
{
    struct edge_range edges = lookup_edges_to(lookup, waiter);
    struct wait_edge last = {0};

    for (size_t i = 0; i < edges.count; i++)
        consider(lookup, &last, edges.items[i].from, edges.items[i].inferred, deadline_ns);
    return last;
}

struct wait_edge calls_end_of_wait(const struct lookup *lookup, slice_id wait)
{
    return last_signal(lookup, wait, lookup_slice(lookup, wait)->end_ns);
}

struct wait_edge calls_release_of_batch(const struct lookup *lookup, slice_id batch,
                                        int64_t deadline_ns)
{
    struct wait_edge last = last_signal(lookup, batch, deadline_ns);

    consider(lookup, &last, lookup->previous_batches[batch], false, deadline_ns);
    return last;
}

/* A game that is ahead of the GPU often blocks in acquire or present, since no image comes free.
 * That is the GPU's doing if the call was mostly spent waiting for a frame to be drawn. */
struct wait_edge calls_end_of_swapchain_call(const struct lookup *lookup, slice_id call)
{
    const struct slice *slice = lookup_slice(lookup, call);
    slice_id batch =
        lookup_presented_batch(lookup, lookup->timeline->tracks.items[slice->track].process,
                               slice->begin_ns, slice->end_ns);
    int64_t drawn_ns = lookup_slice(lookup, batch)->end_ns;

    if (!batch || slice->end_ns - drawn_ns > MAX(drawn_ns - slice->begin_ns, PROMPT_NS))
        return (struct wait_edge){0};
    return edge_from(lookup, batch, drawn_ns, lookup_last_batch(lookup, call) != batch);
}

struct wait_edge calls_batch_ending(const struct lookup *lookup, const struct thread_state *sleep)
{
    int64_t since_ns = sleep->end_ns - MAX((sleep->end_ns - sleep->begin_ns) / 8, PROMPT_NS);
    struct wait_edge last = {0};

    since_ns = MAX(since_ns, sleep->begin_ns);
    vec_foreach (queue, &lookup->timeline->graphics.queues) {
        struct slice_range batches =
            slice_index_range(&lookup->gpu, queue->batches, 0, sleep->end_ns);
        if (queue->process != lookup_process_of(lookup, sleep->thread))
            continue;

        /* The next one may have begun already. */
        for (size_t i = batches.count - MIN(batches.count, 3); i < batches.count; i++) {
            const struct indexed_slice *batch = &batches.items[i];
            if (batch->end_ns > MAX(since_ns, last.time_ns) && batch->end_ns <= sleep->end_ns &&
                lookup_slice(lookup, batch->slice)->category == CATEGORY_GPU)
                last = edge_from(lookup, batch->slice, batch->end_ns, true);
        }
    }
    return last;
}
