/* The limits that the game's cgroup runs into: its quota of CPU time, or that of a cgroup above it,
 * and its memory. */
#pragma once

#include <sys/types.h>

#include "record/machine/readings.h"

struct cgroup {
    const char *root;
    char *membership; /* as /proc last gave it */
    VEC(struct cgroup_level) levels;
    int memory_pressure;
    struct kernel_total memory_total;
};

/* Borrows `root`. */
void cgroup_init(struct cgroup *cgroup, const char *root);
void cgroup_finish(struct cgroup *cgroup);

/* A launcher may move the game, and a quota may be set at any time, so call it now and then.
 * Returns whether there is anything to read. */
bool cgroup_follow(struct cgroup *cgroup, pid_t game);
void cgroup_read(struct cgroup *cgroup, int64_t now_ns, reading_list *readings);
