/* Decides which other programs a capture names: only those that took a real share of the CPUs or of
 * the GPU. The time of the rest goes to MACHINE_OTHERS. */
#pragma once

#include "record/machine/readings.h"
#include "record/proc/proc.h"
#include "util/strtab.h"

/* Set `counter`, and zero the rest. */
struct shares {
    enum noted_counter counter;
    struct strtab names;
    VEC(struct share) programs; /* in the order of `names` */
    reading_list added;
};

void shares_finish(struct shares *shares);

/* Takes a program's time in a span, in any order. An empty name is nobody in particular. */
void shares_add(struct shares *shares, const struct program_name *name, int64_t since_ns,
                int64_t until_ns, int64_t used_ns);
/* Hands in what was added since the last call, as one reading for each program and span. */
void shares_collect(struct shares *shares, reading_list *readings);

/* What to call a process. It has none of its arguments, even if it put them into its title. */
struct program_name program_name_of(const char *root, const struct proc_stat *process);
