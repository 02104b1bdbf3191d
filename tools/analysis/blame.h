/* Says where a slow frame's extra time went, by comparing its critical path with the ordinary
 * frames around it. */
#pragma once

#include "analysis/culprit.h"
#include "analysis/series.h"
#include "analysis/software_gpu.h"

/* Texts belong to the timeline, or are constants. Those that do not apply are NULL. */
struct hitch {
    const struct series *series;
    const struct frame_row *row;
    enum measure measure; /* in which it was found */
    double ms, usual_ms;

    enum cause cause;
    struct place place;
    const char *culprit; /* never NULL */
    double culprit_ms;
    stack_id stack;
    bool inferred;
    double shares[CAUSE_COUNT]; /* of the extra time; they add up to 1 */
    const char *note;           /* why no more can be said */

    thread_id waiter;  /* the next thread on the path */
    thread_id rival;   /* which had the CPU, for `preempted` */
    const char *call;  /* the Vulkan call or Wine wait that the time was in */
    const char *task;  /* ITT's */
    const char *jit;   /* what a runtime's compiler was making; empty if that is not known */
    bool jit_inferred; /* that name is a guess, since a perf map has no times */
    unsigned compiles; /* how many pipelines and shaders were made */
    const struct heap_reading *heap; /* that was near its budget, or over it */
};

/* Borrows the walker. */
struct blamer {
    struct walker *walker;
    struct call_counts calls;
    struct software_gpu software_gpu;
};

void blamer_init(struct blamer *blamer, struct walker *walker);
void blamer_finish(struct blamer *blamer);

struct hitch blame_frame(struct blamer *blamer, const struct series *series,
                         const struct frame_row *row, enum measure measure);
