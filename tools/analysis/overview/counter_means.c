#include "analysis/overview/counter_means.h"

#include <math.h>

#include "util/alloc.h"
#include "util/time.h"

#define MOST_VALUES_EACH 1200

static double mean_level(const struct counter *counter, int64_t begin_ns, int64_t end_ns)
{
    double sum = 0;
    size_t next;

    begin_ns = MAX(begin_ns, counter->values.items->time_ns);
    if (begin_ns >= end_ns)
        return (double)NAN;
    vec_partition(next, &counter->values, reading, reading->time_ns <= begin_ns);
    for (int64_t from_ns = begin_ns, to_ns; from_ns < end_ns; from_ns = to_ns, next++) {
        to_ns = next < counter->values.count ? MIN(counter->values.items[next].time_ns, end_ns)
                                             : end_ns;
        sum += counter->values.items[next - 1].value * (double)(to_ns - from_ns);
    }
    return sum / (double)(end_ns - begin_ns);
}

static void resample(struct counter_means *means, struct span window, size_t count)
{
    const struct counter *counter = means->counter;
    double step_ns = (double)(window.end_ns - window.begin_ns) / (double)count;

    for (size_t i = 0; i < count; i++) {
        int64_t begin_ns = window.begin_ns + (int64_t)(step_ns * (double)i);
        int64_t end_ns = window.begin_ns + (int64_t)(step_ns * (double)(i + 1));

        vec_push(&means->values,
                 counter->kind == COUNTER_TOTAL
                     ? counter_growth(counter, begin_ns, end_ns) * NS_PER_S / step_ns
                     : mean_level(counter, begin_ns, end_ns));
    }
}

void counter_means_add(struct process_overview *overview, const struct timeline *timeline,
                       size_t most)
{
    struct span window = overview->window;

    if (window.end_ns <= window.begin_ns)
        return;
    vec_foreach (counter, &timeline->counters) {
        if (counter_tells_of(counter, overview->process->process) &&
            strcmp(strtab_get(&timeline->strings, counter->name), FRAME_TIME_COUNTER) != 0)
            vec_push(&overview->counters, (struct counter_means){.counter = counter});
    }
    vec_foreach (means, &overview->counters)
        resample(means, window, MIN(1 + most / overview->counters.count, MOST_VALUES_EACH));
}
