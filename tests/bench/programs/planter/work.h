/* The functions that a report is to blame. They have names that a game's might have, so that
 * nothing but a recording tells them from the program's own. Any thread may call them. */
#pragma once

#include <stdint.h>

struct work {
    void (*function)(int64_t duration_us);
    int64_t duration_us;
};

/* With a NULL function if there is none of that name. */
struct work work_find(const char *name, int64_t duration_us);

static inline void work_do(struct work work)
{
    work.function(work.duration_us);
}
