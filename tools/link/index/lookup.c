#include "link/index/lookup.h"

#include "util/alloc.h"

/* The kernel tells of a loss only once its ring has room again. */
#define DROP_NOTICE_NS (20 * NS_PER_MS)

struct presented_batch {
    int64_t end_ns;
    process_id process;
    slice_id batch;
};

static int compare_edges(const void *a, const void *b)
{
    const struct edge *left = a, *right = b;

    return left->to != right->to ? COMPARE(left->to, right->to) : COMPARE(left->from, right->from);
}

static int compare_presented(const void *a, const void *b)
{
    const struct presented_batch *left = a, *right = b;

    return left->process != right->process ? COMPARE(left->process, right->process)
                                           : COMPARE(left->end_ns, right->end_ns);
}

static int compare_compiles(const void *a, const void *b)
{
    const struct compile *left = a, *right = b;

    return left->thread != right->thread ? COMPARE(left->thread, right->thread)
                                         : COMPARE(left->begin_ns, right->begin_ns);
}

/* Readers add a queue's batches in the order in which they were submitted. */
static void index_batch(struct lookup *lookup, slice_id id, slice_id *latest)
{
    const struct slice *slice = lookup_slice(lookup, id);

    if (slice->role == ROLE_SWAPCHAIN)
        return;
    slice_index_add(&lookup->gpu, lookup->timeline, slice->track, id);
    if (slice->role != ROLE_SPARSE_BIND) {
        lookup->previous_batches[id] = latest[slice->track];
        latest[slice->track] = id;
    }
}

static void index_slice(struct lookup *lookup, slice_id id, slice_id *latest_batches)
{
    const struct timeline *timeline = lookup->timeline;
    const struct slice *slice = lookup_slice(lookup, id);
    thread_id thread = timeline_track_thread(timeline, slice->track);

    switch (slice->category) {
    case CATEGORY_WINE_WAIT:
    case CATEGORY_WINE_IO:
        /* A log's coarse times say less than context switches do. */
        if (slice->flags & SLICE_INFERRED &&
            schedule_state_at(&timeline->schedule, thread, slice->begin_ns)) {
            slice_index_add(&lookup->coarse_waits, timeline, thread, id);
            break;
        }
        /* fall through */
    case CATEGORY_VULKAN:
        slice_index_add(&lookup->calls, timeline, thread, id);
        break;
    case CATEGORY_VKD3D:
        if (slice->role != ROLE_NONE)
            slice_index_add(&lookup->calls, timeline, thread, id);
        break;
    case CATEGORY_ITT:
        slice_index_add(&lookup->tasks, timeline, thread, id);
        break;
    case CATEGORY_JIT:
        slice_index_add(&lookup->jit_loads, timeline, thread, id);
        break;
    case CATEGORY_GPU:
    case CATEGORY_GPU_SYNC:
    case CATEGORY_GPU_UNTIMED:
    case CATEGORY_GPU_UNFINISHED:
        index_batch(lookup, id, latest_batches);
        break;
    case CATEGORY_GPU_WAIT:
    case CATEGORY_GPU_LABEL:
    case CATEGORY_GPU_PASS:
        slice_index_add(&lookup->gpu, timeline, slice->track, id);
        break;
    case CATEGORY_OMITTED:
    case CATEGORY_LOST: {
        process_id process = timeline->tracks.items[slice->track].process;
        slice_index_add(&lookup->losses, timeline, process, id);
        slice_index_add(slice->category == CATEGORY_LOST ? &lookup->drops : &lookup->omissions,
                        timeline, process, id);
        break;
    }
    default:
        break;
    }
}

/* A present that returned before its batches ended has a stand-in on its queue. */
static slice_id present_call(const struct lookup *lookup, slice_id present)
{
    struct edge_range edges = lookup_edges_to(lookup, present);

    for (size_t i = 0; i < edges.count; i++) {
        if (edges.items[i].kind == EDGE_SUBMIT)
            return edges.items[i].from;
    }
    return present;
}

static void index_presents(struct lookup *lookup)
{
    vec_foreach (edge, &lookup->edges) {
        queue_id queue = lookup_queue_of(lookup, edge->from);
        if (edge->kind != EDGE_RELEASE || !queue ||
            lookup_slice(lookup, edge->to)->role != ROLE_SWAPCHAIN)
            continue;

        slice_id present = present_call(lookup, edge->to);
        int64_t end_ns = lookup_slice(lookup, edge->from)->end_ns;
        if (end_ns > lookup_slice(lookup, lookup_last_batch(lookup, present))->end_ns)
            map_put(&lookup->last_batches, present, 0, edge->from);
        vec_push(&lookup->presented, (struct presented_batch){
                                         end_ns, lookup_queue(lookup, queue)->process, edge->from});
    }
    vec_sort(&lookup->presented, compare_presented);
}

static int compare_stops(const void *a, const void *b)
{
    const struct stop *left = a, *right = b;

    if (left->process != right->process)
        return COMPARE(left->process, right->process);
    return left->begin_ns != right->begin_ns ? COMPARE(left->begin_ns, right->begin_ns)
                                             : COMPARE(left->thread, right->thread);
}

/* Not every thread's sleep is read, so one that was seen stopped speaks for its process. */
static void index_stops(struct lookup *lookup)
{
    size_t count = 0;

    vec_foreach (read, &lookup->read_sleeps) {
        const struct thread_state *state = *read;
        if (state->sleep.cause == SLEEP_STOPPED)
            vec_push(&lookup->stops,
                     (struct stop){state->begin_ns, state->end_ns,
                                   lookup_process_of(lookup, state->thread), state->thread});
    }
    vec_sort(&lookup->stops, compare_stops);
    vec_foreach (stop, &lookup->stops) {
        struct stop *last = count ? &lookup->stops.items[count - 1] : NULL;
        if (last && last->process == stop->process && stop->begin_ns <= last->end_ns)
            last->end_ns = MAX(last->end_ns, stop->end_ns);
        else
            lookup->stops.items[count++] = *stop;
    }
    lookup->stops.count = count;
}

void lookup_init(struct lookup *lookup, const struct timeline *timeline)
{
    slice_id *latest_batches = xcalloc(timeline->tracks.count, sizeof(*latest_batches));

    *lookup = (struct lookup){
        .timeline = timeline,
        .previous_batches = xcalloc(timeline->slices.count, sizeof(*lookup->previous_batches)),
    };
    for (queue_id queue = 1; queue <= timeline->graphics.queues.count; queue++)
        map_put(&lookup->queues, lookup_queue(lookup, queue)->batches, 0, queue);
    for (slice_id id = 1; id < timeline->slices.count; id++)
        index_slice(lookup, id, latest_batches);
    free(latest_batches);

    slice_index_sort(&lookup->calls);
    slice_index_sort(&lookup->coarse_waits);
    slice_index_sort(&lookup->tasks);
    slice_index_sort(&lookup->jit_loads);
    slice_index_sort(&lookup->gpu);
    slice_index_sort(&lookup->losses);
    slice_index_sort(&lookup->drops);
    slice_index_sort(&lookup->omissions);

    vec_foreach (edge, &timeline->edges)
        vec_push(&lookup->edges, *edge);
    vec_sort(&lookup->edges, compare_edges);
    vec_foreach (compile, &timeline->compiles)
        vec_push(&lookup->compiles, *compile);
    vec_sort(&lookup->compiles, compare_compiles);
    index_presents(lookup);
    vec_foreach (state, &timeline->schedule.states) {
        if (state->kind == THREAD_ASLEEP && sleep_was_read(state))
            vec_push(&lookup->read_sleeps, state);
    }
    index_stops(lookup);
}

void lookup_finish(struct lookup *lookup)
{
    vec_finish(&lookup->calls);
    vec_finish(&lookup->coarse_waits);
    vec_finish(&lookup->tasks);
    vec_finish(&lookup->jit_loads);
    vec_finish(&lookup->gpu);
    vec_finish(&lookup->losses);
    vec_finish(&lookup->drops);
    vec_finish(&lookup->omissions);
    vec_finish(&lookup->stops);
    vec_finish(&lookup->read_sleeps);
    vec_finish(&lookup->edges);
    vec_finish(&lookup->presented);
    vec_finish(&lookup->compiles);
    free(lookup->previous_batches);
    map_finish(&lookup->queues);
    map_finish(&lookup->last_batches);
}

struct edge_range lookup_edges_to(const struct lookup *lookup, slice_id slice)
{
    size_t first, count = 0;

    vec_partition(first, &lookup->edges, edge, edge->to < slice);
    while (first + count < lookup->edges.count && lookup->edges.items[first + count].to == slice)
        count++;
    return count ? (struct edge_range){&lookup->edges.items[first], count} : (struct edge_range){0};
}

queue_id lookup_queue_of(const struct lookup *lookup, slice_id slice)
{
    return map_get(&lookup->queues, lookup_slice(lookup, slice)->track, 0);
}

slice_id lookup_last_batch(const struct lookup *lookup, slice_id present)
{
    return map_get(&lookup->last_batches, present, 0);
}

slice_id lookup_presented_batch(const struct lookup *lookup, process_id process, int64_t begin_ns,
                                int64_t end_ns)
{
    size_t after;

    vec_partition(after, &lookup->presented, batch,
                  batch->process != process ? batch->process < process : batch->end_ns <= end_ns);
    if (!after)
        return 0;

    const struct presented_batch *last = &lookup->presented.items[after - 1];
    return last->process == process && last->end_ns > begin_ns ? last->batch : 0;
}

const struct compile *lookup_compile(const struct lookup *lookup, thread_id thread, int64_t time_ns)
{
    size_t after;

    vec_partition(after, &lookup->compiles, compile,
                  compile->thread != thread ? compile->thread < thread
                                            : compile->begin_ns < time_ns);
    if (!after)
        return NULL;

    const struct compile *last = &lookup->compiles.items[after - 1];
    return last->thread == thread && last->end_ns >= time_ns ? last : NULL;
}

static bool overlaps(const slice_index *index, process_id process, int64_t begin_ns, int64_t end_ns)
{
    int64_t since_ns;

    return slice_index_before(index, process, end_ns, &since_ns) || since_ns > begin_ns;
}

bool lookup_has_omission(const struct lookup *lookup, process_id process, int64_t begin_ns,
                         int64_t end_ns)
{
    return overlaps(&lookup->omissions, process, begin_ns, end_ns);
}

bool lookup_has_loss(const struct lookup *lookup, process_id process, int64_t begin_ns,
                     int64_t end_ns)
{
    return overlaps(&lookup->losses, process, begin_ns, end_ns) ||
           overlaps(&lookup->losses, 0, begin_ns, end_ns);
}

bool lookup_has_drop(const struct lookup *lookup, process_id process, int64_t begin_ns,
                     int64_t end_ns)
{
    return overlaps(&lookup->drops, process, begin_ns, end_ns) ||
           overlaps(&lookup->drops, 0, begin_ns, end_ns + DROP_NOTICE_NS);
}

const struct stop *lookup_stop_before(const struct lookup *lookup, process_id process,
                                      int64_t time_ns)
{
    size_t after;

    vec_partition(after, &lookup->stops, stop,
                  stop->process != process ? stop->process < process : stop->begin_ns < time_ns);
    return after && lookup->stops.items[after - 1].process == process
               ? &lookup->stops.items[after - 1]
               : NULL;
}

int64_t lookup_whole_until(const struct lookup *lookup, process_id process, int64_t begin_ns,
                           int64_t end_ns)
{
    const process_id owners[] = {process, 0};

    if (lookup_has_omission(lookup, process, begin_ns, begin_ns + 1))
        return begin_ns;
    for (size_t i = 0; i < ARRAY_SIZE(owners); i++) {
        struct slice_range losses = slice_index_range(&lookup->losses, owners[i], begin_ns, end_ns);
        end_ns = losses.count ? losses.items->begin_ns : end_ns;
    }
    return end_ns;
}

int64_t lookup_submitted_ns(const struct lookup *lookup, slice_id batch)
{
    struct edge_range edges = lookup_edges_to(lookup, batch);

    for (size_t i = 0; i < edges.count; i++) {
        if (edges.items[i].kind == EDGE_SUBMIT)
            return lookup_slice(lookup, edges.items[i].from)->begin_ns;
    }
    return lookup_slice(lookup, batch)->begin_ns;
}
