#include "import/notes/growths.h"

#include "util/alloc.h"

/* Where a span begins or ends, and the total's slope changes. */
struct growth_edge {
    int64_t time_ns;
    double slope;
    counter_id counter;
    int32_t opened;
};

struct running_total {
    int64_t time_ns;
    double value, slope;
    int64_t open_spans;
};

void growths_add(growth_list *growths, counter_id counter, struct span span, double amount)
{
    int64_t length_ns = MAX(span.end_ns - span.begin_ns, 1);
    double slope = amount / (double)length_ns;

    vec_push(growths, (struct growth_edge){span.begin_ns, slope, counter, 1});
    vec_push(growths, (struct growth_edge){span.begin_ns + length_ns, -slope, counter, -1});
}

static uint64_t time_of(const void *edge)
{
    return (uint64_t)((const struct growth_edge *)edge)->time_ns;
}

void growths_finish(growth_list *growths, struct timeline *timeline)
{
    struct running_total *totals = xcalloc(timeline->counters.count, sizeof(*totals));

    vec_sort_by(growths, time_of);
    vec_foreach (edge, growths) {
        struct counter *counter = &timeline->counters.items[edge->counter];
        struct running_total *total = &totals[edge->counter];

        total->value += MAX(total->slope, 0) * (double)(edge->time_ns - total->time_ns);
        if (edge->time_ns != total->time_ns || !counter->values.count)
            counter_add(counter, edge->time_ns, total->value);
        total->time_ns = edge->time_ns;
        total->open_spans += edge->opened;
        total->slope = total->open_spans ? total->slope + edge->slope : 0;
    }
    free(totals);
    vec_finish(growths);
}
