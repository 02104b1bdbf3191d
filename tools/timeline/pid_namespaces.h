/* The ids that threads in a container know themselves by, against the ones that the timeline uses,
 * which are the recorder's. Part of the timeline. A zeroed one is empty. */
#pragma once

#include <stdint.h>

#include "util/map.h"
#include "util/vec.h"

struct inner_thread {
    int64_t since_ns;
    uint64_t namespace; /* the inode of /proc/PID/ns/pid, which is reused; 0 if it is not known */
    int32_t pid, tid, inner_tid;
};

struct pid_namespaces {
    VEC(struct inner_thread) leaders; /* the first thread of each process */
    struct map tids;                  /* by inner tid and pid */
};

void pid_namespaces_add(struct pid_namespaces *namespaces, struct inner_thread thread);
void pid_namespaces_finish(struct pid_namespaces *namespaces);

/* Both return the id that they are given if they know no other. */
int32_t pid_namespaces_pid(const struct pid_namespaces *namespaces, uint64_t namespace,
                           int32_t inner_pid, int64_t time_ns);
int32_t pid_namespaces_tid(const struct pid_namespaces *namespaces, int32_t pid, int32_t inner_tid);
