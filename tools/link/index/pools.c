#include "link/index/pools.h"

#include <ctype.h>

#include "util/alloc.h"

#define MOST_STACKS_TRIED 64

static stack_id find_entry(const struct timeline *timeline, struct functions *functions,
                           thread_id thread)
{
    struct sample_range samples = profile_samples(&timeline->profile, thread, 0, INT64_MAX);
    struct thread_state_range states = schedule_states(&timeline->schedule, thread, 0, INT64_MAX);
    stack_id entry = 0;

    /* The latest first, since a thread may have begun as another program. */
    for (size_t i = 1; !entry && i <= MOST_STACKS_TRIED && samples.count; i++)
        entry = functions_entry(
            functions,
            samples.items[(samples.count - 1) * (MOST_STACKS_TRIED - i) / MOST_STACKS_TRIED].stack);

    const sample_list *unread = &timeline->profile.unread_samples;
    size_t end;
    vec_partition(end, unread, sample, sample->thread <= thread);
    while (!entry && end-- && unread->items[end].thread == thread)
        entry = functions_entry(functions, unread->items[end].stack);
    for (size_t i = 0; !entry && i < MIN(states.count, MOST_STACKS_TRIED); i++)
        entry = functions_entry(functions, states.items[i].stack);
    return entry;
}

static string_id stem_of(struct strtab *stems, const char *name)
{
    char *stem = xstrdup(name), *end = stem;

    for (; *name; name++) {
        if (!isdigit((unsigned char)*name))
            *end++ = *name;
    }

    string_id id = strtab_add_sized(stems, stem, (size_t)(end - stem));
    free(stem);
    return id;
}

bool pool_names_match(const char *a, const char *b)
{
    struct strtab stems = {0};
    bool is_match = stem_of(&stems, a) == stem_of(&stems, b);

    strtab_finish(&stems);
    return is_match;
}

static void join(struct pools *pools, thread_id thread, thread_id first)
{
    pools->threads[thread].first = first;
    pools->threads[first].size++;
    if (thread == first)
        return;
    pools->threads[thread].next = pools->threads[first].next;
    pools->threads[first].next = thread;
}

void pools_init(struct pools *pools, const struct timeline *timeline, struct functions *functions)
{
    struct strtab stems = {0};
    struct map firsts = {0}; /* by process and stem, and then by the entry's name or 0 for any */
    uint64_t *keys = xcalloc(timeline->threads.count, sizeof(*keys));

    pools->threads = xcalloc(timeline->threads.count, sizeof(*pools->threads));
    for (thread_id id = 1; id < timeline->threads.count; id++) {
        const struct thread *thread = &timeline->threads.items[id];
        stack_id entry = find_entry(timeline, functions, id);
        string_id name = profile_frame(&timeline->profile, entry)->name;

        keys[id] = (uint64_t)thread->process << 32 |
                   stem_of(&stems, strtab_get(&timeline->strings, thread->name));
        pools->threads[id].entry = name;
        pools->threads[id].entry_traits = functions_traits(functions, entry);
        pools->threads[id].owner = functions_owner(functions, entry);
        if (thread->tid == timeline->processes.items[thread->process].pid) {
            join(pools, id, id);
        } else if (entry) {
            if (!map_get(&firsts, keys[id], name))
                map_put(&firsts, keys[id], name, id);
            join(pools, id, map_get(&firsts, keys[id], name));
            map_put(&firsts, keys[id], 0, pool_of(pools, id));
        }
    }
    /* A thread that never showed a stack can only go by its name. */
    for (thread_id id = 1; id < timeline->threads.count; id++) {
        if (pool_of(pools, id))
            continue;
        if (!map_get(&firsts, keys[id], 0))
            map_put(&firsts, keys[id], 0, id);
        join(pools, id, map_get(&firsts, keys[id], 0));
    }
    for (thread_id id = 1; id < timeline->threads.count; id++)
        pools->threads[id].size = pools->threads[pool_of(pools, id)].size;
    free(keys);
    map_finish(&firsts);
    strtab_finish(&stems);
}

void pools_finish(struct pools *pools)
{
    free(pools->threads);
}
