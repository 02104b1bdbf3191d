#include "export/report/json.h"

#include <math.h>

#include "export/report/finding_json.h"
#include "export/report/finding_words.h"
#include "export/report/json_parts.h"
#include "export/report/tasks.h"
#include "report/report.h"
#include "util/alloc.h"
#include "util/time.h"

#define SCHEMA 1

static const char *thread_name(struct words *words, thread_id thread)
{
    return thread ? report_executor_name(words->report, (struct executor){.thread = thread}) : NULL;
}

static void add_shares(struct json_writer *json, const double *shares)
{
    json_begin_object(json, "shares");
    for (enum cause cause = 0; cause < CAUSE_COUNT; cause++) {
        if (shares[cause] >= 0.0005)
            json_real(json, cause_name(cause), shares[cause]);
    }
    json_end_object(json);
}

static void add_verdict(struct json_writer *json, struct words *words,
                        const struct process_report *process)
{
    json_begin_object(json, "verdict");
    json_string(json, "bound", bound_name(process->verdict.bound));
    json_string(json, "text", words_verdict(words, process));
    json_add_executor(json, words, process->verdict.executor);
    json_string(json, "pacer", pacer_name(process->verdict.pacer));
    json_string(json, "waits_in", process->verdict.culprit);
    json_real(json, "slack_ms", process->verdict.pacer ? process->verdict.slack_ms : (double)NAN);
    json_real(json, "time_share", process->verdict.frame_share);
    add_shares(json, process->verdict.shares);
    json_end_object(json);
}

static void add_percentiles(struct json_writer *json, const struct distribution *times)
{
    json_real(json, "mean_ms", times->mean);
    json_real(json, "p50_ms", times->p50);
    json_real(json, "p90_ms", times->p90);
    json_real(json, "p95_ms", times->p95);
    json_real(json, "p99_ms", times->p99);
    json_real(json, "p999_ms", times->p999);
    json_real(json, "max_ms", times->max);
}

static void add_distribution(struct json_writer *json, const char *key,
                             const struct distribution *times)
{
    if (!times->count) {
        json_null(json, key);
        return;
    }
    json_begin_object(json, key);
    json_uint(json, "count", times->count);
    add_percentiles(json, times);
    json_end_object(json);
}

static void add_screen(struct json_writer *json, const struct display_summary *display)
{
    if (!display->source) {
        json_null(json, "screen");
        return;
    }
    json_begin_object(json, "screen");
    json_string(json, "source", display_source_name(display->source));
    json_real(json, "refresh_ms", display->refresh_ms);
    if (!isnan(display->refresh_ms)) {
        json_uint(json, "missed_refreshes", display->missed_refreshes);
        json_uint(json, "missed_when_ready", display->missed_when_ready);
    }
    json_uint(json, "discarded_frames", display->discarded_count);
    json_uint(json, "uneven_frames", display->uneven_count);
    json_bool(json, "uneven", display->is_uneven);
    add_distribution(json, "start_latency", &display->start_latency);
    json_end_object(json);
}

static void add_series(struct json_writer *json, const char *key, struct words *words,
                       const struct series *series)
{
    json_begin_object(json, key);
    json_uint(json, "count", series->rows.count);
    json_uint(json, "loading_count", series->loading_count);
    json_string(json, "name", words_series(words, series));
    add_percentiles(json, &series->measures[MEASURE_FRAME]);
    json_real(json, "low_1_fps", series->low_1_fps);
    json_real(json, "low_01_fps", series->low_01_fps);
    json_real(json, "jitter_ms", series->jitter_ms);
    json_bool(json, "uneven", series->is_uneven);
    json_string(json, "cpu_thread", thread_name(words, series->split_thread));
    for (enum split_part part = 0; part < SPLIT_COUNT; part++)
        json_real(json, split_part_name(part), series->split_ms[part]);
    add_distribution(json, "display", &series->measures[MEASURE_DISPLAY]);
    add_distribution(json, "latency", &series->measures[MEASURE_LATENCY]);
    add_screen(json, &series->display);
    json_end_object(json);
}

static void add_frames(struct json_writer *json, struct words *words, const series_list *all)
{
    if (all->count) {
        add_series(json, "frames", words, all->items);
    } else {
        json_begin_object(json, "frames");
        json_uint(json, "count", 0);
        json_null(json, "p50_ms");
        json_null(json, "p99_ms");
        json_end_object(json);
    }
    json_begin_array(json, "other_frames");
    for (size_t i = 1; i < all->count; i++)
        add_series(json, NULL, words, &all->items[i]);
    json_end_array(json);
}

static void add_path(struct json_writer *json, struct words *words, const struct frame_row *row,
                     const segment_list *path)
{
    json_begin_array(json, "critical_path");
    vec_foreach (segment, path) {
        json_begin_object(json, NULL);
        json_real(json, "offset_ms", (double)(segment->begin_ns - row->begin_ns) / NS_PER_MS);
        json_real(json, "duration_ms", (double)(segment->end_ns - segment->begin_ns) / NS_PER_MS);
        json_string(json, "cause", cause_name(segment->cause));
        json_string(json, "activity", segment->activity);
        json_add_executor(json, words, segment->executor);
        json_bool(json, "inferred", segment->inferred);
        json_end_object(json);
    }
    json_end_array(json);
}

static void add_stack(struct json_writer *json, struct words *words, stack_id stack)
{
    json_begin_array(json, "stack");
    for (; stack; stack = profile_caller(&words->report->stacks, stack))
        json_string(json, NULL, report_function(words->report, stack));
    json_end_array(json);
}

static void add_heap(struct json_writer *json, const struct heap_reading *heap)
{
    if (!heap) {
        json_null(json, "memory");
        return;
    }
    json_begin_object(json, "memory");
    json_uint(json, "heap", heap->heap);
    json_uint(json, "usage_bytes", heap->usage);
    json_uint(json, "budget_bytes", heap->budget);
    json_end_object(json);
}

static void add_unnamed(struct json_writer *json, const struct unnamed_code *code)
{
    if (!code->module) {
        json_null(json, "unnamed");
        return;
    }
    json_begin_object(json, "unnamed");
    json_string(json, "module", code->module);
    json_string(json, "build_id", code->build_id);
    json_string(json, "under", code->under);
    json_string(json, "calls", code->calls);
    json_string(json, "remedy", code->remedy);
    json_end_object(json);
}

static void add_work_changes(struct json_writer *json, const struct hitch *hitch)
{
    json_begin_array(json, "more_work");
    for (unsigned i = 0; i < hitch->work_change_count; i++) {
        json_begin_object(json, NULL);
        json_string(json, "what", hitch->work_changes[i].what);
        json_real(json, "amount", hitch->work_changes[i].amount);
        json_real(json, "usual", hitch->work_changes[i].usual);
        json_end_object(json);
    }
    json_end_array(json);
    json_string(json, "first_use", hitch->first_use);
}

/* What hitches and slowdowns have in common. */
void report_json_add_blame(struct json_writer *json, struct words *words, const struct hitch *hitch)
{
    struct executor executor = hitch->executor;

    /* Every hitch has a thread: for the GPU's, the one that it held up. */
    if (!executor.thread)
        executor.thread = hitch->waiter ? hitch->waiter : hitch->row->frame->thread;

    json_real(json, "usual_ms", hitch->usual_ms);
    json_string(json, "cause", cause_name(hitch->cause));
    json_add_executor(json, words, executor);
    json_uint(json, "pool_size", MAX(hitch->pool_size, 1));
    json_string(json, "culprit", hitch->culprit);
    json_real(json, "culprit_ms", hitch->culprit_ms);
    json_string(json, "owner", owner_name(hitch->owner));
    json_string(json, "condition", condition_name(hitch->condition));
    json_string(json, "rival_program", hitch->rival_program);
    json_real(json, "confidence", hitch->confidence);
    json_string(json, "advice", words_advice(words, hitch->advice));
    add_unnamed(json, &hitch->unnamed);
    json_bool(json, "inferred", hitch->inferred);
    json_string(json, "waiter", thread_name(words, hitch->waiter));
    json_string(json, "rival", thread_name(words, hitch->rival));
    json_string(json, "call", hitch->call);
    json_string(json, "task", hitch->task);
    json_string(json, "jit", hitch->jit);
    json_bool(json, "jit_inferred", hitch->jit_inferred);
    add_heap(json, hitch->heap);
    add_work_changes(json, hitch);
    add_shares(json, hitch->shares);
    add_stack(json, words, hitch->stack);
}

static void add_hitch(struct json_writer *json, struct words *words, const struct hitch *hitch)
{
    static const char *const measures[] = {
        [MEASURE_FRAME] = "frame", [MEASURE_DISPLAY] = "display", [MEASURE_LATENCY] = "latency"};

    json_begin_object(json, NULL);
    json_uint(json, "frame", hitch->row->frame->number);
    json_int(json, "start_ns", hitch->row->begin_ns);
    json_real(json, "duration_ms", hitch->ms);
    json_string(json, "text", words_hitch(words, hitch));
    json_string(json, "series", words_series(words, hitch->series));
    json_string(json, "found_in", measures[hitch->measure]);
    report_json_add_blame(json, words, hitch);
    add_path(json, words, hitch->row, &hitch->path);
    json_end_object(json);
}

static void add_slowdown(struct json_writer *json, struct words *words,
                         const struct slowdown *slowdown)
{
    json_begin_object(json, NULL);
    json_uint(json, "first_frame", slowdown->first_row->frame->number);
    json_uint(json, "last_frame", slowdown->last_row->frame->number);
    json_int(json, "start_ns", slowdown->first_row->begin_ns);
    json_string(json, "shape", slowdown->is_creep ? "creep" : "step");
    json_real(json, "during_ms", slowdown->blame.ms);
    json_string(json, "text",
                words_printf(words, "%s: %s", words_slowdown(words, slowdown),
                             words_hitch(words, &slowdown->blame)));
    report_json_add_blame(json, words, &slowdown->blame);
    json_end_object(json);
}

/* Those of the process, and of the machine. A thread's are in the trace. */
static void add_counters(struct json_writer *json, struct words *words, process_id process)
{
    json_begin_array(json, "counters");
    vec_foreach (counter, &words->report->timeline->counters) {
        if (!counter_tells_of(counter, process))
            continue;

        double least = counter->values.items->value, most = least;
        vec_foreach (reading, &counter->values) {
            least = MIN(least, reading->value);
            most = MAX(most, reading->value);
        }
        json_begin_object(json, NULL);
        json_string(json, "name", report_text(words->report, counter->name));
        json_string(json, "unit", report_text(words->report, counter->unit));
        json_real(json, "min", least);
        json_real(json, "max", most);
        json_end_object(json);
    }
    json_end_array(json);
}

static void add_group(struct json_writer *json, const struct group *group)
{
    json_begin_object(json, NULL);
    json_string(json, "cause", cause_name(group->worst->cause));
    json_string(json, "culprit", group->worst->culprit);
    json_real(json, "extra_ms", group->extra_ms);
    json_real(json, "period_ms", group->period_ms > 0 ? group->period_ms : (double)NAN);
    json_real(json, "period_frames",
              group->period_frames ? (double)group->period_frames : (double)NAN);
    json_begin_array(json, "frames");
    vec_foreach (hitch, &group->hitches)
        json_uint(json, NULL, (*hitch)->row->frame->number);
    json_end_array(json);
    json_end_object(json);
}

static void add_freeze(struct json_writer *json, struct words *words, const struct freeze *freeze)
{
    if (freeze->ms <= 0) {
        json_null(json, "freeze");
        return;
    }
    json_begin_object(json, "freeze");
    json_real(json, "duration_ms", freeze->ms);
    json_bool(json, "at_least", freeze->may_be_longer);
    json_string(json, "text", words_freeze(words, freeze));
    json_add_ranking(json, "critical", words, &freeze->costs);
    json_end_object(json);
}

static void add_gpu(struct json_writer *json, struct words *words, const struct gpu_use *gpu)
{
    json_begin_object(json, "gpu");
    json_begin_array(json, "devices");
    vec_foreach (device, &gpu->devices)
        json_string(json, NULL, words_device(words, device));
    json_end_array(json);
    json_real(json, "busy_ms", gpu->busy_ms);
    json_real(json, "idle_ms", gpu->idle_ms);
    json_add_ranking(json, "idle", words, &gpu->idle);
    json_begin_array(json, "queues");
    vec_foreach (queue, &gpu->queues) {
        json_begin_object(json, NULL);
        json_string(json, "name",
                    report_executor_name(words->report, (struct executor){.queue = queue->queue}));
        json_uint(json, "batches", queue->batches);
        json_uint(json, "untimed_batches", queue->untimed_batches);
        json_real(json, "busy_ms", queue->busy_ms);
        json_real(json, "longest_ms", queue->longest_ms);
        json_real(json, "held_ms", queue->held_ms);
        json_end_object(json);
    }
    json_end_array(json);
    json_end_object(json);
}

static void add_owners(struct json_writer *json, const struct process_report *process)
{
    json_begin_array(json, "owners");
    vec_foreach (time, &process->owners) {
        json_begin_object(json, NULL);
        json_string(json, "owner", owner_name(time->owner));
        json_string(json, "text", words_owner(time->owner));
        json_real(json, "lost_ms", time->ms);
        json_end_object(json);
    }
    json_end_array(json);
}

static void add_next_steps(struct json_writer *json, const struct process_report *process)
{
    json_begin_array(json, "next_steps");
    vec_foreach (step, &process->next_steps) {
        json_begin_object(json, NULL);
        json_begin_array(json, "culprits");
        vec_foreach (culprit, &step->culprits)
            json_string(json, NULL, *culprit);
        json_end_array(json);
        json_real(json, "lost_ms", step->ms);
        json_string(json, "player", step->advice->player);
        json_string(json, "developer", step->advice->developer);
        json_end_object(json);
    }
    json_end_array(json);
}

static void add_setup(struct json_writer *json, struct words *words)
{
    json_begin_array(json, "setup");
    vec_foreach (fault, &words->report->setup) {
        json_begin_object(json, NULL);
        json_string(json, "id", fault->id);
        json_string(json, "text", fault->text);
        json_string(json, "advice", words_advice(words, fault->advice));
        json_real(json, "frame_ms", fault->frame_ms);
        json_end_object(json);
    }
    json_end_array(json);
}

static void add_process(struct json_writer *json, struct words *words,
                        const struct process_report *process, bool with_hitches)
{
    json_begin_object(json, NULL);
    json_int(json, "pid", report_process(words->report, process)->pid);
    json_string(json, "name",
                report_text(words->report, report_process(words->report, process)->name));
    add_verdict(json, words, process);
    finding_json_add(json, words, process);
    add_owners(json, process);
    add_next_steps(json, process);
    add_frames(json, words, &process->series);
    json_begin_array(json, "hitches");
    for (size_t i = 0; with_hitches && i < process->hitches.count; i++)
        add_hitch(json, words, &process->hitches.items[i]);
    json_end_array(json);
    json_begin_array(json, "slowdowns");
    vec_foreach (slowdown, &process->slowdowns)
        add_slowdown(json, words, slowdown);
    json_end_array(json);
    json_begin_array(json, "groups");
    vec_foreach (group, &process->groups)
        add_group(json, group);
    json_end_array(json);
    add_freeze(json, words, &process->freeze);
    add_gpu(json, words, &process->gpu);
    json_add_ranking(json, "critical", words, &process->path);
    json_add_ranking(json, "pipelines", words, &process->pipelines);
    json_add_ranking(json, "labels", words, &process->labels);
    json_add_ranking(json, "waits", words, &process->waits);
    tasks_add_json(json, words, &process->tasks);
    add_counters(json, words, process->process);
    json_end_object(json);
}

void report_json_add(struct json_writer *json, const char *key, struct words *words,
                     bool with_hitches)
{
    json_begin_object(json, key);
    json_uint(json, "schema", SCHEMA);
    json_string(json, "empty_reason", words_empty_reason(words));
    add_setup(json, words);
    json_begin_array(json, "processes");
    vec_foreach (process, &words->report->processes)
        add_process(json, words, process, with_hitches);
    json_end_array(json);
    json_begin_array(json, "lacks");
    vec_foreach (caveat, &words->report->caveats)
        json_add_caveat(json, caveat);
    json_end_array(json);
    json_end_object(json);
}

void report_json_write(FILE *out, const struct report *report)
{
    struct words words = {.report = report};
    struct json_writer json = {.out = out, .indented_depth = 6};

    report_json_add(&json, NULL, &words, true);
    words_finish(&words);
}
