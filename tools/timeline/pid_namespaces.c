#include "timeline/pid_namespaces.h"

void pid_namespaces_add(struct pid_namespaces *namespaces, struct inner_thread thread)
{
    if (thread.tid == thread.pid)
        vec_push(&namespaces->leaders, thread);
    map_put(&namespaces->tids, (uint32_t)thread.inner_tid, (uint32_t)thread.pid,
            (uint32_t)thread.tid);
}

void pid_namespaces_finish(struct pid_namespaces *namespaces)
{
    vec_finish(&namespaces->leaders);
    map_finish(&namespaces->tids);
}

/* The last to begin before that time, or else the first, which the recorder attached to later. */
int32_t pid_namespaces_pid(const struct pid_namespaces *namespaces, uint64_t namespace,
                           int32_t inner_pid, int64_t time_ns)
{
    int32_t pid = 0;

    vec_foreach (leader, &namespaces->leaders) {
        if (leader->inner_tid == inner_pid && (!pid || leader->since_ns <= time_ns) &&
            (leader->namespace == namespace || !leader->namespace || !namespace))
            pid = leader->pid;
    }
    return pid ? pid : inner_pid;
}

int32_t pid_namespaces_tid(const struct pid_namespaces *namespaces, int32_t pid, int32_t inner_tid)
{
    uint32_t tid = map_get(&namespaces->tids, (uint32_t)inner_tid, (uint32_t)pid);

    return tid ? (int32_t)tid : inner_tid;
}
