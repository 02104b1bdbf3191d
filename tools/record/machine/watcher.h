/* Watches the machine around the game, on two threads of its own. One reads what the kernel has at
 * hand, often. The other asks hardware and drivers, which may keep it waiting. */
#pragma once

#include "record/machine/log.h"

struct watching {
    const char *root; /* see setup.h */
    pid_t game;
    struct machine_log *log;
    /* Only where there is no sampler. The watcher then writes the log to these, which nobody else
     * may use until it is gone, and reads the times of the game's threads too. */
    struct notes_writer *notes;
};

/* Borrows all that `watching` points to. Returns NULL if no thread can be started, and says so. */
struct watcher *watcher_create(const struct watching *watching);
/* Accepts NULL. Returns the value of MACHINE_FACT_UNWATCHED to free, or NULL if nothing lacked. */
char *watcher_destroy(struct watcher *watcher);
