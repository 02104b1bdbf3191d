#include "link/wait_graph.h"

#include "link/index/sleep_kind.h"
#include "link/providers/calls.h"
#include "link/providers/coarse_log.h"
#include "link/providers/inference.h"

struct known_waker {
    thread_id thread;
    uint8_t source; /* enum wait_source */
    bool is_settled;
};

struct sleep_edges {
    struct functions functions;
    struct wineserver server;
    struct inference inference;
    struct known_waker *wakers; /* by state */
};

void wait_graph_init(struct wait_graph *graph, const struct timeline *timeline)
{
    struct sleep_edges *sleeps = xcalloc(1, sizeof(*sleeps));
    struct functions *functions = &sleeps->functions;

    *graph = (struct wait_graph){.sleeps = sleeps};
    *functions = (struct functions){.strings = &timeline->strings, .stacks = &timeline->profile};
    lookup_init(&graph->lookup, timeline);
    cpu_runs_init(&graph->runs, &timeline->schedule);
    software_gpu_init(&graph->software_gpu, timeline, functions);
    polls_find(&graph->polls, &graph->lookup, functions);
    wineserver_init(&sleeps->server, &graph->lookup, functions);
    inference_init(&sleeps->inference, &graph->lookup, functions, &graph->runs, &sleeps->server);
    sleeps->wakers = xcalloc(timeline->schedule.states.count, sizeof(*sleeps->wakers));
}

void wait_graph_finish(struct wait_graph *graph)
{
    if (!graph->sleeps)
        return;
    free(graph->sleeps->wakers);
    inference_finish(&graph->sleeps->inference);
    wineserver_finish(&graph->sleeps->server);
    functions_finish(&graph->sleeps->functions);
    free(graph->sleeps);
    vec_finish(&graph->polls);
    software_gpu_finish(&graph->software_gpu);
    cpu_runs_finish(&graph->runs);
    lookup_finish(&graph->lookup);
}

/* To read from a pipe whose other end was itself idle is to wait for input, not for a thread. */
static bool is_worth_following(const struct wait_graph *graph, const struct thread_state *sleep,
                               thread_id waker)
{
    int64_t awake_ns = activity_during(&graph->lookup.timeline->schedule, waker, sleep).awake_ns;

    if (sleep->sleep.cause != SLEEP_PIPE || wineserver_is(&graph->sleeps->server, waker))
        return awake_ns > 0;
    return awake_ns > (sleep->end_ns - sleep->begin_ns) / 4;
}

/* A sleep that lasts past the process's last event was ended by its death, or not at all. */
static bool outlasts_process(const struct lookup *lookup, const struct thread_state *sleep)
{
    int64_t cut_off_ns =
        lookup->timeline->processes.items[lookup_process_of(lookup, sleep->thread)].cut_off_ns;

    return sleep->begin_ns < cut_off_ns && cut_off_ns <= sleep->end_ns;
}

static struct known_waker find_waker(const struct wait_graph *graph,
                                     const struct thread_state *sleep)
{
    const struct lookup *lookup = &graph->lookup;
    const struct wineserver *server = &graph->sleeps->server;
    struct known_waker none = {.is_settled = true},
                       found = {sleep->waker, WAIT_SOURCE_KERNEL, true};
    bool was_recorded = lookup->timeline->schedule.has_wakers;

    if (!sleep_can_have_waker(sleep_example(lookup, sleep)) || outlasts_process(lookup, sleep))
        return none;
    if (!was_recorded)
        found = (struct known_waker){inference_find_waker(&graph->sleeps->inference, sleep),
                                     WAIT_SOURCE_INFERENCE, true};

    const struct thread_state *timer = wineserver_timer_sleep(server, sleep, found.thread);
    if (timer && !wait_graph_sleep_end(graph, timer).source)
        found = none;

    thread_id logged =
        was_recorded || wineserver_is(server, found.thread) ? 0 : coarse_log_waker(lookup, sleep);
    if (logged)
        found = (struct known_waker){logged, WAIT_SOURCE_COARSE_LOG, true};
    return found.thread && is_worth_following(graph, sleep, found.thread) ? found : none;
}

struct wait_edge wait_graph_sleep_end(const struct wait_graph *graph,
                                      const struct thread_state *sleep)
{
    const struct schedule *schedule = &graph->lookup.timeline->schedule;
    struct known_waker *waker = &graph->sleeps->wakers[sleep - schedule->states.items];

    if (!waker->is_settled)
        *waker = find_waker(graph, sleep);
    if (!waker->thread)
        return (struct wait_edge){0};

    struct wait_edge edge = {
        .time_ns = sleep->end_ns,
        .thread = waker->thread,
        .source = waker->source,
        .inferred = waker->source != WAIT_SOURCE_KERNEL,
        .is_reply = wineserver_replied(&graph->sleeps->server, sleep, waker->thread),
    };
    struct thread_state_range states = schedule_states(
        schedule, edge.thread, MAX(sleep->begin_ns, sleep->end_ns - MAX_STARVED_LATENCY_NS),
        sleep->end_ns);

    /* It can have done so no later than it last ran. */
    while (states.count && states.items[states.count - 1].kind != THREAD_RUNNING)
        states.count--;
    if (states.count)
        edge.time_ns = MIN(edge.time_ns, states.items[states.count - 1].end_ns);
    return edge;
}

struct wait_edge wait_graph_call_end(const struct wait_graph *graph, slice_id call)
{
    return lookup_slice(&graph->lookup, call)->role == ROLE_SWAPCHAIN
               ? calls_end_of_swapchain_call(&graph->lookup, call)
               : calls_end_of_wait(&graph->lookup, call);
}

struct wait_edge wait_graph_poll_end(const struct wait_graph *graph, thread_id thread,
                                     int64_t time_ns)
{
    const struct poll *poll = polls_before(&graph->polls, thread, time_ns);

    if (!poll)
        return (struct wait_edge){0};
    return (struct wait_edge){poll->done_ns, poll->awaited, .source = WAIT_SOURCE_POLLING,
                              .inferred = true};
}

struct wait_edge wait_graph_batch_release(const struct wait_graph *graph, slice_id batch,
                                          int64_t deadline_ns)
{
    return calls_release_of_batch(&graph->lookup, batch, deadline_ns);
}
