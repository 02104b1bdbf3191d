#include "timeline/wine_threads.h"

static const struct wine_binding *binding_at(const struct wine_ids *ids, uint32_t index_plus_one)
{
    return index_plus_one ? &ids->bindings.items[index_plus_one - 1] : NULL;
}

const struct wine_binding *wine_ids_of(const struct timeline *timeline, thread_id thread)
{
    return binding_at(&timeline->wine_ids, map_get(&timeline->wine_ids.by_thread, thread, 0));
}

void wine_ids_bind(struct timeline *timeline, uint32_t wine_pid, uint32_t wine_tid,
                   thread_id thread, int64_t since_ns)
{
    struct wine_ids *ids = &timeline->wine_ids;
    uint32_t previous = map_get(&ids->by_tid, wine_tid, 0);

    vec_push(&ids->bindings, (struct wine_binding){since_ns, wine_pid, wine_tid, thread, previous});
    uint32_t added = (uint32_t)ids->bindings.count;
    map_put(&ids->by_tid, wine_tid, 0, added);
    map_put(&ids->by_thread, thread, 0, added);
    if (wine_pid)
        map_put(&ids->by_pid, wine_pid, 0, added);
}

void wine_ids_introduce(struct timeline *timeline, uint32_t wine_pid, uint32_t wine_tid,
                        thread_id thread, int64_t since_ns, const char *program)
{
    const struct wine_binding *known = wine_ids_of(timeline, thread);

    if (!known || known->wine_tid != wine_tid)
        wine_ids_bind(timeline, wine_pid, wine_tid, thread, since_ns);
    if (*program)
        timeline->processes.items[timeline->threads.items[thread].process].name =
            strtab_add(&timeline->strings, program);
}

static bool is_better(const struct wine_binding *one, const struct wine_binding *best,
                      int64_t time_ns)
{
    if (!best)
        return true;
    if (best->since_ns > time_ns)
        return one->since_ns < best->since_ns;
    return one->since_ns <= time_ns && one->since_ns > best->since_ns;
}

thread_id wine_ids_find(const struct timeline *timeline, uint32_t wine_pid, uint32_t wine_tid,
                        int64_t time_ns)
{
    const struct wine_ids *ids = &timeline->wine_ids;
    const struct wine_binding *best = NULL;

    for (const struct wine_binding *one = binding_at(ids, map_get(&ids->by_tid, wine_tid, 0)); one;
         one = binding_at(ids, one->previous)) {
        if ((!wine_pid || !one->wine_pid || one->wine_pid == wine_pid) &&
            is_better(one, best, time_ns))
            best = one;
    }
    return best ? best->thread : 0;
}

static int32_t stand_in(uint32_t wine_id)
{
    return (int32_t)(WINE_STAND_IN_BASE + wine_id % (INT32_MAX - WINE_STAND_IN_BASE));
}

thread_id wine_ids_thread(struct timeline *timeline, uint32_t wine_pid, uint32_t wine_tid,
                          int64_t time_ns, process_id otherwise)
{
    const struct wine_ids *ids = &timeline->wine_ids;
    thread_id thread = wine_ids_find(timeline, wine_pid, wine_tid, time_ns);

    if (thread)
        return thread;

    const struct wine_binding *sibling = binding_at(ids, map_get(&ids->by_pid, wine_pid, 0));
    process_id process = sibling ? timeline->threads.items[sibling->thread].process : otherwise;
    if (!process) {
        process = timeline_process(timeline, stand_in(wine_pid));
        timeline->processes.items[process].name =
            wine_pid ? strtab_printf(&timeline->strings, "Wine process %04x", wine_pid)
                     : strtab_add(&timeline->strings, "Wine");
    }
    thread = timeline_thread(timeline, timeline->processes.items[process].pid, stand_in(wine_tid));
    timeline->threads.items[thread].name =
        strtab_printf(&timeline->strings, "Wine thread %04x", wine_tid);
    wine_ids_bind(timeline, wine_pid, wine_tid, thread, time_ns);
    return thread;
}
