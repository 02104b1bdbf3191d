/* Plays a graph of tasks again, with a culprit's share of each taken away.
 *
 * Work that is ready shares the CPUs evenly. How much CPU time a task needs is what that rule would
 * have given it in the recording, so with nothing taken away the replay is the recording. */
#pragma once

#include "analysis/gains/tasks.h"

struct played_task {
    double begin_ns, end_ns; /* from the first task's beginning; `end_ns` is NAN if it never ran */
    uint32_t held_by;        /* the task that it followed, plus one */
    uint32_t needs;          /* how many it still waits for */
    bool is_assumed;         /* that it had to follow that one */
};

/* It borrows the graph. */
struct replay {
    const struct task_graph *graph;
    unsigned cpus;
    double *lengths_ns;        /* by task */
    uint32_t *first_links;     /* by task, and one more */
    struct played_task *tasks; /* of the last run */
};

/* With `skips_display`, waits for the presentation engine take no time. */
void replay_init(struct replay *replay, const struct task_graph *graph, unsigned cpus,
                 bool skips_display);
void replay_finish(struct replay *replay);

/* Takes the index of a removal. Fails if tasks wait in a circle. */
bool replay_run(struct replay *replay, unsigned removal);

/* The length of any frame but the first. */
double replay_frame_ms(const struct replay *replay, size_t row);
