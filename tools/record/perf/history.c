#include "record/perf/history.h"

#include "record/proc/snapshot.h"
#include "util/alloc.h"
#include "util/time.h"

#define MAX_HELD_BYTES (64u << 20)
/* What waits for a disk that is full. Past this, only the context of events is added to it. */
#define MAX_PENDING_BYTES (32u << 20)
/* Past this, samples wait without their copies of the stack, and are not unwound a second time. */
#define MAX_BYTES_FOR_STACKS (16u << 20)

enum event_kind {
    EVENT_CONTEXT, /* a mapping, a name, a fork or an exit, which any later event may need */
    EVENT_LOSS,
    EVENT_LOST_SAMPLES,
    EVENT_SWITCH,
    EVENT_SAMPLE,
    EVENT_SLEEP,
    EVENT_WAKE,
    EVENT_COUNTER,
    EVENT_CLOCKS,
};

struct history_event {
    struct history_event *next;
    int64_t time_ns;
    enum event_kind kind;
    struct noted_thread thread;
    struct cursor record; /* for perf.data */
    union {
        struct {
            uint32_t type, cpu;
            uint16_t misc;
        } head; /* of a record other than a sample */
        struct unwound_sample sample;
        struct noted_sleep sleep;
        struct noted_thread waker;
        struct noted_reading reading;
        struct noted_clocks clocks;
    };
    uint8_t copies[]; /* of what its cursors point to, while it is held */
};

struct last_state {
    struct noted_thread thread;
    uint32_t cpu;
    uint16_t misc;            /* of its last switch */
    struct noted_sleep sleep; /* with no time unless it is in that sleep */
};

void history_init(struct history *history, const struct gate_rules *rules,
                  struct record_stacks *stacks)
{
    *history = (struct history){.stacks = stacks, .writer = stacks->writer, .notes = stacks->notes};
    gate_init(&history->gate, rules);
    gate_open(&history->gate, history->writer->folder->path);
}

bool history_is_full(const struct history *history)
{
    return quota_is_full(&history->gate.quota);
}

static struct last_state *state_of(struct history *history, struct noted_thread thread)
{
    return thread_table_get(&history->threads, thread.tid, (struct last_state){0});
}

static void follow_threads(struct history *history, const struct history_event *event)
{
    if (event->kind == EVENT_SWITCH)
        *state_of(history, event->thread) =
            (struct last_state){event->thread, event->head.cpu, event->head.misc, {0}};
    else if (event->kind == EVENT_SLEEP)
        state_of(history, event->thread)->sleep = event->sleep;
    else if (event->kind == EVENT_CONTEXT && event->head.type == PERF_RECORD_EXIT)
        *state_of(history, event->thread) = (struct last_state){0};
    else if (event->kind == EVENT_LOSS)
        thread_table_finish(&history->threads);
}

/* A thread may sleep through all that is kept, so each one's state is told again. */
static void restate_threads(struct history *history, int64_t time_ns)
{
    byte_buffer records = {0};

    vec_foreach (state, &history->threads) {
        if (!state->thread.tid)
            continue;
        snapshot_switch(&records, time_ns, state->thread.pid, state->thread.tid, state->cpu,
                        state->misc);
        if (state->sleep.time_ns) {
            state->sleep.time_ns = time_ns;
            notes_add_sleep(history->notes, state->thread, &state->sleep);
        }
    }
    perf_writer_add(history->writer, bytes_cursor(&records));
    vec_finish(&records);
    history->resumed_ns = time_ns;
}

/* From `time_ns` on, events are left out for this reason, or kept if it is 0. */
static void turn(struct history *history, enum noted_omission reason, int64_t time_ns)
{
    if (reason == history->omitting)
        return;
    if (history->omitting)
        notes_add_omission(history->notes, history->omitting_since_ns, time_ns - 1,
                           history->omitting, !history->has_kept, history->omitted_count);
    if (!reason)
        restate_threads(history, time_ns - 1);
    history->omitting = reason;
    history->omitting_since_ns = time_ns - 1;
    history->omitted_count = 0;
}

static void write_event(struct history *history, struct history_event *event)
{
    switch (event->kind) {
    case EVENT_SAMPLE:
        record_stacks_write(history->stacks, event->record, &event->sample);
        break;
    case EVENT_SLEEP:
        event->sleep.time_ns = MAX(event->sleep.time_ns, history->resumed_ns);
        notes_add_sleep(history->notes, event->thread, &event->sleep);
        break;
    case EVENT_WAKE:
        notes_add_wake(history->notes, event->time_ns, event->thread, event->waker);
        break;
    case EVENT_COUNTER:
        notes_add_counter(history->notes, event->thread, event->reading);
        break;
    case EVENT_CLOCKS:
        notes_add_clocks(history->notes, event->clocks);
        break;
    default:
        perf_writer_add(history->writer, event->record);
        break;
    }
}

static enum noted_omission why_omitted(const struct history *history, enum gate_verdict verdict)
{
    static const enum noted_omission reasons[] = {
        [GATE_STOPPED] = NOTED_OMITTED_STOPPED,
        [GATE_NO_HITCH] = NOTED_OMITTED_NO_HITCH,
        [GATE_FULL] = NOTED_OMITTED_SIZE_CAP,
    };
    size_t pending = history->writer->file.pending.count + history->notes->file.pending.count;

    return verdict == GATE_KEEP && pending > MAX_PENDING_BYTES ? NOTED_OMITTED_UNWRITTEN
                                                               : reasons[verdict];
}

static void count_written(struct history *history)
{
    uint64_t written = history->writer->offset + history->notes->size;

    gate_wrote(&history->gate, written - history->counted_bytes);
    history->counted_bytes = written;
}

static void settle(struct history *history, struct history_event *event, enum gate_verdict verdict)
{
    bool is_kept = verdict == GATE_KEEP;

    if (event->kind != EVENT_CONTEXT) {
        turn(history, why_omitted(history, verdict), event->time_ns);
        is_kept = !history->omitting;
        history->has_kept |= is_kept;
        history->omitted_count += !is_kept && event->kind != EVENT_CLOCKS;
        history->unwritten_samples +=
            history->omitting == NOTED_OMITTED_UNWRITTEN && event->kind == EVENT_SAMPLE;
    }
    if (is_kept) {
        write_event(history, event);
        count_written(history);
    }
    follow_threads(history, event);
}

static enum gate_verdict judge(const struct history *history, const struct history_event *event)
{
    if (event->kind == EVENT_CONTEXT && !history_is_full(history))
        return GATE_KEEP;
    return gate_judge(&history->gate, event->time_ns, event->time_ns);
}

static size_t held_size(const struct history_event *event)
{
    return sizeof(*event) + event->record.left +
           (event->kind == EVENT_SAMPLE ? event->sample.original.left : 0);
}

/* Returns the end of the copy. */
static uint8_t *move_to_copy(struct cursor *bytes, uint8_t *copy)
{
    if (bytes->left)
        bytes->at = memcpy(copy, bytes->at, bytes->left);
    return copy + bytes->left;
}

static void hold(struct history *history, struct history_event *event)
{
    if (event->kind == EVENT_SAMPLE && history->held_bytes > MAX_BYTES_FOR_STACKS)
        event->sample.original = (struct cursor){0};

    struct history_event *held = xreallocarray(NULL, held_size(event), 1);
    *held = *event;
    uint8_t *rest = move_to_copy(&held->record, held->copies);
    if (held->kind == EVENT_SAMPLE) {
        move_to_copy(&held->sample.original, rest);
        address_space_hold(held->sample.space);
    }
    *(history->oldest ? &history->newest->next : &history->oldest) = held;
    history->newest = held;
    history->held_bytes += held_size(held);
}

/* Settles the oldest events as far as the gate allows, and until at most `room` bytes are held. */
static void release(struct history *history, size_t room)
{
    for (struct history_event *event; (event = history->oldest); free(event)) {
        enum gate_verdict verdict = judge(history, event);
        if (verdict == GATE_HOLD && history->held_bytes <= room)
            return;
        if (verdict == GATE_HOLD)
            verdict = gate_is_started(&history->gate, event->time_ns, event->time_ns)
                          ? GATE_NO_HITCH
                          : GATE_STOPPED;
        settle(history, event, verdict);
        if (event->kind == EVENT_SAMPLE)
            address_space_release(event->sample.space);
        history->held_bytes -= held_size(event);
        history->oldest = event->next;
    }
}

static void add(struct history *history, struct history_event *event)
{
    history->time_ns = event->time_ns = MAX(history->time_ns, event->time_ns);

    enum gate_verdict verdict = history->oldest ? GATE_HOLD : judge(history, event);
    if (verdict == GATE_HOLD)
        hold(history, event);
    else
        settle(history, event, verdict);
}

void history_add_record(struct history *history, const struct perf_record *record,
                        struct cursor bytes)
{
    struct history_event event = {
        .time_ns = record->time_ns,
        .kind = EVENT_CONTEXT,
        .thread = {record->pid, record->tid},
        .record = bytes,
        .head = {record->type, record->cpu, record->misc},
    };

    if (record->type == PERF_RECORD_SWITCH) {
        event.kind = EVENT_SWITCH;
    } else if (record->type == PERF_RECORD_LOST) {
        event.kind = EVENT_LOSS;
    } else if (record->type == PERF_RECORD_LOST_SAMPLES) {
        event.kind = EVENT_LOST_SAMPLES;
    } else if (record->type == PERF_RECORD_SAMPLE) {
        event.kind = EVENT_SAMPLE;
        event.record = record_stacks_unwind(history->stacks, record, bytes, &event.sample);
    }
    add(history, &event);
}

uint32_t history_add_sleep(struct history *history, int64_t since_ns, struct noted_thread thread,
                           const struct sleep_reading *reading)
{
    struct noted_sleep sleep = notes_describe_sleep(history->notes, since_ns, reading);

    add(history, &(struct history_event){.kind = EVENT_SLEEP, .thread = thread, .sleep = sleep});
    return sleep.caller;
}

void history_add_wake(struct history *history, int64_t time_ns, struct noted_thread thread,
                      struct noted_thread waker)
{
    add(history, &(struct history_event){
                     .time_ns = time_ns, .kind = EVENT_WAKE, .thread = thread, .waker = waker});
}

void history_add_counter(struct history *history, struct noted_thread owner,
                         struct noted_reading reading)
{
    add(history,
        &(struct history_event){.kind = EVENT_COUNTER, .thread = owner, .reading = reading});
}

/* Readers take the last reading for the end of the recording, so these wait their turn too. */
void history_add_clocks(struct history *history, int64_t time_ns)
{
    add(history, &(struct history_event){
                     .time_ns = time_ns, .kind = EVENT_CLOCKS, .clocks = notes_read_clocks()});
}

void history_update(struct history *history)
{
    gate_poll(&history->gate);
    count_written(history);
    release(history, MAX_HELD_BYTES);
}

void history_finish(struct history *history)
{
    gate_catch_up(&history->gate);
    release(history, 0);

    struct noted_clocks end = notes_read_clocks();
    thread_table_finish(&history->threads);
    turn(history, 0, end.ns[0] + 1);
    notes_add_clocks(history->notes, end);

    gate_finish(&history->gate);
}
