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
    long kept_fd_limit;
    bool warned;
};

struct sleep_reading {
    code_address_list addresses; /* innermost first */
    bool is_cut;
    struct sleep_reason reason;
};

/* A thread that is read time and again. */
struct live_thread {
    pid_t pid, tid;
    int call_fd, stat_fd;
    uint64_t sp, pc; /* of `reading` */
    struct sleep_reading reading;
};

struct live_thread *live_thread_create(pid_t pid, pid_t tid);
void live_thread_destroy(struct live_thread *thread);

/* Borrows both. */
void live_stack_init(struct live_stack *stack, const struct unwinder *unwinder,
                     struct perf_tasks *tasks);
void live_stack_finish(struct live_stack *stack);

/* Fills the thread's `reading`. Returns false if it is running or gone. Says so, once, if reading
 * is forbidden. With `may_repeat`, a thread that waits for the same object at the same depth and
 * instruction as last time keeps its addresses, which costs a third as much. */
bool live_stack_read(struct live_stack *stack, struct live_thread *thread, int64_t time_ns,
                     bool may_repeat);
