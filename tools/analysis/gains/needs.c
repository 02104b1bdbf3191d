#include "analysis/gains/needs.h"

#include "link/index/sleep_kind.h"

/* Of the frames, for a pair of pools to count as working together. */
#define REGULAR_SHARE 0.4
/* Of the time. Threads that wait less for each other only share a lock. */
#define LEAST_WAIT_SHARE 0.02
/* Work that takes more frames is in the background. */
#define MOST_FRAMES_OF_WORK 2

struct candidate {
    struct need need;
    struct lane_step *wait; /* NULL if it is known from calls, and did not block */
    int64_t busy_since_ns;  /* when the waiter's wait before this one ended */
};

/* How one pool depends on another, or how a place in its code does on any. */
struct habit {
    size_t frames, last_frame;
    double waited_ns;
    bool is_recorded;
    struct executor awaited;
};

struct result {
    struct moment end;
    uint32_t client; /* the pool that then gave it more to do */
};

/* Work that a pool has finished, and that nobody has been seen to need. */
struct results {
    uint32_t last_client;
    VEC(struct result) ends;
};

struct finder {
    struct stretch *stretch;
    need_list *needs;
    VEC(struct candidate) candidates;
    VEC(struct habit) habits;
    VEC(struct results) results;
    struct map pair_ids, site_ids, result_ids;
    struct map in_step; /* the pools that present, or that regularly wait for another */
};

static struct habit *habit_of(struct finder *finder, struct map *ids, uint64_t key, uint32_t pool)
{
    if (!map_get(ids, key, pool)) {
        vec_push(&finder->habits, (struct habit){.last_frame = SIZE_MAX});
        map_put(ids, key, pool, (uint32_t)finder->habits.count);
    }
    return &finder->habits.items[map_get(ids, key, pool) - 1];
}

static struct habit *pair_of(struct finder *finder, const struct need *need)
{
    return habit_of(finder, &finder->pair_ids,
                    stretch_pool_of(finder->stretch, need->from.executor),
                    stretch_pool_of(finder->stretch, need->to.executor));
}

static struct habit *site_of(struct finder *finder, const struct step *wait)
{
    const struct thread_state *sleep = wait->state;

    return habit_of(finder, &finder->site_ids,
                    sleep ? sleep_example(finder->stretch->analysis->lookup, sleep)->stack : 0,
                    stretch_pool_of(finder->stretch, wait->executor));
}

static void count(const struct finder *finder, struct habit *habit, const struct candidate *seen)
{
    size_t frame = stretch_frame_at(finder->stretch, seen->need.to.time_ns);

    habit->frames += frame != habit->last_frame;
    habit->last_frame = frame;
    habit->awaited = seen->need.from.executor;
    habit->is_recorded |= !seen->wait;
    if (seen->wait)
        habit->waited_ns += (double)(seen->wait->step.end_ns - seen->wait->step.begin_ns);
}

static bool is_regular(const struct stretch *stretch, const struct habit *habit)
{
    double span_ns = (double)(stretch->span.end_ns - stretch->span.begin_ns);

    return (double)habit->frames >= REGULAR_SHARE * (double)stretch->row_count &&
           (habit->is_recorded || habit->waited_ns >= LEAST_WAIT_SHARE * span_ns);
}

static void add_signals(struct finder *finder, slice_id waiter, struct moment to)
{
    const struct lookup *lookup = finder->stretch->analysis->lookup;
    struct edge_range edges = lookup_edges_to(lookup, waiter);

    for (size_t i = 0; i < edges.count; i++) {
        const struct slice *signal = lookup_slice(lookup, edges.items[i].from);
        struct moment from = {{timeline_track_thread(lookup->timeline, signal->track),
                               lookup_queue_of(lookup, edges.items[i].from)},
                              MIN(signal->end_ns, to.time_ns)};

        if (lane_of(from.executor) != lane_of(to.executor))
            vec_push(&finder->candidates, (struct candidate){.need = {from, to, false}});
    }
}

static bool is_lost_wait(const struct step *step)
{
    return step->kind == STEP_ASLEEP && step->cause == CAUSE_BLOCKED && step->state &&
           sleep_can_have_waker(step->state);
}

static void find_candidates(struct finder *finder)
{
    const struct lookup *lookup = finder->stretch->analysis->lookup;
    const struct step *last = NULL;
    int64_t busy_since_ns = 0;

    vec_foreach (found, &finder->stretch->steps) {
        const struct step *step = &found->step;
        const struct slice *slice = lookup_slice(lookup, step->slice);
        struct moment end = {step->executor, step->end_ns};

        if (!last || !executor_equals(last->executor, step->executor))
            busy_since_ns = step->begin_ns;
        if (step->executor.queue && step->slice && step->begin_ns == slice->begin_ns)
            add_signals(finder, step->slice, (struct moment){step->executor, step->begin_ns});
        if (step->executor.thread && step->slice && step->end_ns == slice->end_ns &&
            (slice->role == ROLE_WAIT || slice->category == CATEGORY_WINE_WAIT))
            add_signals(finder, step->slice, end);
        if (lane_of(found->awaited) || is_lost_wait(step)) {
            vec_push(&finder->candidates,
                     (struct candidate){
                         {{found->awaited, step->end_ns}, end, false}, found, busy_since_ns});
            busy_since_ns = step->end_ns;
        }
        last = step;
    }
}

static uint64_t time_of_candidate(const void *item)
{
    return (uint64_t)((const struct candidate *)item)->need.to.time_ns;
}

static bool is_regular_pair(struct finder *finder, const struct need *need)
{
    return stretch_follows(finder->stretch, need->from.executor) &&
           is_regular(finder->stretch, pair_of(finder, need));
}

/* A rare wait is safe to follow to a pool that keeps step with the frames. Any other would fall
 * behind a faster replay and hold it up, but what a slow frame waited for is the very question. */
static bool can_follow(const struct finder *finder, const struct need *need)
{
    const struct stretch *stretch = finder->stretch;

    return stretch_follows(stretch, need->from.executor) &&
           (map_get(&finder->in_step, stretch_pool_of(stretch, need->from.executor), 0) ||
            stretch->rows[stretch_frame_at(stretch, need->to.time_ns)].slow);
}

/* Inference misses some wakers and mistakes others. A wait in a place where the same pool usually
 * ends it goes to that pool. */
static void keep_regular(struct finder *finder)
{
    struct executor presenter = {.thread = finder->stretch->rows->frame->thread};
    size_t kept = 0;

    map_put(&finder->in_step, stretch_pool_of(finder->stretch, presenter), 0, 1);
    vec_foreach (candidate, &finder->candidates)
        count(finder, pair_of(finder, &candidate->need), candidate);
    vec_foreach (candidate, &finder->candidates) {
        if (!is_regular_pair(finder, &candidate->need))
            continue;
        map_put(&finder->in_step, stretch_pool_of(finder->stretch, candidate->need.to.executor), 0,
                1);
        if (candidate->wait)
            count(finder, site_of(finder, &candidate->wait->step), candidate);
    }
    vec_foreach (candidate, &finder->candidates) {
        struct need *need = &candidate->need;

        if (!is_regular_pair(finder, need)) {
            const struct habit *site =
                candidate->wait ? site_of(finder, &candidate->wait->step) : NULL;
            if (site && is_regular(finder->stretch, site))
                need->from.executor = site->awaited;
            else if (!can_follow(finder, need))
                continue;
        }
        if (candidate->wait)
            candidate->wait->gives_way = true;
        if (!executor_equals(need->from.executor, need->to.executor))
            vec_push(finder->needs, *need);
        finder->candidates.items[kept++] = *candidate;
    }
    finder->candidates.count = kept;
}

static struct results *results_of(struct finder *finder, struct executor executor)
{
    uint32_t pool = stretch_pool_of(finder->stretch, executor);

    if (!map_get(&finder->result_ids, pool, 0)) {
        vec_push(&finder->results, (struct results){0});
        map_put(&finder->result_ids, pool, 0, (uint32_t)finder->results.count);
    }
    return &finder->results.items[map_get(&finder->result_ids, pool, 0) - 1];
}

/* With a `client`, the wait is assumed, and is only for the work that was done for it. */
static void collect(struct finder *finder, struct results *results, struct moment by,
                    uint32_t client)
{
    size_t kept = 0;

    vec_foreach (result, &results->ends) {
        if (!client || result->client == client)
            vec_push(finder->needs, (struct need){result->end, by, client});
        else
            results->ends.items[kept++] = *result;
    }
    results->ends.count = kept;
}

static void hand_on(struct finder *finder, struct moment at)
{
    vec_foreach (results, &finder->results)
        collect(finder, results, at, stretch_pool_of(finder->stretch, at.executor));
}

/* A wait between two threads as it begins or ends, or with none a submit or the end of a frame. */
struct event {
    struct moment at;
    const struct candidate *wait;
    bool is_end;
};

static uint64_t order_of_event(const void *item)
{
    const struct event *event = item;

    return (uint64_t)event->at.time_ns * 2 + event->is_end;
}

static void note_event(struct finder *finder, const struct event *event)
{
    const struct stretch *stretch = finder->stretch;
    const struct candidate *wait = event->wait;
    int64_t frame_ns =
        (stretch->span.end_ns - stretch->span.begin_ns) / (int64_t)stretch->row_count;

    if (!wait) {
        hand_on(finder, event->at);
        return;
    }

    uint32_t waker = stretch_pool_of(stretch, wait->need.from.executor);
    bool is_within_pool = waker == stretch_pool_of(stretch, event->at.executor);
    if (!event->is_end) {
        struct results *own = results_of(finder, event->at.executor);
        if (event->at.time_ns - wait->busy_since_ns < MOST_FRAMES_OF_WORK * frame_ns)
            vec_push(&own->ends,
                     (struct result){event->at, is_within_pool ? own->last_client : waker});
        return;
    }
    if (is_within_pool)
        return;
    /* Whichever of a pool's threads came last, the wait was for them all. */
    if (stretch->analysis->graph->pools.threads[wait->need.from.executor.thread].size > 1)
        collect(finder, results_of(finder, wait->need.from.executor), event->at, 0);
    else
        hand_on(finder, wait->need.from);
    results_of(finder, event->at.executor)->last_client = waker;
}

static void add_joins(struct finder *finder)
{
    const struct stretch *stretch = finder->stretch;
    VEC(struct event) events = {0};

    vec_foreach (found, &finder->candidates) {
        const struct need *need = &found->need;
        /* Just before the submit, so that its batch waits too. */
        if (need->from.executor.thread && need->to.executor.queue)
            vec_push(&events,
                     (struct event){{need->from.executor, need->from.time_ns - 1}, NULL, true});
        if (!found->wait || !need->from.executor.thread || !need->to.executor.thread)
            continue;
        vec_push(&events,
                 (struct event){{need->to.executor, found->wait->step.begin_ns}, found, false});
        vec_push(&events, (struct event){need->to, found, true});
    }
    for (const struct frame_row *row = stretch->rows; row < stretch->rows + stretch->row_count;
         row++)
        vec_push(&events,
                 (struct event){{{.thread = row->frame->thread}, row->end_ns}, NULL, true});
    vec_sort_by(&events, order_of_event);
    vec_foreach (event, &events)
        note_event(finder, event);
    vec_finish(&events);
}

void needs_find(need_list *needs, struct stretch *stretch)
{
    struct finder finder = {.stretch = stretch, .needs = needs};

    find_candidates(&finder);
    vec_sort_by(&finder.candidates, time_of_candidate);
    keep_regular(&finder);
    add_joins(&finder);

    vec_foreach (results, &finder.results)
        vec_finish(&results->ends);
    vec_finish(&finder.results);
    vec_finish(&finder.habits);
    vec_finish(&finder.candidates);
    map_finish(&finder.pair_ids);
    map_finish(&finder.site_ids);
    map_finish(&finder.in_step);
    map_finish(&finder.result_ids);
}
