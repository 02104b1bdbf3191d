#include "analysis/overview/lanes.h"

#include "analysis/base/tally.h"
#include "analysis/critical_path/rankings.h"
#include "util/time.h"

/* Those on the path, and queues, may make it more. */
#define MOST_LANES 8
#define MOST_SPANS 200
/* Of the window, for a thread that is not on the path. */
#define LEAST_RUNNING_SHARE 0.02

/* What was going on just before `time_ns`, and since when. Its end is not set. */
static struct lane_span thread_span_before(struct analysis *analysis, thread_id thread,
                                           int64_t time_ns)
{
    const struct lookup *lookup = analysis->lookup;
    const struct thread_state *state =
        schedule_state_at(&analysis->timeline->schedule, thread, time_ns - 1);
    struct lane_span span = {0};
    const struct indexed_slice *call =
        slice_index_before(&lookup->calls, thread, time_ns, &span.begin_ns);

    span.name = call ? lookup_slice(lookup, call->slice)->name : 0;
    span.state = call ? LANE_IN_CALL : LANE_ASLEEP;
    if (!state) {
        struct thread_state_range earlier =
            schedule_states(&analysis->timeline->schedule, thread, span.begin_ns, time_ns);
        if (earlier.count)
            span.begin_ns = earlier.items[earlier.count - 1].end_ns;
        return span;
    }

    span.begin_ns = MAX(span.begin_ns, state->begin_ns);
    if (state->kind == THREAD_RUNNING)
        span.state = LANE_RUNNING;
    else if (state->kind == THREAD_PREEMPTED || state->kind == THREAD_WOKEN)
        span.state = LANE_RUNNABLE;
    else if (state->kind == THREAD_ASLEEP)
        span.state = LANE_ASLEEP;
    return span;
}

static struct lane_span queue_span_before(const struct lookup *lookup, queue_id queue,
                                          int64_t time_ns)
{
    struct lane_span span = {0};
    const struct indexed_slice *batch = slice_index_before(
        &lookup->gpu, lookup_queue(lookup, queue)->batches, time_ns, &span.begin_ns);

    span.name = batch ? lookup_slice(lookup, batch->slice)->name : 0;
    span.state = batch ? LANE_BATCH : LANE_ASLEEP;
    return span;
}

static string_id hottest_function(struct analysis *analysis, thread_id thread,
                                  const struct lane_span *span)
{
    struct sample_range samples =
        profile_samples(&analysis->timeline->profile, thread, span->begin_ns, span->end_ns);
    struct tally names = {0};

    vec_foreach (sample, &samples) {
        stack_id own = functions_own_part(&analysis->functions, sample->stack);
        tally_add(&names, profile_frame(&analysis->report->stacks, own)->name, 1);
    }
    return tally_finish(&names, 0);
}

static bool continues(const struct lane_span *later, const struct lane_span *span)
{
    return later->begin_ns == span->end_ns && later->state == span->state &&
           later->name == span->name;
}

/* Neighbours that are too short to tell apart are joined, under the name of the latest. */
static struct lane make_lane(struct analysis *analysis, struct executor executor,
                             struct span window)
{
    int64_t least_ns = 1 + (window.end_ns - window.begin_ns) / MOST_SPANS;
    struct lane lane = {.executor = executor};
    struct lane_span span;

    for (int64_t end_ns = window.end_ns; end_ns > window.begin_ns; end_ns = span.begin_ns) {
        struct lane_span *later = lane.spans.count ? vec_last(&lane.spans) : NULL;

        span = executor.queue ? queue_span_before(analysis->lookup, executor.queue, end_ns)
                              : thread_span_before(analysis, executor.thread, end_ns);
        span.begin_ns = MAX(MIN(span.begin_ns, end_ns - 1), window.begin_ns);
        span.end_ns = end_ns;
        if (span.state == LANE_ASLEEP && !span.name)
            continue;
        if (later && (continues(later, &span) || later->end_ns - span.begin_ns < least_ns))
            later->begin_ns = span.begin_ns;
        else
            vec_push(&lane.spans, span);
    }
    vec_foreach (run, &lane.spans) {
        if (run->state == LANE_RUNNING && !run->name)
            run->name = hottest_function(analysis, executor.thread, run);
    }
    return lane;
}

static bool has_lane(const struct closeup *closeup, struct executor executor)
{
    vec_foreach (lane, &closeup->lanes) {
        if (executor_equals(lane->executor, executor))
            return true;
    }
    return false;
}

static void add_lane(struct closeup *closeup, struct analysis *analysis, struct executor executor)
{
    if (!has_lane(closeup, executor))
        vec_push(&closeup->lanes, make_lane(analysis, executor, closeup->window));
}

static void add_queues(struct closeup *closeup, struct analysis *analysis, process_id process)
{
    for (queue_id id = 1; id <= analysis->timeline->graphics.queues.count; id++) {
        struct lane_span last = queue_span_before(analysis->lookup, id, closeup->window.end_ns);

        if (lookup_queue(analysis->lookup, id)->process == process &&
            (last.state == LANE_BATCH || last.begin_ns > closeup->window.begin_ns))
            add_lane(closeup, analysis, (struct executor){.queue = id});
    }
}

static int64_t running_ns(const struct schedule *schedule, thread_id thread, struct span window)
{
    struct thread_state_range states =
        schedule_states(schedule, thread, window.begin_ns, window.end_ns);
    int64_t ns = 0;

    vec_foreach (state, &states) {
        if (state->kind == THREAD_RUNNING)
            ns += MIN(state->end_ns, window.end_ns) - MAX(state->begin_ns, window.begin_ns);
    }
    return ns;
}

static void add_busiest_threads(struct closeup *closeup, struct analysis *analysis,
                                process_id process)
{
    double window_ms = (double)(closeup->window.end_ns - closeup->window.begin_ns) / NS_PER_MS;
    struct ranking busiest = {0};

    for (thread_id id = 1; id < analysis->timeline->threads.count; id++) {
        struct ranked item = {.executor.thread = id};
        if (lookup_process_of(analysis->lookup, id) != process || has_lane(closeup, item.executor))
            continue;

        item.ms =
            (double)running_ns(&analysis->timeline->schedule, id, closeup->window) / NS_PER_MS;
        ranking_add(&busiest, item);
    }
    ranking_sort(&busiest);
    vec_foreach (item, &busiest.items) {
        if (closeup->lanes.count < MOST_LANES && item->ms >= LEAST_RUNNING_SHARE * window_ms)
            add_lane(closeup, analysis, item->executor);
        else
            closeup->lanes_left_out++;
    }
    ranking_finish(&busiest);
}

void lanes_add(struct closeup *closeup, struct analysis *analysis, process_id process)
{
    if (closeup->row->frame->thread)
        add_lane(closeup, analysis, (struct executor){.thread = closeup->row->frame->thread});
    vec_foreach (segment, &closeup->path)
        add_lane(closeup, analysis, segment->executor);
    add_queues(closeup, analysis, process);
    add_busiest_threads(closeup, analysis, process);
}
