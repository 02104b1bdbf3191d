/* What a part of the recorder keeps for each thread: a VEC that can also be searched by tid. Its
 * items have a member `thread.tid`. A zeroed one is empty. Adding or removing moves items. */
#pragma once

#include "util/map.h"
#include "util/vec.h"

struct noted_thread {
    int32_t pid, tid;
};

#define THREAD_TABLE(type)                                                                         \
    struct {                                                                                       \
        __typeof__(type) *items;                                                                   \
        size_t count, capacity;                                                                    \
        struct map numbers;                                                                        \
    }

/* NULL if it is not there. */
#define thread_table_find(table, id)                                                               \
    __extension__({                                                                                \
        uint32_t table_number = map_get(&(table)->numbers, (uint32_t)(id), 0);                     \
        table_number ? &(table)->items[table_number - 1] : NULL;                                   \
    })

/* Both return the thread's item. The second adds it only if there is none. */
#define thread_table_add(table, id, ...)                                                           \
    (vec_push(table, __VA_ARGS__),                                                                 \
     map_put(&(table)->numbers, (uint32_t)(id), 0, (uint32_t)(table)->count), vec_last(table))
#define thread_table_get(table, id, ...)                                                           \
    (thread_table_find(table, id) ?: thread_table_add(table, id, __VA_ARGS__))

/* The last item takes its position. */
#define thread_table_remove(table, item)                                                           \
    do {                                                                                           \
        map_put(&(table)->numbers, (uint32_t)vec_last(table)->thread.tid, 0,                       \
                (uint32_t)((item) - (table)->items) + 1);                                          \
        map_put(&(table)->numbers, (uint32_t)(item)->thread.tid, 0, 0);                            \
        *(item) = (table)->items[--(table)->count];                                                \
    } while (0)

#define thread_table_finish(table) (vec_finish(table), map_finish(&(table)->numbers))
