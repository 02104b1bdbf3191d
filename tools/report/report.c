#include "report/report.h"

#include <string.h>

#include "util/alloc.h"

void report_init(struct report *report, const struct timeline *timeline)
{
    *report = (struct report){.timeline = timeline};
    strtab_copy(&report->strings, &timeline->strings);
    profile_copy_stacks(&report->stacks, &timeline->profile);
    vec_foreach (thread, &timeline->threads)
        vec_push(&report->thread_names,
                 thread->name || thread == timeline->threads.items
                     ? thread->name
                     : strtab_printf(&report->strings, "thread %d", thread->tid));
}

void process_report_finish(struct process_report *process)
{
    series_list_finish(&process->series);
    vec_foreach (finding, &process->findings) {
        vec_finish(&finding->rows);
        vec_finish(&finding->caveats);
    }
    vec_finish(&process->findings);
    vec_foreach (load, &process->loads) {
        vec_foreach (part, &load->owners)
            ranking_finish(&part->functions);
        vec_finish(&load->owners);
    }
    vec_finish(&process->loads);
    vec_foreach (hitch, &process->hitches)
        vec_finish(&hitch->path);
    vec_finish(&process->hitches);
    vec_foreach (group, &process->groups)
        vec_finish(&group->hitches);
    vec_finish(&process->groups);
    vec_finish(&process->slowdowns);
    vec_finish(&process->owners);
    vec_foreach (step, &process->next_steps)
        vec_finish(&step->culprits);
    vec_finish(&process->next_steps);
    vec_finish(&process->gains);
    vec_finish(&process->gpu.devices);
    vec_finish(&process->gpu.queues);
    vec_finish(&process->gpu.spans);
    ranking_finish(&process->gpu.idle);
    costs_finish(&process->path_costs);
    ranking_finish(&process->freeze.costs);
    ranking_finish(&process->usual_path);
    ranking_finish(&process->path);
    ranking_finish(&process->pipelines);
    ranking_finish(&process->labels);
    ranking_finish(&process->waits);
    task_list_finish(&process->tasks);
}

void report_finish(struct report *report)
{
    vec_foreach (process, &report->processes)
        process_report_finish(process);
    vec_finish(&report->processes);
    vec_finish(&report->setup);
    vec_finish(&report->caveats);
    vec_finish(&report->thread_names);
    profile_finish(&report->stacks);
    strtab_finish(&report->strings);
    *report = (struct report){0};
}

const char *report_executor_name(const struct report *report, struct executor executor)
{
    const struct timeline *timeline = report->timeline;

    if (!executor.queue)
        return report_text(report, report->thread_names.items[executor.thread]);

    track_id batches = timeline->graphics.queues.items[executor.queue - 1].batches;
    return report_text(report, timeline->tracks.items[batches].name);
}

stack_id report_culprit_stack(const struct report *report, const struct hitch *hitch)
{
    stack_id stack = hitch->stack;

    while (stack && strcmp(report_function(report, stack), hitch->culprit) != 0)
        stack = profile_caller(&report->stacks, stack);
    return stack;
}

const struct gain *report_function_gain(const struct process_report *process, const char *name)
{
    vec_foreach (gain, &process->gains) {
        if (!gain->blame && !strcmp(gain->culprit, name))
            return gain;
    }
    return NULL;
}

const struct gain *report_finding_gain(const struct process_report *process,
                                       const struct finding *finding)
{
    if (finding->kind == FINDING_LIMIT)
        return report_function_gain(process, finding->blame.culprit);
    vec_foreach (gain, &process->gains) {
        /* Where usual frames need the culprit too, to do without it is more than a mend. */
        if ((finding->group && gain->blame == finding->group->worst) ||
            (finding->slowdown && gain->blame == &finding->slowdown->blame))
            return gain->after_ms > gain->blame->usual_ms / 2 ? gain : NULL;
    }
    return NULL;
}

const char *report_module(const struct report *report, stack_id stack)
{
    binary_id binary = profile_frame(&report->stacks, stack)->binary;

    return basename(report_text(report, report->stacks.binaries.items[binary].path));
}

const char *bound_name(enum bound bound)
{
    static const char *const names[] = {
#define X(id, name) name,
        BOUNDS(X)
#undef X
    };

    return names[bound];
}

bool process_report_has_graphics(const struct process_report *process)
{
    return process->series.count || process->gpu.queues.count || process->freeze.ms > 0;
}

struct found_frame report_frame(const struct process_report *process, const struct series *series,
                                const struct frame_row *row)
{
    const hitch_list *hitches = &process->hitches;
    struct found_frame frame = {process, series, row, NULL};
    size_t at;

    vec_partition(at, hitches, hitch, hitch->row->begin_ns < row->begin_ns);
    for (; at < hitches->count && hitches->items[at].row->begin_ns == row->begin_ns; at++) {
        if (hitches->items[at].row == row)
            frame.hitch = &hitches->items[at];
    }
    return frame;
}

static bool is_slower_hitch(struct found_frame frame, struct found_frame other)
{
    return frame.hitch && (!other.hitch || frame.hitch->ms > other.hitch->ms);
}

struct found_frame report_find_frame(const struct report *report, uint64_t number)
{
    struct found_frame found = {0};

    for (size_t i = 0; i < report->processes.count && !found.row; i++) {
        vec_foreach (series, &report->processes.items[i].series) {
            vec_foreach (row, &series->rows) {
                if (row->frame->number != number)
                    continue;

                struct found_frame frame = report_frame(&report->processes.items[i], series, row);
                if (!found.row || is_slower_hitch(frame, found))
                    found = frame;
            }
        }
    }
    return found;
}

const char *pacer_name(enum pacer pacer)
{
    static const char *const names[] = {
#define X(id, name) name,
        PACERS(X)
#undef X
    };

    return names[pacer];
}

static double cost_ms(const struct slowdown *slowdown)
{
    return hitch_extra_ms(&slowdown->blame) *
           (double)(slowdown->last_row - slowdown->first_row + 1);
}

size_t slowdown_rank(const slowdown_list *slowdowns, const struct slowdown *slowdown)
{
    size_t rank = 0;

    vec_foreach (other, slowdowns)
        rank += cost_ms(other) > cost_ms(slowdown);
    return rank;
}

const char *condition_name(enum condition condition)
{
    static const char *const names[] = {
#define X(id, name) name,
        CONDITIONS(X)
#undef X
    };

    return names[condition];
}

const char *finding_kind_name(enum finding_kind kind)
{
#define X(id, name) name,
    static const char *const names[] = {FINDING_KINDS(X)};
#undef X

    return names[kind];
}

const char *load_place_name(enum load_place place)
{
#define X(id, name) name,
    static const char *const names[] = {LOAD_PLACES(X)};
#undef X

    return names[place];
}
