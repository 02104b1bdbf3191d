/* Reads Wine's logs and queue profiles in the test's own process. The scratch scope owns all. */
#pragma once

#include "support/unit.h"
#include "timeline/timeline.h"

#define SAMPLE(name) (SOURCE_DIR "/tests/fuzz/seeds/" name)
/* When the samples begin, on Wine's clock. */
#define SAMPLE_START_NS 100000000000ll
#define GAME_PID 500

struct reading {
    struct timeline timeline;
    const char *messages;
    bool ok;
};

struct reading *reading_create(void);
/* Adds the file to what `reading` holds, or to a new one if that is NULL. */
struct reading *reading_add(struct reading *reading, const void *bytes, size_t size);
struct reading *reading_add_text(struct reading *reading, const char *text);
/* What a shell command prints when it is given the file as its standard input. */
struct reading *reading_add_filtered(struct reading *reading, const char *path, const char *filter);

/* A capture of a second, whose clocks are this far ahead of CLOCK_MONOTONIC. */
void reading_add_clocks(struct reading *reading, int64_t raw_ahead_ns, int64_t boottime_ahead_ns);
thread_id reading_add_thread(struct reading *reading, int32_t tid, const char *name);
slice_id reading_add_call(struct reading *reading, thread_id thread, int64_t begin_us,
                          int64_t end_us);

/* A line for each slice that the file gave, with times in microseconds from SAMPLE_START_NS:
 * "THREAD[/TRACK]: NAME BEGIN-END [RESULT] [inferred] [unfinished] [<- BEGIN OF A SIGNAL]..." */
const char *reading_slices(const struct reading *reading);
/* An argument of the first slice of that name, as text. */
const char *reading_arg(const struct reading *reading, const char *name, const char *key);
