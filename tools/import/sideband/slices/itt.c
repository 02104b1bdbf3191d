/* ITT's tasks, spans, frames, markers and counters. Records are taken in the order of the file,
 * which is each thread's own order, and puts a span's end after its beginning. */
#include <math.h>

#include "import/sideband/slices/itt_metadata.h"

struct event {
    struct sb_itt record;
    struct sb_itt_detail detail;
    struct cursor data;
    string_id name, domain;
    thread_id thread;
};

/* A task or a span that has not ended. */
struct open {
    uint64_t id[3];
    int64_t begin_ns;
    string_id name, domain;
    thread_id thread;
    enum sb_itt_span type; /* 0 for a task that nests */
    arg_list args;
};

typedef VEC(struct open) open_list;

struct task_stack {
    open_list tasks;
    int64_t last_ns;
    uint16_t serial;
};

struct frame_row {
    track_id frames, times;
    uint64_t count;
    int64_t end_ns;
};

struct reader_state {
    struct recording *recording;
    struct timeline *timeline;
    VEC(struct task_stack) stacks; /* by thread_id */
    open_list spans;
    struct map span_numbers; /* from 1, by itt_span_key() and domain */
    VEC(struct frame_row) rows;
    struct map row_numbers; /* from 1, by domain */
    int64_t paused_ns, resumed_ns;
};

static track_id process_track(struct reader_state *state, enum track_kind kind, const char *name)
{
    return timeline_track(state->timeline, state->recording->process, 0, kind, name);
}

static track_id track_of(struct reader_state *state, const struct open *open)
{
    if (!open->thread || open->type == SB_SPAN_REGION)
        return process_track(state, TRACK_NESTED, "ITT");

    track_id own = timeline_thread_track(state->timeline, open->thread);
    return open->type ? timeline_track(state->timeline, state->recording->process, own, TRACK_FLAT,
                                       "ITT overlapped")
                      : own;
}

/* Frees the arguments. */
static void describe(struct reader_state *state, struct open *open)
{
    timeline_add_text_arg(state->timeline, "domain",
                          recording_text(state->recording, open->domain));
    vec_foreach (arg, &open->args)
        timeline_add_arg(state->timeline, recording_text(state->recording, arg->key), arg->type,
                         arg->value);
    vec_finish(&open->args);
}

static void show(struct reader_state *state, struct open *open, int64_t end_ns, uint8_t flags)
{
    string_id name = open->name ? open->name : open->domain;

    timeline_add_slice(state->timeline,
                       (struct slice){
                           .begin_ns = open->begin_ns,
                           .end_ns = MAX(end_ns, open->begin_ns),
                           .track = track_of(state, open),
                           .name = name ? name : strtab_add(&state->timeline->strings, "task"),
                           .category = CATEGORY_ITT,
                           .flags = flags,
                       });
    describe(state, open);
}

static struct open open_from(const struct event *event, enum sb_itt_span type)
{
    const uint64_t *id = event->detail.id;

    return (struct open){{id[0], id[1], id[2]},
                         event->record.time_ns,
                         event->name,
                         event->domain,
                         event->thread,
                         type,
                         {0}};
}

static struct task_stack *stack_of(struct reader_state *state, thread_id thread)
{
    while (state->stacks.count <= thread)
        vec_push(&state->stacks, (struct task_stack){0});
    return &state->stacks.items[thread];
}

static void abandon_tasks(struct reader_state *state, struct task_stack *stack, int64_t end_ns)
{
    vec_foreach (task, &stack->tasks)
        show(state, task, end_ns, SLICE_UNFINISHED);
    stack->tasks.count = 0;
}

/* After a record of the thread's was lost, an end could be that of any open task. */
static void follow_task(struct reader_state *state, const struct event *event)
{
    struct task_stack *stack = stack_of(state, event->thread);

    if (event->record.serial != (uint16_t)(stack->serial + 1))
        abandon_tasks(state, stack, stack->last_ns);
    stack->serial = event->record.serial;
    stack->last_ns = event->record.time_ns;

    if (event->record.kind == SB_ITT_TASK_BEGIN)
        vec_push(&stack->tasks, open_from(event, 0));
    else if (stack->tasks.count)
        show(state, &stack->tasks.items[--stack->tasks.count], event->record.time_ns, 0);
}

static struct open *find_span(struct reader_state *state, const struct event *event, uint32_t type)
{
    uint32_t number =
        map_get(&state->span_numbers, itt_span_key(event->detail.id, type), event->domain);

    return number ? &state->spans.items[number - 1] : NULL;
}

static void set_span_number(struct reader_state *state, const struct open *span, size_t number)
{
    map_put(&state->span_numbers, itt_span_key(span->id, span->type), span->domain,
            (uint32_t)number);
}

static void remove_span(struct reader_state *state, struct open *span)
{
    const struct open *last = vec_last(&state->spans);

    set_span_number(state, last, (size_t)(span - state->spans.items) + 1);
    set_span_number(state, span, 0);
    *span = *last;
    state->spans.count--;
}

/* Up to where the span is known to have lasted, if no end of it is seen by `time_ns`. */
static int64_t known_until(const struct recording *recording, const struct open *span,
                           int64_t time_ns)
{
    size_t at;

    SEARCH_FIRST(at, recording->unrecorded.count,
                 recording->unrecorded.items[at].end_ns >= span->begin_ns);
    return at < recording->unrecorded.count ? MIN(recording->unrecorded.items[at].begin_ns, time_ns)
                                            : time_ns;
}

static void abandon_span(struct reader_state *state, struct open *span, int64_t time_ns)
{
    if (span->type == SB_SPAN_FRAME)
        vec_finish(&span->args);
    else if (span->type == SB_SPAN_EVENT)
        show(state, span, span->begin_ns, 0);
    else
        show(state, span, known_until(state->recording, span, time_ns), SLICE_UNFINISHED);
}

static struct frame_row *find_row(struct reader_state *state, string_id domain)
{
    if (!map_get(&state->row_numbers, domain, 0)) {
        const char *name = recording_text(state->recording, domain);
        char *frames = xasprintf("ITT frames (%s)", name);
        char *times = xasprintf("ITT frame time, ms (%s)", name);

        vec_push(&state->rows,
                 (struct frame_row){.frames = process_track(state, TRACK_FLAT, frames),
                                    .times = process_track(state, TRACK_COUNTER, times)});
        map_put(&state->row_numbers, domain, 0, (uint32_t)state->rows.count);
        free(frames);
        free(times);
    }
    return &state->rows.items[map_get(&state->row_numbers, domain, 0) - 1];
}

static void show_frame(struct reader_state *state, struct open *span, const struct event *end)
{
    struct frame_row *row = find_row(state, span->domain);
    struct slice slice = {
        .begin_ns = span->begin_ns,
        .end_ns = MAX(end->record.time_ns, span->begin_ns),
        .track = row->frames,
    };
    struct frame frame = {
        .thread = end->thread,
        .number = row->count,
        .follows = row->count && row->end_ns > state->resumed_ns &&
                   !recording_lacks_frames(state->recording, row->end_ns, slice.end_ns),
    };

    timeline_add_frame(state->timeline, slice, frame);
    describe(state, span);
    counter_add(
        timeline_counter(state->timeline, row->times, FRAME_TIME_COUNTER, "ms", COUNTER_LEVEL),
        slice.begin_ns, (double)(slice.end_ns - slice.begin_ns) / 1e6);
    row->count++;
    row->end_ns = slice.end_ns;
}

static void follow_span(struct reader_state *state, const struct event *event)
{
    enum sb_itt_span type = event->detail.type;
    int64_t time_ns = event->record.time_ns;

    if (type < SB_SPAN_TASK || type > SB_SPAN_FRAME)
        return;

    struct open *span = find_span(state, event, type);
    const span_list *holes =
        type == SB_SPAN_FRAME ? &state->recording->frame_holes : &state->recording->unrecorded;
    bool intact = span && !spans_touch(holes, span->begin_ns, time_ns);
    bool begins = event->record.kind == SB_ITT_SPAN_BEGIN;

    /* ITT ignores the beginning of a frame that is open. */
    if (intact && begins && type == SB_SPAN_FRAME)
        return;
    if (intact && !begins && type == SB_SPAN_FRAME)
        show_frame(state, span, event);
    else if (intact && !begins)
        show(state, span, time_ns, 0);
    else if (span)
        abandon_span(state, span, time_ns);
    if (span)
        remove_span(state, span);
    if (begins) {
        vec_push(&state->spans, open_from(event, type));
        set_span_number(state, vec_last(&state->spans), state->spans.count);
    }
}

static struct open *find_owner(struct reader_state *state, const struct event *event)
{
    const open_list *tasks = &stack_of(state, event->thread)->tasks;
    const uint64_t *id = event->detail.id;
    struct open *span = NULL;

    if (event->detail.type != SB_SCOPE_TASK)
        return NULL;
    if (!(id[0] | id[1] | id[2]))
        return tasks->count ? vec_last(tasks) : NULL;
    for (size_t i = 1; i <= MIN(tasks->count, ITT_MAX_OWNER_DEPTH); i++) {
        if (!memcmp(tasks->items[tasks->count - i].id, id, sizeof(event->detail.id)))
            return &tasks->items[tasks->count - i];
    }
    for (uint32_t type = SB_SPAN_TASK; !span && type <= SB_SPAN_FRAME; type++)
        span = find_span(state, event, type);
    return span;
}

/* Metadata that belongs to nothing that is open is an instant, as a marker is. */
static void follow_instant(struct reader_state *state, const struct event *event)
{
    bool is_metadata = event->record.kind == SB_ITT_METADATA;
    struct open *owner = is_metadata ? find_owner(state, event) : NULL;
    struct open instant = open_from(event, 0);

    if (event->detail.type == SB_SCOPE_PROCESS)
        instant.thread = 0;
    if (is_metadata)
        itt_metadata_add(owner ? &owner->args : &instant.args, &state->timeline->strings,
                         event->name, (enum sb_itt_data)event->detail.value, event->data);
    if (!owner)
        show(state, &instant, instant.begin_ns, 0);
}

static void show_counter(struct reader_state *state, const struct event *event)
{
    double value;

    memcpy(&value, &event->detail.value, sizeof(value));
    if (event->name && isfinite(value))
        counter_add(timeline_owned_counter(state->timeline, state->recording->process, 0,
                                           recording_text(state->recording, event->name), "",
                                           COUNTER_LEVEL),
                    event->record.time_ns, value);
}

static void end_pause(struct reader_state *state, int64_t time_ns)
{
    if (state->paused_ns)
        timeline_add_slice(state->timeline,
                           (struct slice){
                               .begin_ns = state->paused_ns,
                               .end_ns = MAX(time_ns, state->paused_ns),
                               .track = process_track(state, TRACK_FLAT, "Capture"),
                               .name = strtab_add(&state->timeline->strings, "ITT paused"),
                               .category = CATEGORY_INFO,
                           });
    state->paused_ns = 0;
    state->resumed_ns = time_ns;
}

static void follow(struct reader_state *state, const struct event *event)
{
    switch (event->record.kind) {
    case SB_ITT_TASK_BEGIN:
    case SB_ITT_TASK_END:
        follow_task(state, event);
        break;
    case SB_ITT_SPAN_BEGIN:
    case SB_ITT_SPAN_END:
        follow_span(state, event);
        break;
    case SB_ITT_MARKER:
    case SB_ITT_METADATA:
        follow_instant(state, event);
        break;
    case SB_ITT_COUNTER:
        show_counter(state, event);
        break;
    case SB_ITT_PAUSE:
        state->paused_ns = event->record.time_ns;
        break;
    case SB_ITT_RESUME:
        end_pause(state, event->record.time_ns);
        break;
    default:
        break;
    }
}

static struct event decode(struct recording *recording, const struct itt_record *stored)
{
    struct cursor tail = stored->tail;
    struct event event = {
        .record = stored->record,
        .name = map_get(&recording->itt_names, stored->record.name, 0),
        .domain = map_get(&recording->itt_names, stored->record.domain, 0),
        .thread = timeline_own_thread(recording->timeline, recording->pid, stored->record.tid),
    };

    cursor_read(&tail, &event.detail, sizeof(event.detail));
    event.data = cursor_split(&tail, event.detail.data_size);
    return event;
}

void recording_show_itt(struct recording *recording)
{
    struct reader_state state = {.recording = recording, .timeline = recording->timeline};

    vec_foreach (stored, &recording->itt_records) {
        struct event event = decode(recording, stored);
        if (stored->stands_for_tasks)
            stack_of(&state, event.thread)->last_ns = event.record.time_ns;
        else
            follow(&state, &event);
    }

    end_pause(&state, recording->end_ns);
    vec_foreach (span, &state.spans)
        abandon_span(&state, span, recording->end_ns);
    vec_foreach (stack, &state.stacks) {
        bool intact = !spans_touch(&recording->unrecorded, stack->last_ns, NEVER);
        abandon_tasks(&state, stack, intact ? recording->end_ns : stack->last_ns);
        vec_finish(&stack->tasks);
    }
    vec_finish(&state.stacks);
    vec_finish(&state.spans);
    vec_finish(&state.rows);
    map_finish(&state.span_numbers);
    map_finish(&state.row_numbers);
}
