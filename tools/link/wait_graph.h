/* Who ended each wait. Every answer of the analysis rests on this, and asks for it here.
 *
 * Each kind of knowledge is a provider, in providers/. Most sleeps are on no critical path, so an
 * edge is worked out when it is first asked for, and is the same whenever that is. The graph
 * borrows the timeline. It is not thread-safe, and not to be moved. */
#pragma once

#include "link/index/cpu_runs.h"
#include "link/providers/edge.h"
#include "link/providers/polling.h"
#include "link/providers/software_gpu.h"
#include "link/providers/timing_evidence.h"

struct wait_graph {
    struct lookup lookup;
    struct cpu_runs runs;
    struct pools pools;
    struct map main_loops;
    struct software_gpu software_gpu;
    poll_list polls;
    struct edge_finder *finder;
};

/* Finish also takes a zeroed one. */
void wait_graph_init(struct wait_graph *graph, const struct timeline *timeline);
void wait_graph_finish(struct wait_graph *graph);

/* What ended a sleep. Where nothing did, `probability` is how sure that is. */
struct wait_edge wait_graph_sleep_end(const struct wait_graph *graph,
                                      const struct thread_state *sleep);
/* What ended a call that waits, or that is up to the presentation engine. */
struct wait_edge wait_graph_call_end(const struct wait_graph *graph, slice_id call);
/* What ended the thread's last spin or loop of naps to begin before `time_ns`. `begin_ns` gets when
 * that began. */
struct wait_edge wait_graph_poll_end(const struct wait_graph *graph, thread_id thread,
                                     int64_t time_ns, int64_t *begin_ns);
/* What let a batch begin, by `deadline_ns`. */
struct wait_edge wait_graph_batch_release(const struct wait_graph *graph, slice_id batch,
                                          int64_t deadline_ns);
