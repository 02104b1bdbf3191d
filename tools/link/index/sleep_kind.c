#include "link/index/sleep_kind.h"

#include "util/alloc.h"
#include "util/time.h"

#define REACH_NS (100 * NS_PER_MS)
/* A shorter sleep is part of one stretch of work. */
#define LEAST_REST_NS 500000
#define REACH_STATES 512
#define LONGEST_UNREAD_NS (20 * NS_PER_MS)

static bool is_alike(const struct thread_state *a, const struct thread_state *b)
{
    int64_t a_ns = a->end_ns - a->begin_ns, b_ns = b->end_ns - b->begin_ns;

    /* A disk takes any time from one read to the next. */
    if ((a->sleep.cause == SLEEP_FILE || a->sleep.cause == SLEEP_PAGE_FAULT) &&
        b_ns < LONGEST_UNREAD_NS)
        return true;
    return a_ns < 4 * b_ns + NS_PER_MS && b_ns < 4 * a_ns + NS_PER_MS;
}

/* The nearest in one direction that was read. */
static const struct thread_state *search(struct thread_state_range near,
                                         const struct thread_state *sleep, int direction)
{
    size_t room = direction < 0 ? (size_t)(sleep - near.items)
                                : (size_t)(near.items + near.count - 1 - sleep);
    const struct thread_state *other = sleep;

    for (size_t i = 0; i < MIN(room, REACH_STATES); i++) {
        other += direction;
        if (other->kind == THREAD_ASLEEP && sleep_was_read(other))
            return other;
    }
    return NULL;
}

const struct thread_state *sleep_example(const struct lookup *lookup,
                                         const struct thread_state *sleep)
{
    if (sleep_was_read(sleep))
        return sleep;

    /* Where a Vulkan call begins or ends, the thread turns to something else. */
    int64_t begin_ns, end_ns = sleep->end_ns + REACH_NS;
    const struct indexed_slice *call =
        slice_index_before(&lookup->calls, sleep->thread, sleep->end_ns, &begin_ns);
    struct slice_range later =
        slice_index_range(&lookup->calls, sleep->thread, sleep->end_ns, end_ns);
    end_ns = call ? call->end_ns : later.count ? later.items->begin_ns : end_ns;
    begin_ns = MIN(MAX(begin_ns, sleep->begin_ns - REACH_NS), sleep->begin_ns);

    struct thread_state_range near = schedule_states(&lookup->timeline->schedule, sleep->thread,
                                                     begin_ns, MAX(end_ns, sleep->end_ns));
    if (sleep->begin_ns == sleep->end_ns)
        return sleep;

    const struct thread_state *before = search(near, sleep, -1), *after = search(near, sleep, +1);
    before = before && is_alike(before, sleep) ? before : NULL;
    after = after && is_alike(after, sleep) ? after : NULL;
    if (before && (!after || sleep - before <= after - sleep))
        return before;
    return after ? after : sleep;
}

struct activity activity_during(const struct schedule *schedule, thread_id thread,
                                const struct thread_state *sleep)
{
    struct thread_state_range states =
        schedule_states(schedule, thread, sleep->begin_ns, sleep->end_ns);
    struct activity activity = {0};

    for (size_t i = 0; i < states.count; i++) {
        const struct thread_state *state = &states.items[i];
        if (state->kind == THREAD_ASLEEP)
            activity.sleeps += state->end_ns - state->begin_ns >= LEAST_REST_NS &&
                               state->begin_ns > sleep->begin_ns && state->end_ns < sleep->end_ns;
        else
            activity.awake_ns +=
                MIN(state->end_ns, sleep->end_ns) - MAX(state->begin_ns, sleep->begin_ns);
    }
    return activity;
}
