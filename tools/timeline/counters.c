#include "timeline/counters.h"

#include "util/alloc.h"

void counter_add(struct counter *counter, int64_t time_ns, double value)
{
    vec_push(&counter->values, (struct counter_reading){MAX(time_ns, 0), value});
}

static uint64_t time_of(const void *value)
{
    return (uint64_t)((const struct counter_reading *)value)->time_ns;
}

void counter_sort(struct counter *counter)
{
    vec_sort_by(&counter->values, time_of);
}

double counter_at(const struct counter *counter, int64_t time_ns)
{
    size_t later;

    if (!counter || !counter->values.count)
        return 0;
    vec_partition(later, &counter->values, value, value->time_ns <= time_ns);

    const struct counter_reading *from = &counter->values.items[later ? later - 1 : 0];
    if (counter->kind == COUNTER_LEVEL || !later || later == counter->values.count)
        return from->value;

    const struct counter_reading *to = from + 1;
    double share = (double)(time_ns - from->time_ns) / (double)(to->time_ns - from->time_ns);
    return from->value + share * (to->value - from->value);
}

double counter_growth(const struct counter *counter, int64_t begin_ns, int64_t end_ns)
{
    return counter_at(counter, end_ns) - counter_at(counter, begin_ns);
}
