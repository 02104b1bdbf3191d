/* All that the analysis finds in a timeline, for the writers to show. */
#pragma once

#include "analysis/freeze.h"
#include "analysis/gpu_use.h"
#include "analysis/groups.h"
#include "analysis/verdict.h"

struct process_report {
    process_id process;
    series_list series; /* the first is the main one; none if it has no frames */
    hitch_list hitches;
    group_list groups;
    struct freeze freeze;
    struct verdict verdict;
    struct gpu_use gpu;
    struct costs path_costs; /* of all the main series' frames, or else of the whole run */
    struct ranking path, pipelines, labels, waits;
};

struct lack {
    const char *id, *what, *remedy;
};

/* Not to be moved. */
struct report {
    struct walker walker;
    /* Those with graphics, the one with the most frames first. Without any, the busiest. */
    VEC(struct process_report) processes;
    VEC(struct lack) lacks;
};

struct found_frame {
    const struct process_report *process;
    const struct series *series;
    const struct frame_row *row;
    const struct hitch *hitch; /* or NULL */
};

/* Borrows the timeline, and adds strings and made-up stacks to it. */
void report_init(struct report *report, struct timeline *timeline, struct scope scope);
void report_finish(struct report *report);

/* Whether it has frames, GPU work or a freeze. */
bool process_report_has_graphics(const struct process_report *process);

struct found_frame report_frame(const struct process_report *process, const struct series *series,
                                const struct frame_row *row);
/* Each window counts its own frames. This gives the main window's, unless the number is that of a
 * hitch in another, in the first process that has it. Its `row` is NULL if none has. */
struct found_frame report_find_frame(const struct report *report, uint64_t number);

static inline const char *report_text(const struct report *report, string_id text)
{
    return lookup_text(&report->walker.lookup, text);
}

static inline const struct process *report_process(const struct report *report,
                                                   const struct process_report *process)
{
    return &report->walker.lookup.timeline->processes.items[process->process];
}
