#include "timeline/schedule.h"

#include "util/alloc.h"
#include "util/merge_sort.h"

const char *sleep_cause_name(enum sleep_cause cause)
{
    static const char *const names[] = {
#define X(id, name) name,
        SLEEP_CAUSES(X)
#undef X
    };

    return names[cause];
}

static uint64_t thread_of(const void *event)
{
    return ((const struct schedule_event *)event)->thread;
}

static inline bool is_event_before(const void *a, const void *b, const void *unused)
{
    const struct schedule_event *left = a, *right = b;

    (void)unused;
    if (left->thread != right->thread)
        return left->thread < right->thread;
    return left->time_ns != right->time_ns ? left->time_ns < right->time_ns
                                           : left->kind < right->kind;
}

static int compare_gaps(const void *a, const void *b)
{
    const struct schedule_gap *left = a, *right = b;

    return COMPARE(left->begin_ns, right->begin_ns);
}

/* Each gap then also ends no earlier than those before it, so they can be searched by their end. */
static void sort_gaps(struct schedule *schedule)
{
    vec_sort(&schedule->gaps, compare_gaps);
    for (size_t i = 1; i < schedule->gaps.count; i++) {
        struct schedule_gap *gap = &schedule->gaps.items[i];
        gap->end_ns = MAX(gap->end_ns, gap[-1].end_ns);
    }
}

/* Adds a state, as far as no missing event could have ended it. If the event that does end it makes
 * no sense, and no gap explains that, none of it is known. */
static void add_state(struct schedule *schedule, struct thread_state state, bool ends_well)
{
    size_t index;

    vec_partition(index, &schedule->gaps, gap, gap->end_ns <= state.begin_ns);
    if (index < schedule->gaps.count && schedule->gaps.items[index].begin_ns < state.end_ns) {
        struct thread_state known = state;
        known.end_ns = schedule->gaps.items[index].begin_ns;
        known.waker = 0;
        known.exits = false;
        if (known.end_ns > known.begin_ns)
            vec_push(&schedule->states, known);
        state.begin_ns = MAX(state.begin_ns, known.end_ns);
        ends_well = false;
    }
    if (!ends_well)
        state.kind = THREAD_UNKNOWN;
    if (state.end_ns > state.begin_ns)
        vec_push(&schedule->states, state);
}

/* A thread leaves a CPU only while it is on one, and enters one only while it is not. */
static bool can_follow(enum thread_state_kind before, enum thread_state_kind after)
{
    if (after == THREAD_WOKEN || after == THREAD_UNKNOWN)
        return true;
    return (before == THREAD_RUNNING) != (after == THREAD_RUNNING);
}

static void end_state(struct schedule *schedule, struct thread_state state,
                      const struct schedule_event *event)
{
    if (state.kind == THREAD_EXITED)
        return;
    state.end_ns = event->time_ns;
    state.exits = event->kind == THREAD_EXITED;
    if (event->kind == THREAD_WOKEN)
        state.waker = event->waker;
    add_state(schedule, state, can_follow(state.kind, event->kind));
}

/* Builds the states of the thread whose events start at `event`, and returns where they end. */
static const struct schedule_event *build_thread(struct schedule *schedule,
                                                 const struct schedule_event *event)
{
    const struct schedule_event *first = event;
    const struct schedule_event *end = schedule->events.items + schedule->events.count;
    struct thread_state state = {.thread = event->thread, .kind = THREAD_EXITED};

    for (; event < end && event->thread == state.thread; event++) {
        /* The kernel also wakes threads that were only about to sleep. */
        if (event->kind == THREAD_WOKEN && state.kind != THREAD_ASLEEP &&
            state.kind != THREAD_UNKNOWN && state.kind != THREAD_EXITED)
            continue;
        /* A recording of the whole system sees a thread's last switch after its exit. */
        if (state.kind == THREAD_EXITED && event != first && event->kind != THREAD_WOKEN)
            continue;
        end_state(schedule, state, event);
        state = (struct thread_state){
            .begin_ns = event->time_ns,
            .thread = event->thread,
            .waker = event->waker,
            .cpu = event->cpu,
            .kind = event->kind,
        };
    }
    state.end_ns = schedule->end_ns;
    if (state.kind != THREAD_EXITED)
        add_state(schedule, state, true);
    return event;
}

static size_t first_state_after(const struct schedule *schedule, thread_id thread, int64_t time_ns)
{
    size_t index;

    vec_partition(index, &schedule->states, state,
                  state->thread != thread ? state->thread < thread : state->end_ns <= time_ns);
    return index;
}

static void attach_stack(struct schedule *schedule, const struct sleep_stack *sleep)
{
    size_t index = first_state_after(schedule, sleep->thread, sleep->time_ns);

    if (index < schedule->states.count && schedule->states.items[index].kind == THREAD_RUNNING)
        index++;
    if (index >= schedule->states.count)
        return;

    struct thread_state *state = &schedule->states.items[index];
    if (state->thread == sleep->thread && state->kind == THREAD_ASLEEP) {
        state->stack = sleep->stack;
        state->sleep = sleep->sleep;
    }
}

static void drop_events(struct schedule *schedule)
{
    vec_finish(&schedule->events);
    vec_finish(&schedule->sleep_stacks);
    vec_finish(&schedule->gaps);
}

void schedule_build(struct schedule *schedule)
{
    /* A thread's events came nearly in order. */
    vec_sort_by(&schedule->events, thread_of);
    vec_merge_sort(&schedule->events, is_event_before, NULL);
    sort_gaps(schedule);
    for (const struct schedule_event *event = schedule->events.items;
         event && event < schedule->events.items + schedule->events.count;)
        event = build_thread(schedule, event);
    vec_foreach (sleep, &schedule->sleep_stacks)
        attach_stack(schedule, sleep);
    drop_events(schedule);
}

void schedule_finish(struct schedule *schedule)
{
    drop_events(schedule);
    vec_finish(&schedule->states);
}

static bool begins_before(const struct schedule *schedule, size_t index, thread_id thread,
                          int64_t time_ns)
{
    return index < schedule->states.count && schedule->states.items[index].thread == thread &&
           schedule->states.items[index].begin_ns < time_ns;
}

/* Most ranges are short, so the end is sought from the start. */
struct thread_state_range schedule_states(const struct schedule *schedule, thread_id thread,
                                          int64_t begin_ns, int64_t end_ns)
{
    size_t first = first_state_after(schedule, thread, begin_ns), most = 1, count;

    while (begins_before(schedule, first + most, thread, end_ns))
        most *= 2;
    SEARCH_FIRST(count, most, !begins_before(schedule, first + count, thread, end_ns));
    return (struct thread_state_range){count ? &schedule->states.items[first] : NULL, count};
}

const struct thread_state *schedule_state_at(const struct schedule *schedule, thread_id thread,
                                             int64_t time_ns)
{
    return schedule_states(schedule, thread, time_ns, time_ns + 1).items;
}
