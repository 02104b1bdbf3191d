/* Windows' events, semaphores and mutexes, as far as a log shows them: which signal ended a wait.
 * A zeroed set is empty.
 *
 * Wine logs a signal before it takes effect, and the end of a wait after, so the order of lines can
 * be trusted where their times cannot. Slices are added in that order, and their ids stand for it.
 */
#pragma once

#include "import/wine/event.h"
#include "timeline/ids.h"

struct wine_objects {
    VEC(struct wine_object) objects;
    struct map by_handle, by_identity;
};

/* A thread's alert has the thread's id, and this in place of a process. */
#define WINE_ALERTS UINT32_MAX

struct wine_handle {
    uint32_t pid, handle;
};

void wine_objects_finish(struct wine_objects *objects);

void wine_objects_signal(struct wine_objects *objects, struct wine_handle handle,
                         enum wine_signal kind, uint32_t count, slice_id slice);
void wine_objects_close(struct wine_objects *objects, struct wine_handle handle);
void wine_objects_identify(struct wine_objects *objects, struct wine_handle handle,
                           uint32_t identity);

/* Takes the signal that ended a wait, during which slices from `since` on were added. Returns 0 if
 * the log does not show it. */
slice_id wine_objects_take(struct wine_objects *objects, struct wine_handle handle, slice_id since);
