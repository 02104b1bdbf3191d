/* A process that was running before the recording. Its layer writes to a folder of its own, so
 * that file is copied into the capture at the end. */
#pragma once

#include <signal.h>
#include <stdint.h>
#include <sys/types.h>

#include "record/capture/folder.h"

struct attached {
    pid_t pid;
    char name[16];
    char *sideband_name; /* NULL until the layer has opened its file */
    int sideband;
};

/* `id` may be that of any of its threads. Prints why it failed. */
bool attached_init(struct attached *process, pid_t id);
void attached_finish(struct attached *process);

/* Returns when the process ends, one of the blocked `signals` comes, or at `until_ns`. */
void attached_wait(struct attached *process, const sigset_t *signals, int64_t until_ns);
void attached_copy_sideband(const struct attached *process, const struct folder *folder);

/* Whether the layer or the ITT collector is recording in it. */
bool process_has_sideband(pid_t pid);
