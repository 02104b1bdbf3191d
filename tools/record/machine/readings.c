#include "record/machine/readings.h"

#include "util/alloc.h"

void readings_add_level(reading_list *readings, enum noted_counter counter, int64_t time_ns,
                        uint64_t value)
{
    vec_push(readings, (struct machine_reading){counter, value, .time_ns = time_ns});
}

uint64_t kernel_total_advance(struct kernel_total *total, int64_t now_ns, uint64_t value)
{
    uint64_t growth = total->read_ns && value > total->value ? value - total->value : 0;

    *total = (struct kernel_total){total->read_ns ? total->value + growth : value, now_ns};
    return growth;
}

struct machine_reading *readings_add_total(reading_list *readings, enum noted_counter counter,
                                           struct kernel_total *total, int64_t now_ns,
                                           uint64_t value)
{
    int64_t since_ns = total->read_ns;
    uint64_t growth = kernel_total_advance(total, now_ns, value);

    if (since_ns && !growth)
        return NULL;
    vec_push(readings, (struct machine_reading){counter, growth, now_ns,
                                                .since_ns = since_ns ? since_ns : now_ns});
    return vec_last(readings);
}
