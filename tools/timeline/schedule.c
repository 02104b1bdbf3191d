#include "timeline/schedule.h"

#include "util/alloc.h"
#include "util/merge_sort.h"
#include "util/task.h"

const char *sleep_cause_name(enum sleep_cause cause)
{
    static const char *const names[] = {
#define X(id, name) name,
        SLEEP_CAUSES(X)
#undef X
    };

    return names[cause];
}

static inline bool is_event_before(const void *a, const void *b, const void *unused)
{
    const struct schedule_event *left = a, *right = b;

    (void)unused;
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

/* Cuts the last state to the part that no missing event could have ended, and makes the rest a
 * state of its own. Returns whether there was such a gap. */
static bool split_at_gap(struct schedule *schedule)
{
    struct thread_state *last = vec_last(&schedule->states);
    size_t index;

    vec_partition(index, &schedule->gaps, gap, gap->end_ns <= last->begin_ns);
    if (index == schedule->gaps.count || schedule->gaps.items[index].begin_ns >= last->end_ns)
        return false;

    struct thread_state rest = *last;
    rest.begin_ns = schedule->gaps.items[index].begin_ns;
    if (rest.begin_ns > last->begin_ns) {
        last->end_ns = rest.begin_ns;
        last->waker = 0;
        last->exits = false;
        vec_push(&schedule->states, rest);
    }
    return true;
}

/* A thread leaves a CPU only while it is on one, and enters one only while it is not. */
static bool can_follow(enum thread_state_kind before, enum thread_state_kind after)
{
    if (after == THREAD_WOKEN || after == THREAD_UNKNOWN)
        return true;
    return (before == THREAD_RUNNING) != (after == THREAD_RUNNING);
}

/* Adds the state from `event` up to `next`. If that makes no sense as its end, and no gap explains
 * why, none of the state is known. */
static void add_state(struct schedule *schedule, const struct schedule_event *event,
                      const struct schedule_event *next)
{
    if (event->kind == THREAD_EXITED || next->time_ns <= event->time_ns)
        return;
    vec_push(&schedule->states,
             (struct thread_state){
                 .begin_ns = event->time_ns,
                 .end_ns = next->time_ns,
                 .thread = event->thread,
                 .waker = next->kind == THREAD_WOKEN ? next->waker : event->waker,
                 .cpu = event->cpu,
                 .kind = event->kind,
                 .exits = next->kind == THREAD_EXITED,
             });
    if (split_at_gap(schedule) || !can_follow(event->kind, next->kind))
        vec_last(&schedule->states)->kind = THREAD_UNKNOWN;
}

static void build_thread(struct schedule *schedule, schedule_event_list *events)
{
    if (!events->count)
        return;
    /* They came nearly in order. */
    vec_merge_sort(events, is_event_before, NULL);

    const struct schedule_event *last = events->items;
    for (const struct schedule_event *event = last + 1; event <= vec_last(events); event++) {
        /* The kernel also wakes threads that were only about to sleep. */
        if (event->kind == THREAD_WOKEN && last->kind != THREAD_ASLEEP &&
            last->kind != THREAD_UNKNOWN && last->kind != THREAD_EXITED)
            continue;
        /* A recording of the whole system sees a thread's last switch after its exit. */
        if (last->kind == THREAD_EXITED && event->kind != THREAD_WOKEN)
            continue;
        add_state(schedule, last, event);
        last = event;
    }
    add_state(schedule, last, &(struct schedule_event){schedule->end_ns, .kind = THREAD_UNKNOWN});
}

static void *build_threads(void *argument)
{
    struct schedule *schedule = argument;

    vec_foreach (events, &schedule->events) {
        build_thread(schedule, events);
        vec_finish(events);
    }
    return NULL;
}

/* A second thread builds the states of the later half of the threads, further on in the array. An
 * event begins one state, which a gap may split in two. */
static void build_in_halves(struct schedule *schedule)
{
    size_t total = 0, earlier = 0, middle = 0, per_event = schedule->gaps.count ? 2 : 1;

    vec_foreach (events, &schedule->events)
        total += events->count;
    if (!total)
        return;
    while (earlier < total / 2)
        earlier += schedule->events.items[middle++].count;
    vec_reserve(&schedule->states, per_event * total);

    struct schedule first = *schedule, second = *schedule;
    first.events.count = middle;
    second.events.items += middle;
    second.events.count -= middle;
    second.states.items += schedule->states.count + per_event * earlier;
    second.states.count = 0;

    struct task task = task_start(build_threads, &second);
    build_threads(&first);
    task_wait(&task);
    memmove(first.states.items + first.states.count, second.states.items,
            second.states.count * sizeof(*second.states.items));
    schedule->states.count = first.states.count + second.states.count;
}

static size_t first_state_after(const struct schedule *schedule, thread_id thread, int64_t time_ns)
{
    size_t index;

    vec_partition_keyed(index, &schedule->states, thread, state,
                        state->thread != thread ? state->thread < thread
                                                : state->end_ns <= time_ns);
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
    vec_foreach (events, &schedule->events)
        vec_finish(events);
    vec_finish(&schedule->events);
    vec_finish(&schedule->sleep_stacks);
    vec_finish(&schedule->gaps);
}

void schedule_build(struct schedule *schedule)
{
    if (!schedule->is_cut_off)
        schedule->end_ns = MAX(schedule->end_ns, schedule->recorder_end_ns);
    sort_gaps(schedule);
    build_in_halves(schedule);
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
