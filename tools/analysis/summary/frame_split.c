#include "analysis/summary/frame_split.h"

#include <math.h>

#include "util/alloc.h"
#include "util/time.h"

static int64_t time_in_state(const struct schedule *schedule, thread_id thread,
                             enum thread_state_kind kind, int64_t begin_ns, int64_t end_ns)
{
    struct thread_state_range states = schedule_states(schedule, thread, begin_ns, end_ns);
    int64_t ns = 0;

    for (size_t i = 0; i < states.count; i++) {
        if (states.items[i].kind == kind)
            ns += MIN(states.items[i].end_ns, end_ns) - MAX(states.items[i].begin_ns, begin_ns);
    }
    return ns;
}

/* A thread that held only a hitch up may be busy with anything the rest of the time. */
static thread_id find_thread(const struct series *series, const struct lookup *lookup,
                             const struct costs *path_costs)
{
    int64_t begin_ns = series->rows.items->end_ns, end_ns = vec_last(&series->rows)->end_ns;
    const struct schedule *schedule = &lookup->timeline->schedule;
    thread_id best = vec_last(&series->rows)->frame->thread;
    int64_t best_ns = time_in_state(schedule, best, THREAD_RUNNING, begin_ns, end_ns);
    struct costs executors = {0};

    costs_sum_executors(&executors, path_costs);
    vec_foreach (sum, &executors.items) {
        thread_id thread = sum->executor.thread;
        if (sum->cause != CAUSE_CPU || lookup_process_of(lookup, thread) != series->process)
            continue;

        int64_t ns = time_in_state(schedule, thread, THREAD_RUNNING, begin_ns, end_ns);
        if (ns > best_ns && sum->ns > 0.1 * (double)ns) {
            best = thread;
            best_ns = ns;
        }
    }
    costs_finish(&executors);
    return best;
}

static int64_t wait_ns(const struct lookup *lookup, thread_id thread, const struct frame_row *row)
{
    int64_t ns = 0;

    for (int64_t end_ns = row->end_ns, since_ns; end_ns > row->begin_ns; end_ns = since_ns) {
        const struct indexed_slice *call =
            slice_index_before(&lookup->calls, thread, end_ns, &since_ns);

        since_ns = MAX(since_ns, row->begin_ns);
        ns += call && slice_is_wait(lookup_slice(lookup, call->slice))
                  ? end_ns - since_ns
                  : time_in_state(&lookup->timeline->schedule, thread, THREAD_ASLEEP, since_ns,
                                  end_ns);
    }
    return ns;
}

static float to_ms(int64_t ns)
{
    return (float)((double)ns / NS_PER_MS);
}

void frame_split_add(struct series *series, const struct lookup *lookup, const struct gpu_use *gpu,
                     const struct costs *path_costs)
{
    size_t count = 0;

    vec_foreach (row, &series->rows)
        count += frame_is_in_play(row) && !row->is_omitted;
    series->split_thread = find_thread(series, lookup, path_costs);
    for (int part = 0; part < SPLIT_COUNT; part++)
        series->split_ms[part] = count ? 0 : (double)NAN;

    vec_foreach (row, &series->rows) {
        if (!frame_is_timed(row) || row->is_omitted)
            continue;

        int64_t length_ns = row->end_ns - row->begin_ns;
        int64_t waited_ns = wait_ns(lookup, series->split_thread, row);
        int64_t busy_ns = gpu_use_busy_ns(gpu, row->begin_ns, row->end_ns);
        row->split_ms[SPLIT_CPU_BUSY] = to_ms(length_ns - waited_ns);
        row->split_ms[SPLIT_CPU_WAIT] = to_ms(waited_ns);
        if (gpu->spans.count) {
            row->split_ms[SPLIT_GPU_BUSY] = to_ms(busy_ns);
            row->split_ms[SPLIT_GPU_WAIT] = to_ms(length_ns - busy_ns);
        }
        for (int part = 0; part < SPLIT_COUNT && !row->is_loading; part++)
            series->split_ms[part] += (double)row->split_ms[part] / (double)count;
    }
}

double frame_split_wait_ms(const struct series *series, const struct lookup *lookup,
                           thread_id thread)
{
    double ms = 0, count = 0;

    vec_foreach (row, &series->rows) {
        if (frame_is_ordinary(row)) {
            ms += (double)to_ms(wait_ns(lookup, thread, row));
            count++;
        }
    }
    return count > 0 ? ms / count : 0;
}
