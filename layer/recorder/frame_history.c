#include "recorder/frame_history.h"

#include <stdlib.h>

static int compare_times(const void *a, const void *b)
{
    int64_t first_ns = *(const int64_t *)a, second_ns = *(const int64_t *)b;

    return (first_ns > second_ns) - (first_ns < second_ns);
}

struct quartiles quartiles_of(int64_t *times_ns, size_t count)
{
    qsort(times_ns, count, sizeof(*times_ns), compare_times);
    return (struct quartiles){times_ns[count / 4], times_ns[count / 2], times_ns[count * 3 / 4]};
}

void frame_history_add(struct frame_history *history, int64_t length_ns)
{
    history->lengths_ns[history->count++ % FRAME_HISTORY_SIZE] = length_ns;
}

struct quartiles frame_history_quartiles(const struct frame_history *history, uint64_t count)
{
    int64_t latest_ns[FRAME_HISTORY_SIZE];
    size_t found = 0;

    for (; found < count && found < history->count && found < FRAME_HISTORY_SIZE; found++)
        latest_ns[found] = history->lengths_ns[(history->count - 1 - found) % FRAME_HISTORY_SIZE];
    return found ? quartiles_of(latest_ns, found) : (struct quartiles){0};
}
