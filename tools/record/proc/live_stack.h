/* Reads the stack of a thread that is not running, from outside. Nothing here can tell whether the
 * thread ran meanwhile. */
#pragma once

#include "record/proc/system_call.h"
#include "symbols/modules/perf_chain.h"
#include "symbols/unwind/unwind.h"

struct live_stack {
    const struct unwinder *unwinder;
    struct perf_tasks *tasks;
    struct unwound unwound;
    pid_t tid; /* of the reading at hand */
    uint8_t *copy;
    size_t wanted, copied;
    pid_t stranger; /* a process that the program did not start, which Yama is bound to hide */
    bool warned;
};

/* A zeroed one is empty. Free it with vec_finish(&addresses). */
struct sleep_reading {
    code_address_list addresses; /* innermost first */
    bool is_cut;
    struct sleep_reason reason;
};

/* Borrows both. */
void live_stack_init(struct live_stack *stack, const struct unwinder *unwinder,
                     struct perf_tasks *tasks);
void live_stack_finish(struct live_stack *stack);

/* Returns false if the thread is running or gone. Says so, once, if reading is forbidden.
 * `call_fd` is the thread's own, starts as -1, and is for the caller to close. */
bool live_stack_read(struct live_stack *stack, pid_t pid, pid_t tid, int *call_fd, int64_t time_ns,
                     struct sleep_reading *reading);
