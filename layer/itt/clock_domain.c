/* Clocks of the program's own, for the _ex functions. Each tells its frequency and its reading. */
#include <stdlib.h>

#include "common/clock.h"
#include "itt/collector.h"

/* The public part's `next` links them. */
struct clock_domain {
    __itt_clock_domain public;
    int64_t base_ns;
};

static __itt_clock_domain *_Atomic domains;

static void synchronize(__itt_clock_domain *domain)
{
    domain->fn(&domain->info, domain->fn_data);
    ((struct clock_domain *)domain)->base_ns = now_ns();
}

__itt_clock_domain *qprof_clock_domain_create(__itt_get_clock_info_fn describe, void *data)
{
    __itt_clock_domain *domain = describe ? calloc(1, sizeof(struct clock_domain)) : NULL;

    if (!domain)
        return NULL;
    domain->fn = describe;
    domain->fn_data = data;
    synchronize(domain);
    while (!atomic_compare_exchange_weak(&domains, &domain->next, domain))
        continue;
    return domain;
}

void qprof_clock_domain_reset(void)
{
    for (__itt_clock_domain *domain = domains; domain; domain = domain->next)
        synchronize(domain);
}

__itt_timestamp qprof_get_timestamp(void)
{
    return (__itt_timestamp)now_ns();
}

int64_t clock_domain_time_ns(const __itt_clock_domain *domain, unsigned long long timestamp)
{
    if (!domain || timestamp == __itt_timestamp_none)
        return timestamp && timestamp <= INT64_MAX ? (int64_t)timestamp : TIME_NOW;
    if (!domain->info.clock_freq)
        return TIME_NOW;

    double seconds =
        (double)(int64_t)(timestamp - domain->info.clock_base) / (double)domain->info.clock_freq;
    if (seconds < -1e9 || seconds > 1e9)
        return TIME_NOW;
    return ((const struct clock_domain *)domain)->base_ns + (int64_t)(seconds * 1e9);
}
