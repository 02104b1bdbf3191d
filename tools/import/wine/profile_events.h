/* The events of vkd3d-proton's queue profile. It is Chrome JSON, in an array that is never closed,
 * whose `pid` and `tid` are the titles of rows. */
#pragma once

#include <stdbool.h>
#include <stdint.h>

#include "util/file.h"

/* The texts last until the next event. */
struct profile_event {
    const char *name, *pid, *tid; /* "" where the file has no string */
    int64_t begin_ns, end_ns;
};

struct profile_events;

/* Borrows `file`. */
struct profile_events *profile_events_create(const struct input_file *file);
void profile_events_destroy(struct profile_events *events);

/* Passes over damaged events. Returns false at the end, or after `limit` bytes of text. */
bool profile_events_next(struct profile_events *events, uint64_t limit,
                         struct profile_event *event);

/* Prints what could not be read. */
void profile_events_report(const struct profile_events *events);
