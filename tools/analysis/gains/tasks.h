/* A stretch of frames as a graph of tasks, each of which knows its culprits' share. */
#pragma once

#include "analysis/gains/needs.h"
#include "analysis/gains/removals.h"

enum task_kind {
    TASK_WORK,    /* shares the CPUs with all other work */
    TASK_DELAY,   /* takes its time whatever else goes on, as a batch or a read does */
    TASK_DISPLAY, /* the same, up to the presentation engine */
    TASK_WAIT,    /* takes none of its own */
};

struct task {
    int64_t begin_ns, end_ns; /* as recorded */
    struct executor executor;
    float shares[MAX_REMOVALS];     /* of what it did */
    float crowded_ms[MAX_REMOVALS]; /* for which it waited for a CPU that the culprit had */
    uint8_t kind;                   /* enum task_kind */
};

/* Task `to` begins no earlier than `from` ends. Each also follows the one before it in its lane. */
struct task_link {
    uint32_t from, to;
    bool is_assumed;
};

struct task_graph {
    VEC(struct task) tasks;      /* by executor and then time */
    VEC(struct task_link) links; /* by `from` */
    VEC(uint32_t) frame_ends;    /* by row: the task that ends it */
};

/* Fails, and leaves a graph to finish, if a frame ends on a thread of which nothing is known. */
bool task_graph_init(struct task_graph *graph, struct stretch *stretch, struct removals *removals);
void task_graph_finish(struct task_graph *graph);
