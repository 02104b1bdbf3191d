#include "link/providers/coarse_log.h"

#include "util/time.h"

/* Wine's tick count can be this old. */
#define LOG_TICK_NS (30 * NS_PER_MS)

thread_id coarse_log_waker(const struct lookup *lookup, const struct thread_state *sleep)
{
    int64_t length_ns = sleep->end_ns - sleep->begin_ns, since_ns;
    const struct indexed_slice *wait = slice_index_before(
        &lookup->coarse_waits, sleep->thread, sleep->begin_ns + length_ns / 2, &since_ns);

    if (!wait || length_ns < LOG_TICK_NS / 2 || llabs(wait->end_ns - sleep->end_ns) > LOG_TICK_NS)
        return 0;

    struct edge_range edges = lookup_edges_to(lookup, wait->slice);
    const struct slice *signal = lookup_slice(lookup, edges.count ? edges.items->from : 0);
    thread_id waker = timeline_track_thread(lookup->timeline, signal->track);
    return waker != sleep->thread && signal->end_ns > sleep->begin_ns ? waker : 0;
}
