/* Who had the CPUs. The machine's busy time is cheap to read. What the processes that ran lately do
 * not explain of it sets off a search through all of them, and what that does not find either, such
 * as interrupts and the processes that /proc hides, goes to MACHINE_OTHERS. */
#pragma once

#include "record/machine/budget.h"
#include "record/machine/processes.h"

struct cpu_time {
    struct processes processes;
    int stat;
    size_t cpu_count;
    struct kernel_total steal;
    int64_t idle_ns, read_ns;

    int64_t unexplained_ns;
    int64_t floor_ns;                  /* its lowest since the last search */
    int64_t rising_since_ns;           /* it has grown at each reading since then */
    int64_t searched_ns, completed_ns; /* most searches end early */
    struct budget searches;
};

/* Borrows `root`. Call finish even if it returns false, for a machine that does not tell its busy
 * time. Processes are then searched as often as can be afforded. */
bool cpu_time_init(struct cpu_time *time, const char *root, pid_t game, int64_t now_ns);
void cpu_time_finish(struct cpu_time *time);

void cpu_time_read(struct cpu_time *time, int64_t now_ns, reading_list *readings);
