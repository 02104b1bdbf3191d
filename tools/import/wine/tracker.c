#include "import/wine/tracker.h"

#include "import/wine/align.h"
#include "import/wine/objects.h"
#include "import/wine/ports.h"
#include "import/wine/slices.h"
#include "timeline/wine_helpers.h"
#include "util/alloc.h"
#include "util/time.h"

/* As for Vulkan's polling loops. */
#define MAX_POLL_GAP_NS (2 * NS_PER_MS)

enum activity {
    IDLE,
    WAITING,
    READING,
};

struct polls {
    uint32_t count;
    int64_t begin_ns, end_ns;
    struct wine_wait wait;
};

struct thread_log {
    uint32_t number, pid, tid;
    int64_t now_ns;
    bool coarse;
    bool is_helper;

    enum activity activity;
    int64_t begin_ns;
    slice_id since; /* the first slice after the wait began */
    bool outer;     /* its last event was on the sync channel, and fsync may repeat it */
    uint64_t signalled, address;
    bool has_port_timeout;
    uint32_t port_timeout_ms;
    bool blocks_on_port; /* its last event began a wait on an empty one */
    string_id opening;
    struct wine_read read;
    struct wine_wait wait;
    struct polls polls;
};

struct unix_ids {
    int32_t pid, tid;
};

struct wine_tracker {
    struct timeline *timeline;
    struct wine_slices slices;
    struct wine_objects objects;
    struct wine_ports ports;
    struct wine_unaligned unaligned;
    VEC(struct thread_log) threads; /* in step with `unaligned.threads` */
    size_t run_start;               /* the first of this run's */
    VEC(struct unix_ids) announcements;
    struct map thread_numbers, announced, paths, programs;
    uint64_t helper_events;
};

struct wine_tracker *wine_tracker_create(struct timeline *timeline)
{
    struct wine_tracker *tracker = xcalloc(1, sizeof(*tracker));

    tracker->timeline = tracker->slices.timeline = timeline;
    tracker->unaligned.first_slice = (slice_id)timeline->slices.count;
    tracker->unaligned.first_edge = timeline->edges.count;
    return tracker;
}

static void forget_run(struct wine_tracker *tracker)
{
    wine_objects_finish(&tracker->objects);
    wine_ports_finish(&tracker->ports);
    map_finish(&tracker->thread_numbers);
    map_finish(&tracker->paths);
    map_finish(&tracker->programs);
}

void wine_tracker_destroy(struct wine_tracker *tracker)
{
    if (!tracker)
        return;
    forget_run(tracker);
    wine_slices_finish(&tracker->slices);
    vec_finish(&tracker->unaligned.threads);
    vec_finish(&tracker->threads);
    vec_finish(&tracker->announcements);
    map_finish(&tracker->announced);
    free(tracker);
}

void wine_tracker_announce(struct wine_tracker *tracker, uint32_t tid, int32_t unix_pid,
                           int32_t unix_tid)
{
    vec_push(&tracker->announcements, (struct unix_ids){unix_pid, unix_tid});
    map_put(&tracker->announced, tid, 0, (uint32_t)tracker->announcements.count);
    map_put(&tracker->thread_numbers, tid, 0, 0);
}

static void set_program(struct wine_tracker *tracker, struct thread_log *thread, string_id program)
{
    tracker->unaligned.threads.items[thread->number].process_name = program;
    thread->is_helper = wine_is_helper(strtab_get(&tracker->timeline->strings, program));
}

/* An id belongs to one thread at a time in the whole prefix. */
static struct thread_log *find_thread(struct wine_tracker *tracker, uint32_t pid, uint32_t tid)
{
    uint32_t number = map_get(&tracker->thread_numbers, tid, 0);

    if (number && tracker->threads.items[number - 1].pid == pid)
        return &tracker->threads.items[number - 1];

    uint32_t announced = map_get(&tracker->announced, tid, 0);
    struct unix_ids ids =
        announced ? tracker->announcements.items[announced - 1] : (struct unix_ids){0};
    number = (uint32_t)tracker->threads.count;
    vec_push(&tracker->threads, (struct thread_log){.number = number, .pid = pid, .tid = tid});
    vec_push(&tracker->unaligned.threads,
             (struct wine_thread){pid, tid, .unix_pid = ids.pid, .unix_tid = ids.tid});
    map_put(&tracker->announced, tid, 0, 0);
    map_put(&tracker->thread_numbers, tid, 0, number + 1);
    set_program(tracker, vec_last(&tracker->threads), map_get(&tracker->programs, pid, 0));
    return vec_last(&tracker->threads);
}

static struct wine_span span_of(const struct thread_log *thread, int64_t begin_ns, int64_t end_ns,
                                uint8_t flags)
{
    return (struct wine_span){begin_ns, end_ns, thread->number, flags, thread->coarse};
}

static void end_polls(struct wine_tracker *tracker, struct thread_log *thread)
{
    struct polls *polls = &thread->polls;

    if (!polls->count)
        return;

    struct wine_span span = span_of(thread, polls->begin_ns, polls->end_ns, 0);
    wine_slices_add_wait(&tracker->slices, &span, &polls->wait,
                         (struct wine_outcome){WINE_RESULT_TIMEOUT, 0}, polls->count);
    polls->count = 0;
}

static void add_poll(struct wine_tracker *tracker, struct thread_log *thread, int64_t end_ns)
{
    struct polls *polls = &thread->polls;

    if (thread->begin_ns - polls->end_ns > MAX_POLL_GAP_NS || polls->count == UINT32_MAX ||
        memcmp(&polls->wait, &thread->wait, wine_wait_size(&thread->wait)) != 0)
        end_polls(tracker, thread);
    if (!polls->count++) {
        polls->begin_ns = thread->begin_ns;
        memcpy(&polls->wait, &thread->wait, wine_wait_size(&thread->wait));
    }
    polls->end_ns = end_ns;
}

struct causes {
    size_t count;
    slice_id signals[WINE_MAX_HANDLES];
};

static void take_signal(struct wine_tracker *tracker, const struct thread_log *thread,
                        struct wine_handle handle, struct causes *causes)
{
    slice_id signal = wine_objects_take(&tracker->objects, handle, thread->since);

    /* A thread that takes its own mutex again has waited for nobody. */
    if (signal && tracker->timeline->slices.items[signal].track != thread->number)
        causes->signals[causes->count++] = signal;
}

static void take_signals(struct wine_tracker *tracker, const struct thread_log *thread,
                         uint32_t index, struct causes *causes)
{
    const struct wine_wait *wait = &thread->wait;

    if (!wait->count)
        take_signal(tracker, thread, (struct wine_handle){WINE_ALERTS, thread->tid}, causes);
    for (size_t i = 0; i < wait->count; i++) {
        if (wait->all || i == index)
            take_signal(tracker, thread, (struct wine_handle){thread->pid, wait->handles[i]},
                        causes);
    }
}

/* A viewer draws an arrow only forwards in time, and a signal often has its wait's very tick. */
static int64_t after_causes(const struct wine_tracker *tracker, const struct causes *causes,
                            int64_t time_ns)
{
    for (size_t i = 0; i < causes->count; i++) {
        int64_t signal_ns = tracker->timeline->slices.items[causes->signals[i]].begin_ns;
        time_ns = MAX(time_ns, signal_ns + 1);
    }
    return time_ns;
}

static void add_wait(struct wine_tracker *tracker, struct thread_log *thread, int64_t end_ns,
                     uint8_t flags, struct wine_outcome outcome, const struct causes *causes)
{
    struct wine_span span = span_of(thread, thread->begin_ns, end_ns, flags);

    end_polls(tracker, thread);
    slice_id wait = wine_slices_add_wait(&tracker->slices, &span, &thread->wait, outcome, 1);

    /* Without +pid, a handle may be another process's. */
    bool inferred = flags & SLICE_INFERRED || (!thread->pid && thread->wait.count);
    for (size_t i = 0; i < causes->count; i++)
        timeline_add_edge(tracker->timeline,
                          (struct edge){causes->signals[i], wait, EDGE_WAKE, inferred});
}

static struct wine_handle port_of(const struct thread_log *thread)
{
    return (struct wine_handle){thread->pid, thread->wait.handles[0]};
}

static int64_t deadline_of(const struct thread_log *thread)
{
    return thread->wait.timeout_ms == WINE_NO_TIMEOUT
               ? INT64_MAX
               : thread->begin_ns + (int64_t)thread->wait.timeout_ms * NS_PER_MS;
}

/* Returns whether there was one. A thread that posted it itself has waited for nobody. */
static bool take_packet(struct wine_tracker *tracker, const struct thread_log *thread,
                        int64_t woke_ns, struct causes *causes)
{
    slice_id post = wine_ports_end_wait(&tracker->ports, port_of(thread), thread->number, woke_ns);

    if (post && tracker->timeline->slices.items[post].track != thread->number)
        causes->signals[causes->count++] = post;
    return post;
}

static void end_wait(struct wine_tracker *tracker, struct thread_log *thread,
                     struct wine_outcome outcome)
{
    struct causes causes;

    causes.count = 0;
    thread->activity = IDLE;
    if (thread->wait.packets)
        take_packet(tracker, thread,
                    outcome.result == WINE_RESULT_SUCCESS ? thread->now_ns : INT64_MAX, &causes);
    if (outcome.result == WINE_RESULT_TIMEOUT && !thread->wait.timeout_ms) {
        add_poll(tracker, thread, thread->now_ns);
        return;
    }
    if (!thread->wait.packets && (outcome.result == WINE_RESULT_SUCCESS ||
                                  (outcome.result == WINE_RESULT_ABANDONED && thread->wait.all)))
        take_signals(tracker, thread, outcome.value, &causes);
    thread->now_ns = after_causes(tracker, &causes, thread->now_ns);
    add_wait(tracker, thread, thread->now_ns, 0, outcome, &causes);
}

/* The wait's end is not in the log. It came by `limit_ns`, and at its signal or timeout if sooner.
 */
static void guess_wait_end(struct wine_tracker *tracker, struct thread_log *thread,
                           int64_t limit_ns, uint8_t flags)
{
    struct causes causes = {0};

    limit_ns = MIN(limit_ns, deadline_of(thread));
    if (thread->wait.count <= 1 && (thread->wait.unended || flags & SLICE_INFERRED))
        take_signals(tracker, thread, 0, &causes);

    int64_t signal_ns = after_causes(tracker, &causes, thread->begin_ns);
    if (causes.count && signal_ns <= limit_ns + 1) {
        limit_ns = signal_ns;
        flags = SLICE_INFERRED;
    } else {
        causes.count = 0;
    }
    add_wait(tracker, thread, limit_ns, flags, (struct wine_outcome){WINE_RESULT_UNKNOWN, 0},
             &causes);
}

static void guess_port_wait_end(struct wine_tracker *tracker, struct thread_log *thread,
                                int64_t limit_ns, uint8_t flags)
{
    const struct wine_outcome unknown = {WINE_RESULT_UNKNOWN, 0};
    struct causes causes = {0};

    if (take_packet(tracker, thread, flags & SLICE_UNFINISHED ? INT64_MAX : limit_ns, &causes))
        add_wait(tracker, thread, after_causes(tracker, &causes, thread->begin_ns), SLICE_INFERRED,
                 unknown, &causes);
    else if (!thread->wait.timeout_ms)
        add_poll(tracker, thread, thread->begin_ns);
    else
        add_wait(tracker, thread, MIN(limit_ns, deadline_of(thread)), flags, unknown, &causes);
}

static void end_read(struct wine_tracker *tracker, struct thread_log *thread, int64_t end_ns,
                     uint8_t flags, struct wine_outcome outcome)
{
    struct wine_span span = span_of(thread, thread->begin_ns, end_ns, flags);

    wine_slices_add_read(&tracker->slices, &span, &thread->read, outcome);
    thread->activity = IDLE;
}

/* A read that wineserver handles, as of a pipe, logs no end. It is no disk's doing. */
static void give_up(struct wine_tracker *tracker, struct thread_log *thread, int64_t limit_ns,
                    uint8_t flags)
{
    if (thread->activity == WAITING && thread->wait.packets)
        guess_port_wait_end(tracker, thread, limit_ns, flags);
    else if (thread->activity == WAITING)
        guess_wait_end(tracker, thread, limit_ns, flags);
    if (thread->activity == READING)
        end_read(tracker, thread, thread->begin_ns, SLICE_INFERRED,
                 (struct wine_outcome){WINE_RESULT_UNKNOWN, 0});
    thread->activity = IDLE;
}

static void begin(struct wine_tracker *tracker, struct thread_log *thread, enum activity activity)
{
    give_up(tracker, thread, thread->now_ns, SLICE_INFERRED);
    thread->activity = activity;
    thread->begin_ns = thread->now_ns;
    thread->since = (slice_id)tracker->timeline->slices.count;
}

static void begin_port_wait(struct wine_tracker *tracker, struct thread_log *thread)
{
    if (thread->has_port_timeout)
        thread->wait.timeout_ms = thread->port_timeout_ms;
    thread->has_port_timeout = false;

    struct wine_port_wait wait = {thread->number, thread->wait.packets, thread->since,
                                  deadline_of(thread)};
    thread->blocks_on_port =
        !wine_ports_begin_wait(&tracker->ports, port_of(thread), wait) && thread->wait.timeout_ms;
}

/* Wine 10 waits for a port by way of a handle of the thread's own, whose end it may log. */
static bool continues_port_wait(const struct thread_log *thread, const struct wine_event *event)
{
    return thread->activity == WAITING && thread->blocks_on_port && !event->inner &&
           !event->wait.unended && event->wait.count == 1 &&
           event->wait.timeout_ms == thread->wait.timeout_ms;
}

static void begin_wait(struct wine_tracker *tracker, struct thread_log *thread,
                       const struct wine_event *event)
{
    bool is_same_wait = continues_port_wait(thread, event);

    thread->blocks_on_port = false;
    if (is_same_wait)
        return;
    if (!(event->inner && thread->outer && thread->activity == WAITING) || thread->wait.packets)
        begin(tracker, thread, WAITING);
    memcpy(&thread->wait, &event->wait, wine_wait_size(&event->wait));
    if (!event->wait.count && thread->address) {
        thread->wait.address = thread->address;
        thread->wait.unended = false;
    }
    thread->address = 0;
    if (event->wait.packets)
        begin_port_wait(tracker, thread);
}

static void add_signal(struct wine_tracker *tracker, struct thread_log *thread,
                       const struct wine_event *event)
{
    struct wine_span span = span_of(thread, thread->now_ns, thread->now_ns, 0);
    struct wine_handle handle = {event->signal == WINE_SIGNAL_ALERT ? WINE_ALERTS : thread->pid,
                                 (uint32_t)event->handle};
    bool is_repeat = event->inner && thread->signalled == event->handle;

    thread->signalled = event->inner ? 0 : event->handle;
    if (is_repeat)
        return;
    if (thread->activity == WAITING && thread->wait.unended)
        give_up(tracker, thread, thread->now_ns, SLICE_INFERRED);
    end_polls(tracker, thread);

    slice_id slice = wine_slices_add_signal(&tracker->slices, &span, event);
    if (event->signal == WINE_SIGNAL_PACKET)
        wine_ports_post(&tracker->ports, handle, slice, thread->now_ns);
    else
        wine_objects_signal(&tracker->objects, handle, event->signal, event->value, slice);
}

static void begin_read(struct wine_tracker *tracker, struct thread_log *thread,
                       const struct wine_event *event)
{
    begin(tracker, thread, READING);
    end_polls(tracker, thread);
    thread->read = (struct wine_read){(uint32_t)event->handle, event->value,
                                      map_get(&tracker->paths, event->handle, thread->pid)};
}

static void rename_thread(struct wine_tracker *tracker, struct thread_log *thread,
                          const struct wine_event *event)
{
    uint32_t number =
        (event->value ? find_thread(tracker, thread->pid, event->value) : thread)->number;

    tracker->unaligned.threads.items[number].name =
        wine_event_text(event, &tracker->timeline->strings);
}

/* A process loads its program first. A helper's ids may pass to the game when it ends. */
static void load_module(struct wine_tracker *tracker, struct thread_log *thread,
                        const struct wine_event *event)
{
    const struct cursor *text = &event->text;
    struct strtab *strings = &tracker->timeline->strings;

    if (text->left < 4 || strncasecmp((const char *)text->at + text->left - 4, ".exe", 4) != 0)
        return;

    const char *name = wine_base_name(strtab_get(strings, wine_event_text(event, strings)));
    string_id old = map_get(&tracker->programs, thread->pid, 0);
    if (!thread->pid || !strcmp(name, "ntoskrnl.exe") ||
        (old && !wine_is_helper(strtab_get(strings, old))))
        return;
    map_put(&tracker->programs, thread->pid, 0, strtab_add(strings, name));
    if (old) {
        for (size_t i = tracker->run_start; i < tracker->threads.count; i++) {
            if (tracker->threads.items[i].pid == thread->pid)
                map_put(&tracker->thread_numbers, tracker->threads.items[i].tid, 0, 0);
        }
    } else {
        set_program(tracker, thread, strtab_add(strings, name));
    }
}

static void follow(struct wine_tracker *tracker, struct thread_log *thread,
                   const struct wine_event *event)
{
    struct wine_handle handle = {thread->pid, (uint32_t)event->handle};
    struct wine_outcome outcome = {event->result, event->value};

    switch (event->kind) {
    case WINE_SIGNAL_AND_WAIT:
        add_signal(tracker, thread, event);
        /* fall through */
    case WINE_WAIT:
        begin_wait(tracker, thread, event);
        thread->outer = !event->inner;
        break;
    case WINE_WAIT_END:
        if (thread->activity == WAITING)
            end_wait(tracker, thread, outcome);
        break;
    case WINE_WAIT_ADDRESS:
        thread->address = event->handle;
        break;
    case WINE_PORT_TIMEOUT:
        thread->has_port_timeout = true;
        thread->port_timeout_ms = event->value;
        break;
    case WINE_SIGNAL:
        add_signal(tracker, thread, event);
        break;
    case WINE_CLOSE:
        wine_objects_close(&tracker->objects, handle);
        map_put(&tracker->paths, event->handle, thread->pid, 0);
        break;
    case WINE_IDENTITY:
        wine_objects_identify(&tracker->objects, handle, event->value);
        break;
    case WINE_READ:
        begin_read(tracker, thread, event);
        break;
    case WINE_READ_END:
        if (thread->activity == READING)
            end_read(tracker, thread, thread->now_ns, 0, outcome);
        break;
    case WINE_OPEN:
        thread->opening = wine_event_text(event, &tracker->timeline->strings);
        break;
    case WINE_OPEN_END:
        map_put(&tracker->paths, event->handle, thread->pid, thread->opening);
        thread->opening = 0;
        break;
    case WINE_RENAME:
        rename_thread(tracker, thread, event);
        break;
    default:
        break;
    }
}

void wine_tracker_add(struct wine_tracker *tracker, const struct wine_line *line,
                      const struct wine_event *event)
{
    struct thread_log *thread = find_thread(tracker, line->pid, line->tid);

    thread->now_ns = MAX(thread->now_ns, line->time_ns);
    thread->coarse = line->coarse;
    if (event->kind == WINE_LOAD)
        load_module(tracker, thread, event);
    else if (thread->is_helper)
        tracker->helper_events++;
    else
        follow(tracker, thread, event);
}

void wine_tracker_end_run(struct wine_tracker *tracker, int64_t time_ns)
{
    for (; tracker->run_start < tracker->threads.count; tracker->run_start++) {
        struct thread_log *thread = &tracker->threads.items[tracker->run_start];
        give_up(tracker, thread, MAX(time_ns, thread->now_ns), SLICE_UNFINISHED);
        end_polls(tracker, thread);
    }
    forget_run(tracker);
}

struct wine_totals wine_tracker_align(struct wine_tracker *tracker, enum host_clock likely)
{
    struct timeline *timeline = tracker->timeline;
    slice_id first = tracker->unaligned.first_slice;
    struct wine_totals totals = {
        .slices = timeline->slices.count - first,
        .helper_events = tracker->helper_events,
    };

    vec_foreach (thread, &tracker->threads)
        tracker->unaligned.coarse |= thread->coarse;
    totals.clock = wine_align(timeline, &tracker->unaligned, likely);
    if (totals.slices)
        totals.begin_ns = timeline->slices.items[first].begin_ns;
    return totals;
}
