#include "record/sampler.h"

#include "record/capture/rewrites.h"
#include "record/notes/identities.h"
#include "record/notes/namer.h"
#include "record/offcpu/sleep_stacks.h"
#include "record/perf/drain.h"
#include "record/perf/kernel_time.h"
#include "record/perf/record_stacks.h"
#include "record/perf/short_threads.h"
#include "record/proc/snapshot.h"
#include "util/alloc.h"
#include "util/merge_sort.h"
#include "util/message.h"
#include "util/time.h"

/* The kernel stamps a record a moment before it is in the ring. */
#define ORDER_SLACK_NS (NS_PER_MS / 2)
#define LONG_LAG_NS NS_PER_S
#define NAMING_INTERVAL_NS (60 * NS_PER_MS)
#define FLUSH_INTERVAL_NS (250 * NS_PER_MS)

struct ordered {
    int64_t time_ns;
    struct cursor bytes;
    bool is_wake;
};

struct sampler {
    struct notes_writer *notes;
    struct machine_log *machine;
    struct events events;
    struct drain drain;
    pthread_t thread;

    /* The rest is that thread's. */
    struct perf_writer writer;
    struct perf_tasks tasks;
    struct jit_files jit_files;
    struct jit_rules jit_rules;
    struct record_stacks stacks;
    struct history history;
    struct sleep_stacks sleep_stacks;
    struct short_threads short_threads;
    struct kernel_time kernel_time;
    struct identities identities;
    struct rewrites rewrites;
    struct namer namer;
    VEC(struct ordered) order;
    struct batch held, spare; /* records that were too new to be put in order */
    int64_t started_ns, named_ns, flushed_ns;
    uint64_t lost;
    bool fell_behind;
};

static void handle_wake(struct sampler *sampler, const struct perf_record *record)
{
    struct perf_waking waking;

    if (record->type == PERF_RECORD_LOST)
        notes_add_lost_wakes(sampler->notes, record->time_ns, record->lost);
    if (record->type != PERF_RECORD_SAMPLE ||
        !perf_waking_decode(&waking, &sampler->events.waking, record))
        return;

    struct noted_thread woken = {sleep_stacks_process_of(&sampler->sleep_stacks, waking.tid),
                                 waking.tid};
    struct noted_thread waker = {record->pid, record->tid};
    if (woken.pid)
        history_add_wake(&sampler->history, record->time_ns, woken,
                         waking.by_interrupt ? (struct noted_thread){0} : waker);
}

static void handle_record(struct sampler *sampler, struct perf_record *record, struct cursor bytes)
{
    if (!short_threads_apply(&sampler->short_threads, record))
        return;
    kernel_time_apply(&sampler->kernel_time, record);
    if (record->type == PERF_RECORD_SAMPLE || record->type == PERF_RECORD_SWITCH) {
        history_add_record(&sampler->history, record, bytes);
        sleep_stacks_apply(&sampler->sleep_stacks, record);
        return;
    }
    rewrites_mark(&sampler->rewrites, sampler->tasks.modules, record, &bytes);
    if (!perf_tasks_needs(&sampler->tasks, record))
        return;
    history_add_record(&sampler->history, record, bytes);
    sleep_stacks_apply(&sampler->sleep_stacks, record);

    struct module *module = perf_tasks_apply(&sampler->tasks, record);
    rewrites_apply(&sampler->rewrites, record, module);
    jit_files_apply(&sampler->jit_files, record, module);
    jit_rules_apply(&sampler->jit_rules, record);
    identities_apply(&sampler->identities, record, module);
    if (record->type == PERF_RECORD_LOST || record->type == PERF_RECORD_LOST_SAMPLES)
        sampler->lost += record->lost;
}

static const struct perf_event_attr *attr_of(const struct sampler *sampler, bool is_wake)
{
    return is_wake ? &sampler->events.wake_attr : &sampler->events.attr;
}

static void list_records(struct sampler *sampler, const byte_buffer *records, bool is_wake)
{
    struct cursor rest = bytes_cursor(records);
    struct ordered item = {.is_wake = is_wake};
    struct perf_event_header header;
    struct perf_stamp stamp;

    while (perf_record_next(&rest, &header, &item.bytes)) {
        perf_record_stamp(&stamp, attr_of(sampler, is_wake), item.bytes.at, item.bytes.left);
        item.time_ns = stamp.time_ns;
        vec_push(&sampler->order, item);
    }
}

static bool is_earlier(const void *item, const void *other, const void *context)
{
    (void)context;
    return ((const struct ordered *)item)->time_ns < ((const struct ordered *)other)->time_ns;
}

/* A sample on one CPU may need a mapping made on another, so records are handled in order of time.
 * Those after `until_ns` wait for the next batch. */
static void handle_batch(struct sampler *sampler, const struct batch *batch, int64_t until_ns)
{
    struct batch later = sampler->spare;
    struct perf_record record;

    sampler->order.count = later.samples.count = later.wakes.count = 0;
    list_records(sampler, &sampler->held.samples, false);
    list_records(sampler, &sampler->held.wakes, true);
    list_records(sampler, &batch->samples, false);
    list_records(sampler, &batch->wakes, true);
    vec_merge_sort(&sampler->order, is_earlier, NULL);

    vec_foreach (item, &sampler->order) {
        if (item->time_ns > until_ns)
            bytes_put(item->is_wake ? &later.wakes : &later.samples, item->bytes.at,
                      item->bytes.left);
        else if (!perf_record_decode(&record, attr_of(sampler, item->is_wake), item->bytes))
            continue;
        else if (item->is_wake)
            handle_wake(sampler, &record);
        else
            handle_record(sampler, &record, item->bytes);
    }
    sampler->spare = sampler->held;
    sampler->held = later;
}

static void flush(struct sampler *sampler, int64_t now_ns)
{
    sampler->flushed_ns = now_ns;
    history_add_clocks(&sampler->history, now_ns - ORDER_SLACK_NS);
    machine_log_write(sampler->machine, sampler->notes);
    perf_writer_flush(&sampler->writer);
    folder_file_flush(&sampler->notes->file);
}

static void follow_wineserver(struct sampler *sampler, pid_t server)
{
    int64_t start_ns = time_now_ns(CLOCK_MONOTONIC);
    int error = events_add_thread(&sampler->events, server);

    if (error) {
        message("wineserver %d: cannot sample it, so wake-ups through it are unknown: %s",
                (int)server, strerror(error));
        return;
    }
    sampler->sleep_stacks.reader.stranger = server;
    snapshot_process(&sampler->held.samples, start_ns, server, NULL);
}

static void warn_if_behind(struct sampler *sampler, int64_t lag_ns)
{
    if (lag_ns < LONG_LAG_NS || sampler->fell_behind)
        return;
    sampler->fell_behind = true;
    message(
        "the unwinder fell %.1f s behind, so sleeps lack stacks and samples may be lost; a lower "
        "-F would help",
        (double)lag_ns / NS_PER_S);
}

static void step(struct sampler *sampler, const struct batch *batch)
{
    handle_batch(sampler, batch, batch->drained_ns - ORDER_SLACK_NS);
    sleep_stacks_read(&sampler->sleep_stacks, batch->drained_ns - ORDER_SLACK_NS);
    kernel_time_read(&sampler->kernel_time, batch->drained_ns - ORDER_SLACK_NS);

    pid_t server = identities_update(&sampler->identities);
    if (server)
        follow_wineserver(sampler, server);
    history_update(&sampler->history);
    if (batch->drained_ns - sampler->named_ns >= NAMING_INTERVAL_NS) {
        sampler->named_ns = batch->drained_ns;
        namer_update(&sampler->namer);
    }
    if (batch->drained_ns - sampler->flushed_ns >= FLUSH_INTERVAL_NS)
        flush(sampler, batch->drained_ns);
}

static void *run(void *argument)
{
    struct sampler *sampler = argument;
    struct batch batch = {0};
    int64_t handled_ns = sampler->started_ns;

    pthread_setname_np(pthread_self(), "qprof-unwind");
    for (drain_take(&sampler->drain, &batch); !batch.is_last; drain_take(&sampler->drain, &batch)) {
        if (history_is_full(&sampler->history))
            continue;
        warn_if_behind(sampler, batch.drained_ns - handled_ns);
        handled_ns = batch.drained_ns;
        step(sampler, &batch);
        if (history_is_full(&sampler->history)) {
            flush(sampler, batch.drained_ns);
            events_disable(&sampler->events);
        }
    }
    if (!history_is_full(&sampler->history))
        warn_if_behind(sampler, batch.drained_ns - handled_ns);
    handle_batch(sampler, &batch, INT64_MAX);
    flush(sampler, batch.drained_ns);
    batch_finish(&batch);
    return NULL;
}

/* The snapshot is taken after sampling has begun and dated before it, so nothing falls between. */
static int start(struct sampler *sampler, const struct sampling *sampling)
{
    int64_t start_ns = time_now_ns(CLOCK_MONOTONIC);
    int error = drain_init(&sampler->drain, &sampler->events);

    if (error)
        return error;
    if (!sampler->events.attr.exclude_kernel)
        snapshot_kernel(&sampler->held.samples, start_ns);
    start_ns = time_now_ns(CLOCK_MONOTONIC);
    events_enable(&sampler->events, sampling);
    if (sampling->attach)
        snapshot_process(&sampler->held.samples, start_ns, sampling->pid, &sampler->events.threads);

    sampler->started_ns = time_now_ns(CLOCK_MONOTONIC);
    error = pthread_create(&sampler->thread, NULL, run, sampler);
    if (error) {
        drain_stop(&sampler->drain);
        drain_finish(&sampler->drain);
    }
    return error;
}

static struct sampler_totals free_sampler(struct sampler *sampler)
{
    namer_finish(&sampler->namer);
    history_finish(&sampler->history);
    rewrites_finish(&sampler->rewrites);
    events_finish(&sampler->events);
    short_threads_finish(&sampler->short_threads);
    kernel_time_finish(&sampler->kernel_time);
    identities_finish(&sampler->identities);
    sleep_stacks_finish(&sampler->sleep_stacks);
    record_stacks_finish(&sampler->stacks);
    perf_writer_finish(&sampler->writer);

    const struct perf_writer *writer = &sampler->writer;
    struct sampler_totals totals = {
        .samples = writer->flushed_sample_count,
        .unwritten = sampler->history.unwritten_samples + writer->sample_count -
                     writer->flushed_sample_count,
        .too_deep = sampler->stacks.too_deep_count,
        .lost = sampler->lost,
        .stack_size = sampler->events.attr.sample_stack_user,
    };
    jit_rules_finish(&sampler->jit_rules);
    jit_files_finish(&sampler->jit_files);
    perf_tasks_finish(&sampler->tasks);
    batch_finish(&sampler->held);
    batch_finish(&sampler->spare);
    vec_finish(&sampler->order);
    free(sampler);
    return totals;
}

struct sampler *sampler_create(const struct sampling *sampling, const struct folder *folder,
                               struct notes_writer *notes, struct machine_log *machine)
{
    struct sampler *sampler = xcalloc(1, sizeof(*sampler));

    if (!events_init(&sampler->events, sampling)) {
        free(sampler);
        return NULL;
    }
    sampler->notes = notes;
    sampler->machine = machine;
    bool ok = perf_writer_init(&sampler->writer, folder, &sampler->events.attr);
    perf_tasks_init(&sampler->tasks, &notes->names.modules);
    sampler->tasks.is_live = true;
    jit_files_init(&sampler->jit_files, folder, sampling->attach, sampling->takes_jit_files);
    jit_rules_init(&sampler->jit_rules, &sampler->jit_files);
    record_stacks_init(&sampler->stacks, &sampler->events, &sampler->tasks, &sampler->writer, notes,
                       &sampler->jit_rules);
    history_init(&sampler->history, sampling->rules, &sampler->stacks);
    sleep_stacks_init(&sampler->sleep_stacks, &sampler->stacks.unwinder, &sampler->tasks,
                      &sampler->history);
    short_threads_init(&sampler->short_threads, &sampler->events);
    kernel_time_init(&sampler->kernel_time, &sampler->history,
                     (int64_t)sampler->events.attr.sample_period);
    namer_init(&sampler->namer, notes);
    identities_init(&sampler->identities, notes);

    int error = ok ? start(sampler, sampling) : 0;
    if (error)
        message("cannot sample: cannot start a thread: %s", strerror(error));
    if (ok && !error)
        return sampler;
    free_sampler(sampler);
    return NULL;
}

struct sampler_totals sampler_destroy(struct sampler *sampler)
{
    if (!sampler)
        return (struct sampler_totals){0};

    drain_stop(&sampler->drain);
    pthread_join(sampler->thread, NULL);
    drain_finish(&sampler->drain);
    return free_sampler(sampler);
}
