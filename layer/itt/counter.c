/* The collector keeps each counter's sum, so that every record holds a whole value. */
#include <stdio.h>

#include "itt/collector.h"
#include "itt/number.h"

static struct itt_name *find_counter(const char *domain, const char *name, __itt_metadata_type type)
{
    bool has_domain = domain && *domain;
    char text[512];

    if (!name)
        return NULL;
    snprintf(text, sizeof(text), "%s%s%s", has_domain ? domain : "", has_domain ? ": " : "", name);
    return name_intern(NAME_COUNTER + (type ? type : __itt_metadata_u64), text, sizeof(text));
}

static struct itt_name *counter_from(__itt_counter counter)
{
    struct counter_handle *handle = (struct counter_handle *)counter;

    if (handle && !handle->own)
        handle->own = find_counter(handle->domain, handle->name, (__itt_metadata_type)handle->type);
    return handle ? handle->own : NULL;
}

static void record_value(struct itt_name *counter, int64_t time_ns, double value)
{
    struct sb_itt_detail detail = {.value = (struct number){.real = value}.bits};

    collector_record(collector_active_thread(),
                     &(struct itt_event){SB_ITT_COUNTER, time_ns, counter, NULL, &detail, NULL});
}

static void add(struct itt_name *counter, uint64_t delta)
{
    if (counter)
        record_value(counter, TIME_NOW,
                     (double)(int64_t)(atomic_fetch_add(&counter->count, delta) + delta));
}

static void add_by_name(const __itt_domain *domain, const __itt_string_handle *name, uint64_t delta)
{
    add(find_counter(domain ? domain->nameA : NULL, name ? name->strA : NULL, __itt_metadata_u64),
        delta);
}

__itt_counter qprof_counter_create_typed(const char *name, const char *domain,
                                         __itt_metadata_type type)
{
    struct itt_name *counter = find_counter(domain, name, type);

    return counter ? (__itt_counter)&counter->counter : NULL;
}

__itt_counter qprof_counter_create(const char *name, const char *domain)
{
    return qprof_counter_create_typed(name, domain, __itt_metadata_u64);
}

__itt_counter qprof_counter_create_v3(const __itt_domain *domain, const char *name,
                                      __itt_metadata_type type)
{
    return qprof_counter_create_typed(name, domain ? domain->nameA : NULL, type);
}

void qprof_counter_inc(__itt_counter counter)
{
    add(counter_from(counter), 1);
}

void qprof_counter_dec(__itt_counter counter)
{
    add(counter_from(counter), UINT64_MAX);
}

void qprof_counter_inc_delta(__itt_counter counter, unsigned long long delta)
{
    add(counter_from(counter), delta);
}

void qprof_counter_dec_delta(__itt_counter counter, unsigned long long delta)
{
    add(counter_from(counter), -delta);
}

void qprof_counter_inc_v3(const __itt_domain *domain, __itt_string_handle *name)
{
    add_by_name(domain, name, 1);
}

void qprof_counter_dec_v3(const __itt_domain *domain, __itt_string_handle *name)
{
    add_by_name(domain, name, UINT64_MAX);
}

void qprof_counter_inc_delta_v3(const __itt_domain *domain, __itt_string_handle *name,
                                unsigned long long delta)
{
    add_by_name(domain, name, delta);
}

void qprof_counter_dec_delta_v3(const __itt_domain *domain, __itt_string_handle *name,
                                unsigned long long delta)
{
    add_by_name(domain, name, -delta);
}

void qprof_counter_set_value_ex(__itt_counter handle, __itt_clock_domain *clock,
                                unsigned long long timestamp, void *value)
{
    struct itt_name *counter = value ? counter_from(handle) : NULL;

    if (!counter)
        return;

    struct number number = number_read((__itt_metadata_type)counter->counter.type, value, 0);
    if (number.kind != SB_DATA_DOUBLE) {
        counter->count = number.bits;
        number.real = number.kind == SB_DATA_SIGNED ? (double)number.integer : (double)number.bits;
    }
    record_value(counter, clock_domain_time_ns(clock, timestamp), number.real);
}

void qprof_counter_set_value(__itt_counter counter, void *value)
{
    qprof_counter_set_value_ex(counter, NULL, __itt_timestamp_none, value);
}

void qprof_counter_set_value_v3(__itt_counter counter, void *value)
{
    qprof_counter_set_value_ex(counter, NULL, __itt_timestamp_none, value);
}
