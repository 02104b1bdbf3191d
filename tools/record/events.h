/* The kernel's side of sampling: perf events on a process and all that it starts, and the rings,
 * one for each CPU, that they write to. */
#pragma once

#include <sys/types.h>

#include "formats/perf_registers.h"
#include "formats/perf_waking.h"
#include "record/bytes.h"

struct sampling {
    pid_t pid;
    bool attach; /* it is running already, rather than about to exec */
    uint32_t frequency_hz;
    uint32_t stack_size;
    bool stack_may_shrink;
    bool takes_jit_files; /* rather than copying them */
    const struct gate_rules *rules;
};

struct ring {
    int fd, cpu;
    struct perf_event_mmap_page *control;
    size_t size; /* of the data, which starts one page in */
};

typedef VEC(struct ring) ring_list;

struct event_set {
    struct perf_event_attr attr;
    VEC(int) fds;
    ring_list rings;
};

struct events {
    enum perf_cpu_family family;
    struct event_set samples; /* also mappings, names, forks and switches */
    struct event_set wakes;   /* of the whole system; empty without privileges */
    struct perf_waking_format waking;
};

/* If it fails, it prints why and how to mend that. */
bool events_init(struct events *events, const struct sampling *sampling);
void events_finish(struct events *events);

/* Events on a process that is about to exec start by themselves. */
void events_enable(const struct events *events, const struct sampling *sampling);

void events_disable(const struct events *events);

/* Also samples one running thread that the program did not start. Returns 0 or an errno. */
int events_add_thread(struct events *events, pid_t tid);

/* Moves whole records from the rings to the end of `out`. One thread at a time may call. */
void event_set_drain(const struct event_set *set, byte_buffer *out);
