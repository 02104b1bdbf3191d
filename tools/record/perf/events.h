/* The kernel's side of sampling: perf events on a process and all that it starts. */
#pragma once

#include <sys/types.h>

#include "formats/perf_waking.h"
#include "record/perf/rings.h"
#include "record/proc/proc.h"
#include "symbols/unwind/perf_registers.h"

/* About what a sample takes besides its stack. */
#define SAMPLE_OVERHEAD_BYTES 512
#define FAST_PERIOD_NS 200000

struct sampling {
    pid_t pid;
    bool attach; /* it is running already, rather than about to exec */
    uint32_t frequency_hz;
    uint32_t stack_size;
    bool stack_may_shrink, frequency_may_drop;
    bool takes_jit_files; /* rather than copying them */
    const struct gate_rules *rules;
};

typedef VEC(int) fd_list;

struct events {
    enum perf_cpu_family family;
    struct perf_event_attr attr; /* of one event that would give all the records but wake-ups */
    struct rings samples;
    struct rings switches; /* also mappings, names and forks, which samples must not push out */
    fd_list fds, fast_fds;
    tid_list threads; /* that have the events, of those that there were at the start */

    struct rings wakes; /* of the whole system; empty without privileges */
    struct perf_event_attr wake_attr;
    fd_list wake_fds;
    struct perf_waking_format waking;
};

/* If it fails, it prints why and how to mend that. */
bool events_init(struct events *events, const struct sampling *sampling);
void events_finish(struct events *events);

/* Events on a process that is about to exec start by themselves. */
void events_enable(const struct events *events, const struct sampling *sampling);

void events_disable(const struct events *events);

/* Switches a second timer on or off, whose samples have a period of FAST_PERIOD_NS and a small
 * stack. Does nothing unless there are `fast_fds`. */
void events_sample_fast(const struct events *events, bool on);

/* Also samples one running thread that the program did not start. Returns 0 or an errno. */
int events_add_thread(struct events *events, pid_t tid);
