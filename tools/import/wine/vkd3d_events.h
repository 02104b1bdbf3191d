/* The events of vkd3d-proton's queue profile. It is Chrome JSON, in an array that is never closed,
 * whose `pid` and `tid` are the titles of rows. */
#pragma once

#include <stdbool.h>
#include <stdint.h>

#include "util/file.h"

/* The texts last until the next event. */
struct vkd3d_event {
    const char *name, *pid, *tid; /* "" where the file has no string */
    int64_t begin_ns, end_ns;
};

struct vkd3d_events;

/* Borrows `file`. */
struct vkd3d_events *vkd3d_events_create(const struct input_file *file);
void vkd3d_events_destroy(struct vkd3d_events *events);

/* Passes over damaged events. Returns false at the end, or after `limit` bytes of text. */
bool vkd3d_events_next(struct vkd3d_events *events, uint64_t limit, struct vkd3d_event *event);

/* Prints what could not be read. */
void vkd3d_events_report(const struct vkd3d_events *events);
