/* Says what the threads, queues and stacks of another analysis are called in this one, so that its
 * frames can stand for the usual ones. The two may be of different runs, and of different builds.
 */
#pragma once

#include "analysis/critical_path/costs.h"

/* Borrows both analyses and both series. It adds the stacks that only the other has to the report
 * of its own. */
struct counterparts {
    struct analysis *own, *other;
    const struct series *own_series, *other_series;

    VEC(stack_id) stacks;        /* by the other's id, as far as they were asked for */
    struct strtab files;         /* the names of the own binaries, without their folders */
    struct map binaries;         /* by file, by path and by the name of a function in them */
    struct map own_of, other_of; /* the executors that were paired so far */
};

void counterparts_init(struct counterparts *counterparts, struct analysis *own,
                       const struct series *own_series, struct analysis *other,
                       const struct series *other_series);
void counterparts_finish(struct counterparts *counterparts);

/* NULL stands for an analysis that is compared with itself, and these then change nothing. */

stack_id counterparts_own_stack(struct counterparts *counterparts, stack_id other);
/* Both give a queue, or the thread that stands for a pool; a zeroed one if there is none. */
struct executor counterparts_own_executor(struct counterparts *counterparts, struct executor other);
struct executor counterparts_other_executor(struct counterparts *counterparts, struct executor own);
/* NULL if the other has no such counter, or for NULL. */
const struct counter *counterparts_other_counter(struct counterparts *counterparts,
                                                 const struct counter *own);

/* Whether the stack ends at an address in a binary of which the other has another build. The same
 * code may then lie elsewhere, and only seem to be new. */
bool counterparts_may_have_moved(const struct counterparts *counterparts, stack_id own);
