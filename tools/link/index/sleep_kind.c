#include "link/index/sleep_kind.h"

#include <fnmatch.h>

#include "util/alloc.h"
#include "util/time.h"

#define REACH_NS (100 * NS_PER_MS)
/* A shorter sleep is part of one stretch of work. */
#define LEAST_REST_NS 500000
#define REACH_STATES 512
#define MOST_FELLOWS 4
#define MOST_FELLOW_STATES 256
#define TIMER_JITTER_NS 100000
#define UNEVEN_TIMEOUT_ODDS 0.01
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

/* `other` is the nearest sleep in one direction that was read, or NULL. */
static bool may_stand_for(const struct thread_state *other, const struct thread_state *sleep)
{
    return other && other->thread == sleep->thread && llabs(other - sleep) <= REACH_STATES &&
           other->end_ns > sleep->begin_ns - REACH_NS && is_alike(other, sleep);
}

const struct thread_state *sleep_example(const struct lookup *lookup,
                                         const struct thread_state *sleep)
{
    if (sleep_was_read(sleep) || sleep->begin_ns == sleep->end_ns)
        return sleep;

    size_t next;
    vec_partition_keyed(next, &lookup->read_sleeps, sleep->thread, read, *read < sleep);

    const struct thread_state *before = next ? lookup->read_sleeps.items[next - 1] : NULL;
    const struct thread_state *after =
        next < lookup->read_sleeps.count ? lookup->read_sleeps.items[next] : NULL;
    before = may_stand_for(before, sleep) ? before : NULL;
    after = may_stand_for(after, sleep) ? after : NULL;
    if (!before && !after)
        return sleep;

    /* Where a Vulkan call begins or ends, the thread turns to something else. */
    int64_t begin_ns, end_ns = sleep->end_ns + REACH_NS;
    const struct indexed_slice *call =
        slice_index_before(&lookup->calls, sleep->thread, sleep->end_ns, &begin_ns);
    struct slice_range later =
        slice_index_range(&lookup->calls, sleep->thread, sleep->end_ns, end_ns);
    end_ns = call ? call->end_ns : later.count ? later.items->begin_ns : end_ns;
    before = before && before->end_ns > MIN(begin_ns, sleep->begin_ns) ? before : NULL;
    after = after && after->begin_ns < end_ns ? after : NULL;
    if (before && (!after || sleep - before <= after - sleep))
        return before;
    return after ? after : sleep;
}

struct activity activity_during(const struct schedule *schedule, thread_id thread, int64_t begin_ns,
                                int64_t end_ns)
{
    struct thread_state_range states = schedule_states(schedule, thread, begin_ns, end_ns);
    struct activity activity = {0};

    for (size_t i = 0; i < states.count; i++) {
        const struct thread_state *state = &states.items[i];
        if (state->kind == THREAD_ASLEEP)
            activity.sleeps += state->end_ns - state->begin_ns >= LEAST_REST_NS &&
                               state->begin_ns > begin_ns && state->end_ns < end_ns;
        else
            activity.awake_ns += MIN(state->end_ns, end_ns) - MAX(state->begin_ns, begin_ns);
    }
    return activity;
}

bool sleep_is_on_gpu(const struct lookup *lookup, const struct thread_state *sleep)
{
    return sleep->sleep.cause == SLEEP_DEVICE &&
           !fnmatch("/dev/@(dri/|nvidia)*", lookup_text(lookup, sleep->sleep.file), FNM_EXTMATCH);
}

bool sleeps_last_alike(const struct thread_state *a, const struct thread_state *b)
{
    int64_t a_ns = a->end_ns - a->begin_ns;

    return llabs(a_ns - (b->end_ns - b->begin_ns)) < MIN(a_ns / 8, TIMER_JITTER_NS);
}

/* The sleeps at the same site that come next to this one, in one direction. */
static size_t find_fellows(const struct lookup *lookup, const struct thread_state *sleep,
                           stack_id site, bool forwards, const struct thread_state **fellows)
{
    size_t count = 0;

    for (int i = 0; i < MOST_FELLOW_STATES && count < MOST_FELLOWS &&
                    (sleep = (forwards ? schedule_next
                                       : schedule_previous)(&lookup->timeline->schedule, sleep));
         i++) {
        if (sleep->kind == THREAD_ASLEEP && sleep->stack == site)
            fellows[count++] = sleep;
    }
    return count;
}

double sleep_timeout_odds(const struct lookup *lookup, const struct thread_state *sleep,
                          stack_id site)
{
    size_t count = 0, alike = 0;

    for (int forwards = 0; forwards < 2; forwards++) {
        const struct thread_state *fellows[MOST_FELLOWS];
        size_t found = find_fellows(lookup, sleep, site, forwards, fellows);

        for (size_t i = 0; i < found; i++)
            alike += sleeps_last_alike(sleep, fellows[i]);
        /* Some sleeps between them may not have been read. */
        if (found >= 2) {
            int64_t first_ns = llabs(fellows[0]->end_ns - sleep->end_ns);
            int64_t second_ns = llabs(fellows[1]->end_ns - fellows[0]->end_ns);
            int64_t period_ns = MAX(MIN(first_ns, second_ns), 1),
                    other_ns = MAX(first_ns, second_ns);
            int64_t rest_ns = other_ns % period_ns;
            alike += other_ns < 4 * period_ns && MIN(rest_ns, period_ns - rest_ns) < TIMER_JITTER_NS
                         ? 2
                         : 0;
        }
        count += found;
    }
    return count < 2 || alike >= 2 ? 1 : UNEVEN_TIMEOUT_ODDS;
}
