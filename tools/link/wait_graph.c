#include "link/wait_graph.h"

#include "link/index/main_loops.h"
#include "link/index/sleep_kind.h"
#include "link/providers/calls.h"
#include "link/providers/coarse_log.h"
#include "link/providers/inference.h"
#include "util/task.h"

#define NO_EDGE ((struct wait_edge){.probability = 1})

struct edge_finder {
    const struct schedule *schedule;
    struct functions functions;
    struct wineserver server;
    struct inference inference;
    VEC(struct wait_edge) edges;
    uint32_t *sleep_edges, *poll_edges; /* by state and by poll: an index in those, plus one */
};

static void *index_runs(void *argument)
{
    struct wait_graph *graph = argument;

    cpu_runs_init(&graph->runs, graph->finder->schedule);
    return NULL;
}

void wait_graph_init(struct wait_graph *graph, const struct timeline *timeline)
{
    struct edge_finder *finder = xcalloc(1, sizeof(*finder));
    struct functions *functions = &finder->functions;

    *graph = (struct wait_graph){.finder = finder};
    *functions = (struct functions){.strings = &timeline->strings,
                                    .stacks = &timeline->profile,
                                    .main_loops = &graph->main_loops};
    finder->schedule = &timeline->schedule;

    /* This takes as long as all the rest, which does not read the runs. */
    struct task runs = task_start(index_runs, graph);
    lookup_init(&graph->lookup, timeline);
    pools_init(&graph->pools, timeline, functions);
    main_loops_find(&graph->main_loops, &graph->lookup, &graph->pools, functions);
    software_gpu_init(&graph->software_gpu, timeline, &graph->pools);
    polls_find(&graph->polls, &graph->lookup, functions);
    wineserver_init(&finder->server, &graph->lookup, functions);
    inference_init(&finder->inference,
                   (struct link_context){&graph->lookup, functions, &graph->runs, &graph->pools,
                                         &finder->server});
    finder->sleep_edges = xcalloc(timeline->schedule.states.count, sizeof(*finder->sleep_edges));
    finder->poll_edges = xcalloc(graph->polls.count, sizeof(*finder->poll_edges));
    task_wait(&runs);
}

void wait_graph_finish(struct wait_graph *graph)
{
    struct edge_finder *finder = graph->finder;

    if (!finder)
        return;
    free(finder->sleep_edges);
    free(finder->poll_edges);
    vec_finish(&finder->edges);
    inference_finish(&finder->inference);
    wineserver_finish(&finder->server);
    functions_finish(&finder->functions);
    free(finder);
    vec_finish(&graph->polls);
    software_gpu_finish(&graph->software_gpu);
    map_finish(&graph->main_loops);
    pools_finish(&graph->pools);
    cpu_runs_finish(&graph->runs);
    lookup_finish(&graph->lookup);
}

/* A sleep that lasts past the process's last event was ended by its death, or not at all. */
static bool outlasts_process(const struct lookup *lookup, const struct thread_state *sleep)
{
    int64_t cut_off_ns =
        lookup->timeline->processes.items[lookup_process_of(lookup, sleep->thread)].cut_off_ns;

    return sleep->begin_ns < cut_off_ns && cut_off_ns <= sleep->end_ns;
}

/* A waker can have acted no later than it last ran. */
static struct wait_edge edge_from(const struct schedule *schedule, const struct thread_state *sleep,
                                  thread_id waker, enum wait_source source)
{
    struct thread_state_range states = schedule_states(
        schedule, waker, MAX(sleep->begin_ns, sleep->end_ns - MAX_STARVED_LATENCY_NS),
        sleep->end_ns);

    if (!waker)
        return NO_EDGE;
    while (states.count && states.items[states.count - 1].kind != THREAD_RUNNING)
        states.count--;
    return (struct wait_edge){
        .time_ns = states.count ? MIN(sleep->end_ns, states.items[states.count - 1].end_ns)
                                : sleep->end_ns,
        .thread = waker,
        .source = source,
        .probability = 1,
        .inferred = source != WAIT_SOURCE_KERNEL,
    };
}

/* To read from a pipe whose other end was itself idle is to wait for input, unless that is a thread
 * of the same program, which was waiting on the reader's behalf. */
static bool is_worth_following(const struct wait_graph *graph, const struct thread_state *sleep,
                               struct wait_edge edge)
{
    const struct lookup *lookup = &graph->lookup;
    int64_t awake_ns =
        activity_during(&lookup->timeline->schedule, edge.thread, sleep->begin_ns, sleep->end_ns)
            .awake_ns;

    if (sleep->sleep.cause != SLEEP_PIPE || wineserver_is(&graph->finder->server, edge.thread) ||
        lookup_process_of(lookup, edge.thread) == lookup_process_of(lookup, sleep->thread))
        return awake_ns > 0;
    return awake_ns > (sleep->end_ns - sleep->begin_ns) / 4;
}

static struct wait_edge find_waker(const struct wait_graph *graph, const struct thread_state *sleep)
{
    const struct lookup *lookup = &graph->lookup;
    const struct schedule *schedule = &lookup->timeline->schedule;
    const struct wineserver *server = &graph->finder->server;
    struct wait wait = wait_of_sleep(sleep);
    struct wait_edge edge = schedule->has_wakers
                                ? edge_from(schedule, sleep, sleep->waker, WAIT_SOURCE_KERNEL)
                                : inference_find(&graph->finder->inference, &wait);

    const struct thread_state *timer = wineserver_timer_sleep(server, sleep, edge.thread);
    if (timer && !wait_graph_sleep_end(graph, timer).source)
        edge = NO_EDGE;

    thread_id logged = schedule->has_wakers || wineserver_is(server, edge.thread)
                           ? 0
                           : coarse_log_waker(lookup, sleep);
    if (logged)
        edge = edge_from(schedule, sleep, logged, WAIT_SOURCE_COARSE_LOG);
    edge.is_server = wineserver_is(server, edge.thread);
    edge.is_reply = wineserver_replied(server, sleep, edge.thread);
    return !edge.thread || is_worth_following(graph, sleep, edge) ? edge : NO_EDGE;
}

static struct wait_edge find_sleep_end(const struct wait_graph *graph,
                                       const struct thread_state *sleep)
{
    const struct lookup *lookup = &graph->lookup;
    const struct thread_state *example = sleep_example(lookup, sleep);

    if (!sleep_can_have_waker(example) || outlasts_process(lookup, sleep))
        return NO_EDGE;
    if (sleep_is_on_gpu(lookup, example))
        return calls_batch_ending(lookup, sleep);

    /* A software GPU's threads stand for its queue. */
    struct wait_edge edge = find_waker(graph, sleep);
    if (graph->pools.threads[edge.thread].entry_traits & TRAIT_SOFTWARE_GPU) {
        struct wait_edge batch = calls_batch_ending(lookup, sleep);
        return batch.source ? batch : edge;
    }
    return edge;
}

static uint32_t remember(struct edge_finder *finder, struct wait_edge edge)
{
    vec_push(&finder->edges, edge);
    return (uint32_t)finder->edges.count;
}

struct wait_edge wait_graph_sleep_end(const struct wait_graph *graph,
                                      const struct thread_state *sleep)
{
    struct edge_finder *finder = graph->finder;
    uint32_t *number = &finder->sleep_edges[sleep - graph->lookup.timeline->schedule.states.items];

    if (!*number)
        *number = remember(finder, find_sleep_end(graph, sleep));
    return finder->edges.items[*number - 1];
}

struct wait_edge wait_graph_call_end(const struct wait_graph *graph, slice_id call)
{
    return lookup_slice(&graph->lookup, call)->role == ROLE_SWAPCHAIN
               ? calls_end_of_swapchain_call(&graph->lookup, call)
               : calls_end_of_wait(&graph->lookup, call);
}

struct wait_edge wait_graph_poll_end(const struct wait_graph *graph, thread_id thread,
                                     int64_t time_ns, int64_t *begin_ns)
{
    const struct wait *poll = polls_before(&graph->polls, thread, time_ns);
    struct edge_finder *finder = graph->finder;

    if (!poll)
        return NO_EDGE;

    uint32_t *number = &finder->poll_edges[poll - graph->polls.items];
    if (!*number) {
        struct wait_edge edge = inference_find(&finder->inference, poll);
        edge.source = edge.source ? WAIT_SOURCE_POLLING : WAIT_SOURCE_NONE;
        edge.time_ns = edge.source ? edge.time_ns : poll->end_ns;
        *number = remember(finder, edge);
    }
    *begin_ns = poll->begin_ns;

    /* What the thread did in its last turn, it did after the loop. */
    struct wait_edge edge = finder->edges.items[*number - 1];
    if (poll->spins && time_ns > poll->end_ns - poll->turn_ns)
        edge.time_ns = MIN(edge.time_ns, time_ns);
    return edge;
}

struct wait_edge wait_graph_batch_release(const struct wait_graph *graph, slice_id batch,
                                          int64_t deadline_ns)
{
    return calls_release_of_batch(&graph->lookup, batch, deadline_ns);
}
