#include "events.h"

#include <stdbool.h>

static bool is_before(const struct event *a, const struct event *b)
{
    return a->time_ns != b->time_ns ? a->time_ns < b->time_ns : a->order < b->order;
}

void events_add(struct events *events, struct event event)
{
    size_t at = events->heap.count;

    event.order = events->added++;
    vec_push(&events->heap, event);
    for (; at && is_before(&event, &events->heap.items[(at - 1) / 2]); at = (at - 1) / 2)
        events->heap.items[at] = events->heap.items[(at - 1) / 2];
    events->heap.items[at] = event;
}

struct event events_take(struct events *events)
{
    struct event *heap = events->heap.items;
    size_t count = --events->heap.count, at = 0;
    struct event first = heap[0], last = heap[count];

    for (size_t child; (child = 2 * at + 1) < count; at = child) {
        child += child + 1 < count && is_before(&heap[child + 1], &heap[child]);
        if (!is_before(&heap[child], &last))
            break;
        heap[at] = heap[child];
    }
    heap[at] = last;
    return first;
}
