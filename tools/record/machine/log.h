/* Takes the machine's readings to the notes. They pass a gate of their own, so they are kept for
 * the same spans of time as the rest of the capture, whether or not there is a sampler. What a
 * total grew by in a span that is left out is left out with it. */
#pragma once

#include <pthread.h>

#include "common/gate.h"
#include "record/machine/readings.h"
#include "record/notes/notes_writer.h"

struct machine_log {
    pthread_mutex_t lock;
    reading_list incoming;

    /* The rest is the writer's. */
    struct gate gate;
    reading_list held;
    struct noted_reading levels[NOTED_COUNTER_COUNT]; /* as last written */
};

void machine_log_init(struct machine_log *log, const struct gate_rules *rules, const char *folder);
/* Writes what is wanted by now, and drops the rest. */
void machine_log_finish(struct machine_log *log, struct notes_writer *notes);

/* Any thread may call. It empties `readings`, and waits for no I/O. */
void machine_log_add(struct machine_log *log, reading_list *readings);
/* For the thread that has the notes. Call often. */
void machine_log_write(struct machine_log *log, struct notes_writer *notes);
