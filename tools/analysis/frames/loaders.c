#include "analysis/frames/loaders.h"

#include "util/time.h"

#define LEAST_WORK_NS (50 * NS_PER_MS)
#define BUSY_SHARE 0.5
#define IDLE_SHARE 0.1
/* In a frame. A thread that rests more often is passing small jobs around. */
#define MOST_RESTS 16
/* A menu with no limit on its rate is faster, and keeps the threads that make its frames busy. */
#define LEAST_PACED_NS (4 * NS_PER_MS)

struct work {
    int64_t ns, end_ns;
    size_t rests;
};

/* To wait for the disk, or for a CPU, is part of the work. */
static bool is_work(const struct thread_state *state)
{
    if (state->kind != THREAD_ASLEEP)
        return state->kind != THREAD_UNKNOWN;
    return state->sleep.cause == SLEEP_FILE || state->sleep.cause == SLEEP_PAGE_FAULT;
}

static struct work work_in(const struct lookup *lookup, thread_id thread, int64_t begin_ns,
                           int64_t end_ns)
{
    struct thread_state_range states =
        schedule_states(&lookup->timeline->schedule, thread, begin_ns, end_ns);
    struct work work = {0};

    for (const struct thread_state *state = states.items; states.count--; state++) {
        if (is_work(state)) {
            work.end_ns = MIN(state->end_ns, end_ns);
            work.ns += work.end_ns - MAX(state->begin_ns, begin_ns);
        } else {
            work.rests++;
        }
    }
    return work;
}

void loaders_find(loader_list *loaders, const struct lookup *lookup, process_id process,
                  row_list screen, row_list play)
{
    int64_t begin_ns = screen.items->begin_ns, end_ns = vec_last(&screen)->end_ns;

    loaders->count = 0;
    for (thread_id thread = 1; thread < lookup->timeline->threads.count; thread++) {
        size_t idle_count = 0, rest_count = 0;
        if (lookup_process_of(lookup, thread) != process)
            continue;

        struct work all = work_in(lookup, thread, begin_ns, end_ns);
        if (all.ns < LEAST_WORK_NS || all.rests > MOST_RESTS * screen.count)
            continue;

        vec_foreach (row, &play) {
            struct work work = work_in(lookup, thread, row->begin_ns, row->end_ns);

            idle_count += (double)work.ns <= IDLE_SHARE * (double)(row->end_ns - row->begin_ns);
            rest_count += work.rests > 0;
        }
        if (2 * MAX(idle_count, rest_count) > play.count)
            vec_push(loaders, (struct loader){thread, 2 * idle_count > play.count});
    }
}

thread_id loaders_busiest(const loader_list *loaders, const struct lookup *lookup,
                          const struct frame_row *row)
{
    int64_t frame_ns = row->end_ns - row->begin_ns;
    int64_t most_ns = (int64_t)(BUSY_SHARE * (double)frame_ns);
    thread_id busiest = 0;

    vec_foreach (loader, loaders) {
        struct work work = work_in(lookup, loader->thread, row->begin_ns, row->end_ns);

        if (loader->thread != row->frame->thread && work.ns > most_ns &&
            (loader->is_idle_in_play || (!work.rests && frame_ns >= LEAST_PACED_NS))) {
            most_ns = work.ns;
            busiest = loader->thread;
        }
    }
    return busiest;
}

int64_t loader_end_ns(const struct lookup *lookup, const struct frame_row *row)
{
    return work_in(lookup, row->loader, row->begin_ns, row->end_ns).end_ns;
}
