/* All that the analysis finds in a timeline, as plain data for the writers to show. */
#pragma once

#include "report/findings.h"
#include "report/gains.h"
#include "report/headlines.h"
#include "report/startup.h"
#include "report/tasks.h"

struct process_report {
    process_id process;
    series_list series;    /* the first is the main one; none if it has no frames */
    finding_list findings; /* what a player notices most comes first */
    load_list loads;
    hitch_list hitches;
    group_list groups;
    slowdown_list slowdowns;          /* of the main series */
    VEC(struct owner_time) owners;    /* the costliest first */
    VEC(struct next_step) next_steps; /* likewise */
    gain_list gains;                  /* empty until gains_find() */
    struct freeze freeze;
    struct verdict verdict;
    struct hitch limit; /* what an ordinary frame spends most on; zeroed if it is paced */
    struct gpu_use gpu;
    struct costs path_costs;   /* of all the main series' frames, or else of the whole run */
    struct ranking usual_path; /* the mean of the main series' ordinary frames */
    struct ranking path, pipelines, labels, waits;
    task_list tasks;
};

/* It borrows the timeline. Its texts and stacks are the timeline's, under the same ids, and then
 * those that the analysis made up, such as a batch with its labels. */
struct report {
    const struct timeline *timeline;
    struct strtab strings;
    struct profile stacks;       /* has no samples */
    VEC(string_id) thread_names; /* by thread; none is empty */

    /* Those with graphics, the one with the most frames first. Without any, the busiest and
     * those with ITT tasks. */
    VEC(struct process_report) processes;
    setup_list setup;
    VEC(struct caveat) caveats;
};

struct found_frame {
    const struct process_report *process;
    const struct series *series;
    const struct frame_row *row;
    const struct hitch *hitch; /* or NULL */
};

/* Makes one with no findings. Finish also takes a zeroed one. */
void report_init(struct report *report, const struct timeline *timeline);
void report_finish(struct report *report);
void process_report_finish(struct process_report *process);

/* Whether it has frames, GPU work or a freeze. */
bool process_report_has_graphics(const struct process_report *process);

struct found_frame report_frame(const struct process_report *process, const struct series *series,
                                const struct frame_row *row);
/* Each window counts its own frames. This gives the main window's, unless the number is that of a
 * hitch in another, in the first process that has it. Its `row` is NULL if none has. */
struct found_frame report_find_frame(const struct report *report, uint64_t number);

/* The hitch's stack up to its culprit, or 0 if that is no function or label. */
stack_id report_culprit_stack(const struct report *report, const struct hitch *hitch);

/* What mending it would gain, or NULL. */
const struct gain *report_function_gain(const struct process_report *process, const char *name);
const struct gain *report_finding_gain(const struct process_report *process,
                                       const struct finding *finding);

/* Empty for none. */
const char *report_executor_name(const struct report *report, struct executor executor);

static inline const char *report_text(const struct report *report, string_id text)
{
    return strtab_get(&report->strings, text);
}

static inline const char *report_function(const struct report *report, stack_id stack)
{
    return report_text(report, profile_frame(&report->stacks, stack)->name);
}

/* The name of the file that the innermost function is in. Empty for a made-up frame. */
const char *report_module(const struct report *report, stack_id stack);

static inline const struct process *report_process(const struct report *report,
                                                   const struct process_report *process)
{
    return &report->timeline->processes.items[process->process];
}
