/* A bar on standard error, if that is a terminal, once work has gone on for a second. The work is a
 * series of steps. Call from one thread, but for those that have left. */
#pragma once

#include <stdint.h>

/* Begins the next step, such as "reading perf.data". With a `total` of 0 it has no known length. */
void progress_step(uint64_t total, const char *format, ...) __attribute__((format(printf, 2, 3)));
/* How much of the step's total is done. Cheap. */
void progress_set(uint64_t done);
/* Removes the bar. Call before printing results. */
void progress_end(void);

/* From now on the calling thread's steps are not shown, so it may work beside the one whose are. */
void progress_leave(void);

/* The step that is under way, or "". Any thread may call. */
struct progress_label {
    char text[256];
};
struct progress_label progress_label(void);

/* Makes room for a line. The caller, which may be any thread, holds the lock of stderr. */
void progress_erase(void);
