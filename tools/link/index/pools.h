/* Sorts threads by what they are for. Those of a process that begin in one function, and whose
 * names differ only in digits, are a pool: a frame waits for the pool, whichever of them finishes
 * last. */
#pragma once

#include "link/index/functions.h"

struct pool_member {
    thread_id first; /* stands for the pool; the thread itself if it is alone */
    thread_id next;  /* 0 after the last */
    uint32_t size;   /* of the pool */
    string_id entry; /* the function that it begins in */
    unsigned entry_traits;
    enum owner owner; /* of that function */
};

struct pools {
    struct pool_member *threads;
};

void pools_init(struct pools *pools, const struct timeline *timeline, struct functions *functions);
void pools_finish(struct pools *pools);

/* Whether two names differ only in digits. */
bool pool_names_match(const char *a, const char *b);

static inline thread_id pool_of(const struct pools *pools, thread_id thread)
{
    return pools->threads[thread].first;
}
