#include "analysis/gains/stretch.h"

#include "common/layer_threads.h"

bool stretch_follows(const struct stretch *stretch, struct executor executor)
{
    const struct wait_graph *graph = stretch->analysis->graph;

    if (executor.queue)
        return lookup_queue(&graph->lookup, executor.queue)->process == stretch->process;
    /* A software GPU's queue stands for its threads, and the layer's hold no frame up. */
    return executor.thread &&
           lookup_process_of(&graph->lookup, executor.thread) == stretch->process &&
           !(graph->pools.threads[executor.thread].entry_traits & TRAIT_SOFTWARE_GPU) &&
           !layer_thread_has_name(lookup_text(
               &graph->lookup, graph->lookup.timeline->threads.items[executor.thread].name));
}

size_t stretch_frame_at(const struct stretch *stretch, int64_t time_ns)
{
    size_t index;

    SEARCH_FIRST(index, stretch->row_count - 1, stretch->rows[index].end_ns >= time_ns);
    return index;
}

static void add_steps(struct stretch *stretch, struct point at, int64_t begin_ns)
{
    size_t first = stretch->steps.count;

    while (at.time_ns > begin_ns) {
        struct lane_step found = {0};

        found.step = walk_in_place(stretch->analysis, at, begin_ns, &found.awaited);
        if (found.step.begin_ns >= at.time_ns)
            found.step.begin_ns = at.time_ns - 1;
        at.time_ns = found.step.begin_ns;
        vec_push(&stretch->steps, found);
    }
    for (size_t last = stretch->steps.count; first + 1 < last; first++, last--) {
        struct lane_step later = stretch->steps.items[first];

        stretch->steps.items[first] = stretch->steps.items[last - 1];
        stretch->steps.items[last - 1] = later;
    }
}

/* Without context switches, a thread is known only by its calls. */
static void add_thread(struct stretch *stretch, thread_id thread)
{
    const struct lookup *lookup = stretch->analysis->lookup;
    struct span span = stretch->span;
    struct thread_state_range states =
        schedule_states(&lookup->timeline->schedule, thread, span.begin_ns, span.end_ns);

    if (states.count)
        span.end_ns = MIN(span.end_ns, states.items[states.count - 1].end_ns);
    if (states.count || thread == stretch->rows->frame->thread ||
        slice_index_range(&lookup->calls, thread, span.begin_ns, span.end_ns).count)
        add_steps(stretch, (struct point){.time_ns = span.end_ns, .thread = thread}, span.begin_ns);
}

static void add_queue(struct stretch *stretch, queue_id queue)
{
    const struct lookup *lookup = stretch->analysis->lookup;
    struct slice_range batches = slice_index_range(
        &lookup->gpu, lookup_queue(lookup, queue)->batches, 0, stretch->span.end_ns);
    int64_t free_ns = stretch->span.begin_ns;
    size_t first = batches.count;

    while (first && batches.items[first - 1].end_ns > free_ns)
        first--;
    for (size_t i = first; i < batches.count; i++) {
        int64_t end_ns = MIN(batches.items[i].end_ns, stretch->span.end_ns);

        add_steps(stretch, (struct point){.time_ns = end_ns, .batch = batches.items[i].slice},
                  free_ns);
        free_ns = MAX(free_ns, end_ns);
    }
}

void stretch_init(struct stretch *stretch, struct analysis *analysis, process_id process,
                  const struct frame_row *rows, size_t row_count)
{
    const struct timeline *timeline = analysis->timeline;

    *stretch = (struct stretch){.analysis = analysis,
                                .process = process,
                                .rows = rows,
                                .row_count = row_count,
                                .span = {rows->begin_ns, rows[row_count - 1].end_ns}};
    for (thread_id thread = 1; thread < timeline->threads.count; thread++) {
        if (stretch_follows(stretch, (struct executor){.thread = thread}))
            add_thread(stretch, thread);
    }
    for (queue_id queue = 1; queue <= timeline->graphics.queues.count; queue++) {
        if (stretch_follows(stretch, (struct executor){.queue = queue}))
            add_queue(stretch, queue);
    }
}

void stretch_finish(struct stretch *stretch)
{
    vec_finish(&stretch->steps);
}
