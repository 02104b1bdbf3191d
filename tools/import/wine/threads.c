#include "import/wine/threads.h"

#include "timeline/wine_threads.h"
#include "util/alloc.h"

/* What Linux keeps of a name. */
#define COMM_LENGTH 15
#define SEVERAL (UINT32_MAX - 1)

static void put_unique(struct map *map, uint64_t key, uint32_t value)
{
    if (key)
        map_put(map, key, 0, map_get(map, key, 0) ? SEVERAL : value);
}

static uint32_t get_unique(const struct map *map, uint64_t key)
{
    uint32_t value = map_get(map, key, 0);

    return value == SEVERAL ? 0 : value;
}

static string_id short_name(struct timeline *timeline, string_id name)
{
    return strtab_add_sized(&timeline->strings, strtab_get(&timeline->strings, name), COMM_LENGTH);
}

static bool is_bound(const struct timeline *timeline, const struct wine_thread *thread)
{
    return wine_ids_find(timeline, thread->pid, thread->tid, 0);
}

static void bind_by_unix_id(struct timeline *timeline, const struct wine_thread *threads,
                            size_t count)
{
    struct map by_tid = {0}, unix_pids = {0};

    for (thread_id id = 1; id < timeline->threads.count; id++)
        put_unique(&by_tid, (uint32_t)timeline->threads.items[id].tid, id);
    for (const struct wine_thread *thread = threads; thread < threads + count; thread++) {
        if (thread->unix_pid && thread->pid)
            map_put(&unix_pids, thread->pid, 0, (uint32_t)thread->unix_pid);
        if (!thread->unix_tid || is_bound(timeline, thread))
            continue;

        thread_id found = get_unique(&by_tid, (uint32_t)thread->unix_tid);
        int32_t pid = thread->unix_pid;
        pid = pid ? pid : (int32_t)map_get(&unix_pids, thread->pid, 0);
        if (!found && pid)
            found = timeline_thread(timeline, pid, thread->unix_tid);
        if (found)
            wine_ids_bind(timeline, thread->pid, thread->tid, found, 0);
    }
    map_finish(&by_tid);
    map_finish(&unix_pids);
}

/* A thread starts with the name of the one that made it, so in one process the oldest is meant. */
static void put_name(const struct timeline *timeline, struct map *known, string_id name,
                     thread_id id)
{
    const struct thread *threads = timeline->threads.items;
    thread_id other = get_unique(known, name);

    if (!other || threads[other].process != threads[id].process)
        put_unique(known, name, id);
    else if (threads[id].tid < threads[other].tid)
        map_put(known, name, 0, id);
}

static void bind_by_name(struct timeline *timeline, const struct wine_thread *threads, size_t count)
{
    struct map known = {0}, wanted = {0};

    for (thread_id id = 1; id < timeline->threads.count; id++)
        put_name(timeline, &known, short_name(timeline, timeline->threads.items[id].name), id);
    for (size_t i = 0; i < count; i++)
        put_unique(&wanted, short_name(timeline, threads[i].name), 1);
    for (const struct wine_thread *thread = threads; thread < threads + count; thread++) {
        string_id name = short_name(timeline, thread->name);
        thread_id found = get_unique(&wanted, name) ? get_unique(&known, name) : 0;
        if (found && !wine_ids_of(timeline, found) && !is_bound(timeline, thread))
            wine_ids_bind(timeline, thread->pid, thread->tid, found, 0);
    }
    map_finish(&known);
    map_finish(&wanted);
}

void wine_threads_bind(struct timeline *timeline, const struct wine_thread *threads, size_t count)
{
    if (!count)
        return;
    bind_by_unix_id(timeline, threads, count);
    bind_by_name(timeline, threads, count);
}

thread_id wine_thread_resolve(struct timeline *timeline, const struct wine_thread *thread,
                              int64_t time_ns, process_id otherwise)
{
    thread_id id = wine_ids_thread(timeline, thread->pid, thread->tid, time_ns, otherwise);
    struct thread *resolved = &timeline->threads.items[id];
    struct process *process = &timeline->processes.items[resolved->process];

    if (thread->name)
        resolved->name = thread->name;
    if (thread->process_name)
        process->name = thread->process_name;
    return id;
}
