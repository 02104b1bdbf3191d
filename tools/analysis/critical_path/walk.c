#include "analysis/critical_path/walk.h"

#include "link/index/sleep_kind.h"
#include "util/alloc.h"
#include "util/time.h"

/* Links take no time, so those of a damaged capture could form a circle. */
#define MAX_LINKS 64
/* That what ended an untimed wait, and was not found, is outside the capture. */
#define LOST_WAKER_PROBABILITY 0.5f
/* That a batch which began late, and waits for a swapchain's image, was held up by that. The
 * signal has no time, and the driver or another program may as well have kept the GPU. */
#define UNSEEN_RELEASE_PROBABILITY 0.4f

/* One attempt at a step, which may instead follow a link to another executor. */
struct move {
    struct analysis *analysis;
    const struct wait_graph *graph;
    const struct lookup *lookup;
    struct point *at;
    struct step step;
    int64_t wait_begin_ns; /* of the link that it followed, if that ended a wait */
};

static bool take_step(struct move *move, int64_t since_ns, enum step_kind kind, enum cause cause)
{
    move->step.begin_ns = MAX(move->step.begin_ns, since_ns);
    move->step.kind = (uint8_t)kind;
    move->step.cause = (uint8_t)cause;
    return true;
}

static bool follow_to_thread(struct move *move, thread_id thread)
{
    move->at->thread = thread;
    move->at->batch = 0;
    move->at->request = NULL;
    return false;
}

/* With `turns_back`, the walk returns to the waiter where its wait began. */
static bool follow_link(struct move *move, struct wait_edge edge, int64_t wait_begin_ns,
                        bool turns_back)
{
    struct point *at = move->at;
    bool is_guess = edge.source == WAIT_SOURCE_INFERENCE || edge.source == WAIT_SOURCE_POLLING;

    turns_back |= is_guess && !edge.is_habitual;
    if (edge.probability < 1 || is_guess || turns_back) {
        at->link_count = MIN(at->link_count, MOST_OPEN_LINKS - 1);
        at->links[at->link_count++] =
            (struct open_link){wait_begin_ns, turns_back ? at->thread : 0, edge.probability};
    }
    move->wait_begin_ns = wait_begin_ns;
    follow_to_thread(move, edge.thread);
    at->batch = edge.thread ? 0 : edge.slice;
    at->inferred |= edge.inferred;
    return false;
}

static bool follow(struct move *move, struct wait_edge edge, int64_t wait_begin_ns)
{
    return follow_link(move, edge, wait_begin_ns, false);
}

/* Ends the links whose waits the walk has passed, and gives the next time at which it turns back.
 */
static int64_t close_links(struct move *move)
{
    struct point *at = move->at;
    unsigned count = at->link_count;
    int64_t turn_ns = 0;

    at->link_count = 0;
    for (unsigned i = 0; i < count; i++) {
        struct open_link link = at->links[i];

        if (link.begin_ns < at->time_ns) {
            at->links[at->link_count++] = link;
            turn_ns = MAX(turn_ns, link.waiter ? link.begin_ns : 0);
        } else if (link.waiter) {
            follow_to_thread(move, link.waiter);
            at->inferred = at->link_count;
            break;
        }
    }
    return turn_ns;
}

/* Whether the walk has left the thread's wait already, and so would go round in a circle. */
static bool is_open(const struct point *at, thread_id thread, int64_t wait_begin_ns)
{
    for (const struct open_link *link = at->links; link < at->links + at->link_count; link++) {
        if (link->waiter == thread && link->begin_ns == wait_begin_ns)
            return true;
    }
    return false;
}

static float path_probability(const struct point *at, const struct step *step)
{
    float probability = 1;

    for (const struct open_link *link = at->links; link < at->links + at->link_count; link++) {
        if (link->begin_ns < step->begin_ns / 2 + step->end_ns / 2)
            probability *= link->probability;
    }
    return probability;
}

/* An empty batch has no work of its own, so its open end comes from one that it follows, or else
 * from a signal that the capture does not hold. */
static bool walk_open_empty_batch(struct move *move, const struct slice *batch,
                                  struct wait_edge last)
{
    if (lookup_slice(move->lookup, last.slice)->flags & SLICE_OPEN_ENDED)
        return follow(move, last, batch->begin_ns);
    return take_step(move, batch->begin_ns, STEP_QUEUED, CAUSE_SYNC);
}

static bool walk_queued(struct move *move, int64_t since_ns)
{
    const struct lookup *lookup = move->lookup;
    track_id waits = lookup_queue(lookup, move->step.executor.queue)->waits;
    int64_t wait_since_ns;
    const struct indexed_slice *wait =
        slice_index_before(&lookup->gpu, waits, move->at->time_ns, &wait_since_ns);

    since_ns = MAX(since_ns, wait_since_ns);
    if (!wait)
        return take_step(move, since_ns, STEP_QUEUED, CAUSE_UNKNOWN);

    const struct slice *slice = lookup_slice(lookup, wait->slice);
    move->step.slice = wait->slice;
    move->step.inferred = true;
    if (slice->role == ROLE_SWAPCHAIN && slice->flags & SLICE_INFERRED)
        move->step.probability = UNSEEN_RELEASE_PROBABILITY;
    return take_step(move, since_ns, STEP_QUEUED,
                     slice->role == ROLE_SWAPCHAIN       ? CAUSE_PRESENT
                     : slice->role == ROLE_EXTERNAL_WAIT ? CAUSE_SYNC
                                                         : CAUSE_UNKNOWN);
}

static bool walk_batch(struct move *move)
{
    const struct lookup *lookup = move->lookup;
    slice_id id = move->at->batch;
    const struct slice *batch = lookup_slice(lookup, id);
    bool is_empty = batch->category == CATEGORY_GPU_SYNC && batch->role != ROLE_SPARSE_BIND;
    bool has_begun = move->at->time_ns > batch->begin_ns;

    move->step.executor.queue = lookup_queue_of(lookup, id);
    move->step.slice = id;
    if (!move->step.executor.queue)
        return take_step(move, 0, STEP_UNSEEN, CAUSE_UNKNOWN);
    if (has_begun && !is_empty) {
        move->step.inferred |= batch->flags & SLICE_INFERRED;
        return take_step(move, batch->begin_ns, STEP_BATCH, CAUSE_GPU);
    }

    int64_t deadline_ns = has_begun ? move->at->time_ns : batch->begin_ns;
    struct wait_edge last = wait_graph_batch_release(move->graph, id, deadline_ns);
    if (has_begun && batch->flags & SLICE_OPEN_ENDED)
        return walk_open_empty_batch(move, batch, last);
    if (last.source && move->at->time_ns <= last.time_ns)
        return follow(move, last, batch->begin_ns);
    return walk_queued(move, last.time_ns);
}

static enum step_kind kind_of(const struct thread_state *state)
{
    switch (state ? state->kind : THREAD_UNKNOWN) {
    case THREAD_RUNNING:
        return STEP_RUNNING;
    case THREAD_PREEMPTED:
    case THREAD_WOKEN:
        return STEP_PREEMPTED;
    case THREAD_ASLEEP:
        return STEP_ASLEEP;
    default:
        return STEP_UNSEEN;
    }
}

/* Whatever the call, time without a CPU is not its fault. */
static bool walk_inside_call(struct move *move, int64_t since_ns, enum cause cause)
{
    enum step_kind kind = kind_of(move->step.state);

    return take_step(move, since_ns, kind, kind == STEP_PREEMPTED ? CAUSE_PREEMPTED : cause);
}

/* A thread that still sleeps after its signal has most likely been woken and has no CPU yet. Where
 * wake-ups were recorded, it has not. */
static bool walk_waking(struct move *move, int64_t signal_ns)
{
    enum step_kind kind = kind_of(move->step.state);

    if (kind != STEP_ASLEEP)
        return walk_inside_call(move, signal_ns, kind == STEP_RUNNING ? CAUSE_CPU : CAUSE_UNKNOWN);
    move->step.inferred = true;
    return take_step(move, signal_ns, STEP_WAKING,
                     move->lookup->timeline->schedule.has_wakers ? CAUSE_UNKNOWN : CAUSE_PREEMPTED);
}

static bool follow_to_waker(struct move *move, const struct thread_state *sleep,
                            struct wait_edge wake)
{
    /* What a mutex's holder did before the mutex was wanted held nobody up. */
    bool is_holder = wake.thread && sleep_example(move->lookup, sleep)->sleep.owner == wake.thread;

    follow_link(move, wake, sleep->begin_ns, is_holder);
    move->at->request = wake.is_reply ? sleep : NULL;
    if (wake.is_server) {
        move->at->server = wake.thread;
        move->at->client = sleep;
    }
    return false;
}

static bool walk_sleep(struct move *move, const struct thread_state *sleep)
{
    const struct thread_state *request = move->at->request;

    if (request && sleep->begin_ns <= request->begin_ns &&
        sleep->end_ns - request->begin_ns < MAX_STARVED_LATENCY_NS)
        return walk_waking(move, request->begin_ns);

    struct wait_edge wake = wait_graph_sleep_end(move->graph, sleep);
    if (wake.source && move->at->time_ns <= wake.time_ns)
        return follow_to_waker(move, sleep, wake);
    if (wake.source)
        return walk_waking(move, wake.time_ns);

    /* A server that was idle when its client began to wait was woken by that client. */
    const struct thread_state *client = move->at->client;
    if (sleep->thread == move->at->server && sleep->begin_ns <= client->begin_ns)
        return move->at->time_ns <= client->begin_ns ? follow_to_thread(move, client->thread)
                                                     : walk_waking(move, client->begin_ns);

    const struct thread_state *example = sleep_example(move->lookup, sleep);
    enum sleep_cause cause = example->sleep.cause;
    unsigned traits = functions_stack_traits(&move->analysis->functions, example->stack);
    bool in_read = traits & TRAIT_FILE_IO && !(traits & TRAIT_OBJECT_WAIT);
    bool is_io = cause == SLEEP_FILE || cause == SLEEP_PAGE_FAULT ||
                 (in_read && (cause == SLEEP_UNKNOWN || cause == SLEEP_PIPE));

    move->step.state = example;
    move->step.probability *= example->sleep.is_untimed ? LOST_WAKER_PROBABILITY : wake.probability;
    move->step.about = example->sleep.file;
    /* An untimed wait had a waker, though it was not found, and a pipe may have had one. */
    move->step.inferred |= example != sleep || example->sleep.is_untimed || cause == SLEEP_PIPE;
    return take_step(move, 0, STEP_ASLEEP, is_io ? CAUSE_IO : CAUSE_BLOCKED);
}

static bool walk_own_time(struct move *move, enum cause unseen_cause)
{
    enum step_kind kind = kind_of(move->step.state);

    if (kind == STEP_ASLEEP)
        return walk_sleep(move, move->step.state);
    return walk_inside_call(move, 0, kind == STEP_RUNNING ? CAUSE_CPU : unseen_cause);
}

static bool walk_swapchain_call(struct move *move)
{
    struct wait_edge drawn = wait_graph_call_end(move->graph, move->step.slice);

    if (!drawn.source || move->at->time_ns > drawn.time_ns)
        return walk_inside_call(move, drawn.time_ns, CAUSE_PRESENT);
    return follow(move, drawn, lookup_slice(move->lookup, move->step.slice)->begin_ns);
}

static bool walk_wait(struct move *move, const struct slice *call)
{
    const struct lookup *lookup = move->lookup;
    struct wait_edge last = wait_graph_call_end(move->graph, move->step.slice);
    bool blocked = last.source && last.time_ns > call->begin_ns;
    bool was_prompt = blocked && call->end_ns - last.time_ns <= PROMPT_NS;

    if (call->role == ROLE_EXTERNAL_WAIT && !was_prompt)
        return walk_inside_call(move, 0, CAUSE_SYNC);
    if (blocked && move->at->time_ns > last.time_ns)
        return walk_waking(move, last.time_ns);
    if (blocked) {
        last.inferred |= call->role == ROLE_POLL;
        return follow(move, last, call->begin_ns);
    }
    if (call->role == ROLE_WAIT && !last.source &&
        lookup_has_loss(lookup, lookup_process_of(lookup, move->at->thread),
                        call->begin_ns - NS_PER_S, call->end_ns))
        return walk_inside_call(move, 0, CAUSE_UNKNOWN);
    return walk_own_time(move,
                         call->role == ROLE_POLL || last.source ? CAUSE_UNKNOWN : CAUSE_BLOCKED);
}

static bool walk_call(struct move *move)
{
    const struct lookup *lookup = move->lookup;
    const struct slice *call = lookup_slice(lookup, move->step.slice);

    if (call->category == CATEGORY_WINE_IO) {
        const struct arg *file = timeline_find_arg(lookup->timeline, move->step.slice, "file");
        move->step.about = file ? (string_id)file->value : 0;
        return walk_inside_call(move, 0, CAUSE_IO);
    }
    if (call->role == ROLE_COMPILE) {
        const struct compile *compile = lookup_compile(lookup, move->at->thread, move->at->time_ns);
        move->step.about = compile ? compile->name : 0;
        return walk_inside_call(move, compile ? compile->begin_ns : 0, CAUSE_COMPILE);
    }
    if (call->role == ROLE_SWAPCHAIN)
        return walk_swapchain_call(move);
    if (call->role != ROLE_NONE || call->category == CATEGORY_WINE_WAIT)
        return walk_wait(move, call);
    /* Without context switches, time in a call that does not wait is taken to be its work. */
    move->step.inferred |= !move->step.state;
    return walk_own_time(move, CAUSE_CPU);
}

static bool walk_thread(struct move *move)
{
    const struct schedule *schedule = &move->lookup->timeline->schedule;
    const struct point *at = move->at;
    struct thread_state_range states =
        schedule_states(schedule, at->thread, move->step.begin_ns, at->time_ns + 1);
    int64_t since_ns;
    const struct indexed_slice *call =
        slice_index_before(&move->lookup->calls, at->thread, at->time_ns, &since_ns);
    int64_t poll_begin_ns = 0;
    struct wait_edge poll =
        wait_graph_poll_end(move->graph, at->thread, at->time_ns, &poll_begin_ns);

    if (at->request && at->time_ns <= at->request->begin_ns)
        return follow_to_thread(move, at->request->thread);
    if (at->request)
        since_ns = MAX(since_ns, at->request->begin_ns);
    if (poll.source && at->time_ns == poll.time_ns && !is_open(at, at->thread, poll_begin_ns))
        return follow(move, poll, poll_begin_ns);
    if (poll.source && at->time_ns > poll.time_ns)
        since_ns = MAX(since_ns, poll.time_ns);
    /* Before its first state, a new thread was waiting to be made. */
    if (states.count && states.items->begin_ns == at->time_ns &&
        states.items->kind == THREAD_WOKEN && states.items->waker)
        return follow_to_thread(move, states.items->waker);
    if (states.count && states.items[states.count - 1].begin_ns == at->time_ns)
        states.count--;
    if (states.count) {
        const struct thread_state *last = &states.items[states.count - 1];
        move->step.state = last->end_ns >= at->time_ns ? last : NULL;
        since_ns = MAX(since_ns, move->step.state ? last->begin_ns : last->end_ns);
    }

    /* The loop may have waited for a thread after all. */
    if (!poll.source && at->time_ns <= poll.time_ns)
        move->step.probability = poll.probability;

    move->step.executor.thread = at->thread;
    move->step.begin_ns = MAX(move->step.begin_ns, since_ns);
    move->step.slice = call ? call->slice : 0;
    return call ? walk_call(move) : walk_own_time(move, CAUSE_UNKNOWN);
}

/* Whatever call a thread is in, nothing goes on in a stopped process, nor on its queues.
 * Returns whether that is the step, and otherwise keeps the step from reaching back into a stop. */
static bool walk_stop(struct move *move)
{
    const struct lookup *lookup = move->lookup;
    const struct timeline *timeline = lookup->timeline;
    const struct point *at = move->at;
    track_id queue = lookup_slice(lookup, at->batch)->track;
    const struct stop *stop = lookup_stop_before(lookup,
                                                 at->batch ? timeline->tracks.items[queue].process
                                                           : lookup_process_of(lookup, at->thread),
                                                 at->time_ns);

    if (!stop)
        return false;
    if (at->time_ns > stop->end_ns) {
        move->step.begin_ns = MAX(move->step.begin_ns, stop->end_ns);
        return false;
    }

    const struct thread_state *state =
        at->batch ? NULL : schedule_state_at(&timeline->schedule, at->thread, at->time_ns - 1);
    if (state && state->kind != THREAD_ASLEEP)
        return false;
    move->step.executor.thread = at->batch ? stop->thread : at->thread;
    move->step.about = strtab_add(&move->analysis->report->strings, STOPPED_NAME);
    return take_step(move, MAX(stop->begin_ns, state ? state->begin_ns : 0), STEP_STOPPED,
                     CAUSE_BLOCKED);
}

/* `blocked` says that nothing in the capture ended a sleep, which lost events may well have. */
static void allow_for_drops(const struct lookup *lookup, struct step *step)
{
    if (step->cause == CAUSE_BLOCKED && step->kind != STEP_STOPPED &&
        (!step->state || sleep_can_have_waker(step->state)) &&
        lookup_has_drop(lookup, lookup_process_of(lookup, step->executor.thread), step->begin_ns,
                        step->end_ns))
        step->cause = CAUSE_UNKNOWN;
}

static bool try_step(struct move *move)
{
    return walk_stop(move) || (move->at->batch ? walk_batch(move) : walk_thread(move));
}

struct step walk_back(struct analysis *analysis, struct point *at, int64_t floor_ns)
{
    struct move move = {
        .analysis = analysis, .graph = analysis->graph, .lookup = analysis->lookup, .at = at};

    for (int links = 0;; links++) {
        int64_t turn_ns = close_links(&move);

        move.step = (struct step){.begin_ns = MAX(floor_ns, turn_ns),
                                  .end_ns = at->time_ns,
                                  .probability = 1,
                                  .inferred = at->inferred};
        if (links == MAX_LINKS) {
            take_step(&move, floor_ns, STEP_UNSEEN, CAUSE_UNKNOWN);
            break;
        }
        if (try_step(&move))
            break;
    }
    allow_for_drops(move.lookup, &move.step);
    move.step.probability *= path_probability(at, &move.step);
    at->time_ns = move.step.begin_ns;
    return move.step;
}

struct step walk_in_place(struct analysis *analysis, struct point at, int64_t floor_ns,
                          struct executor *awaited)
{
    struct move move = {.analysis = analysis,
                        .graph = analysis->graph,
                        .lookup = analysis->lookup,
                        .at = &at,
                        .step = {.begin_ns = floor_ns, .end_ns = at.time_ns, .probability = 1}};
    struct executor waiter = {at.thread, lookup_queue_of(move.lookup, at.batch)};

    *awaited = (struct executor){0};
    if (!try_step(&move)) {
        *awaited = (struct executor){at.thread, lookup_queue_of(move.lookup, at.batch)};
        move.step.begin_ns = waiter.queue ? floor_ns : MAX(floor_ns, move.wait_begin_ns);
        move.step.kind = STEP_ASLEEP;
        move.step.cause = CAUSE_BLOCKED;
    }
    move.step.executor = waiter;
    return move.step;
}

const char *step_activity(const struct analysis *analysis, const struct step *step)
{
    static const char *const kinds[] = {
        [STEP_RUNNING] = "running",     [STEP_PREEMPTED] = "waiting for a CPU",
        [STEP_WAKING] = "waking up",    [STEP_ASLEEP] = "asleep",
        [STEP_UNSEEN] = "not recorded", [STEP_QUEUED] = "waiting to begin",
        [STEP_STOPPED] = STOPPED_NAME,
    };
    const struct slice *slice = lookup_slice(analysis->lookup, step->slice);
    bool is_named = step->kind == STEP_QUEUED
                        ? slice->category == CATEGORY_GPU_WAIT
                        : step->slice && step->kind != STEP_PREEMPTED && step->kind != STEP_WAKING;

    return is_named ? report_text(analysis->report, slice->name) : kinds[step->kind];
}
