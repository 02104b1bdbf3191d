/* What has a beginning and an end, or is an instant: tasks, regions, events, frames, markers. */
#include <inttypes.h>
#include <stdio.h>
#include <string.h>

#include "itt/collector.h"

/* A task is recorded whole or not at all, whichever of its ends lies in a pause. */
static void begin_task(const __itt_domain *domain, int64_t time_ns, __itt_id id,
                       struct itt_name *name)
{
    struct itt_thread *thread = collector_thread();
    struct sb_itt_detail detail = detail_of(id, 0);

    if (!thread)
        return;

    uint64_t skipped = collector_is_paused(thread) ? depth_bit(thread->depth) : 0;
    thread->depth++;
    thread->skipped |= skipped;
    if (skipped)
        return;
    thread->serial++;
    collector_record(thread,
                     &(struct itt_event){SB_ITT_TASK_BEGIN, time_ns, name, name_of_domain(domain),
                                         id.d1 || id.d2 || id.d3 ? &detail : NULL, NULL});
}

static void end_task(int64_t time_ns)
{
    struct itt_thread *thread = collector_thread();

    if (!thread || !thread->depth)
        return;
    thread->depth--;

    uint64_t skipped = thread->skipped & depth_bit(thread->depth);
    thread->skipped &= ~skipped;
    if (skipped)
        return;
    thread->serial++;
    collector_record(thread, &(struct itt_event){.kind = SB_ITT_TASK_END, .time_ns = time_ns});
}

static struct itt_name *name_of_function(const void *function)
{
    char text[32];

    snprintf(text, sizeof(text), "function 0x%" PRIxPTR, (uintptr_t)function);
    return name_intern(NAME_STRING, text, sizeof(text));
}

void qprof_task_begin(const __itt_domain *domain, __itt_id id, __itt_id parent,
                      __itt_string_handle *name)
{
    begin_task(domain, TIME_NOW, id, name_of_string(name));
}

void qprof_task_begin_fn(const __itt_domain *domain, __itt_id id, __itt_id parent, void *function)
{
    begin_task(domain, TIME_NOW, id, name_of_function(function));
}

void qprof_task_end(const __itt_domain *domain)
{
    end_task(TIME_NOW);
}

void qprof_task_begin_ex(const __itt_domain *domain, __itt_clock_domain *clock,
                         unsigned long long timestamp, __itt_id id, __itt_id parent,
                         __itt_string_handle *name)
{
    begin_task(domain, clock_domain_time_ns(clock, timestamp), id, name_of_string(name));
}

void qprof_task_begin_fn_ex(const __itt_domain *domain, __itt_clock_domain *clock,
                            unsigned long long timestamp, __itt_id id, __itt_id parent,
                            void *function)
{
    begin_task(domain, clock_domain_time_ns(clock, timestamp), id, name_of_function(function));
}

void qprof_task_end_ex(const __itt_domain *domain, __itt_clock_domain *clock,
                       unsigned long long timestamp)
{
    end_task(clock_domain_time_ns(clock, timestamp));
}

static void begin_span(enum sb_itt_span type, const __itt_domain *domain, int64_t time_ns,
                       __itt_id id, struct itt_name *name)
{
    struct sb_itt_detail detail = detail_of(id, type);

    collector_record(collector_active_thread(),
                     &(struct itt_event){SB_ITT_SPAN_BEGIN, time_ns, name, name_of_domain(domain),
                                         &detail, NULL});
}

/* In a pause too, since the span may have begun before it. */
static void end_span(enum sb_itt_span type, const __itt_domain *domain, int64_t time_ns,
                     __itt_id id)
{
    struct sb_itt_detail detail = detail_of(id, type);

    collector_record(
        collector_thread(),
        &(struct itt_event){SB_ITT_SPAN_END, time_ns, NULL, name_of_domain(domain), &detail, NULL});
}

void qprof_task_begin_overlapped(const __itt_domain *domain, __itt_id id, __itt_id parent,
                                 __itt_string_handle *name)
{
    begin_span(SB_SPAN_TASK, domain, TIME_NOW, id, name_of_string(name));
}

void qprof_task_end_overlapped(const __itt_domain *domain, __itt_id id)
{
    end_span(SB_SPAN_TASK, domain, TIME_NOW, id);
}

void qprof_task_begin_overlapped_ex(const __itt_domain *domain, __itt_clock_domain *clock,
                                    unsigned long long timestamp, __itt_id id, __itt_id parent,
                                    __itt_string_handle *name)
{
    begin_span(SB_SPAN_TASK, domain, clock_domain_time_ns(clock, timestamp), id,
               name_of_string(name));
}

void qprof_task_end_overlapped_ex(const __itt_domain *domain, __itt_clock_domain *clock,
                                  unsigned long long timestamp, __itt_id id)
{
    end_span(SB_SPAN_TASK, domain, clock_domain_time_ns(clock, timestamp), id);
}

void qprof_region_begin(const __itt_domain *domain, __itt_id id, __itt_id parent,
                        __itt_string_handle *name)
{
    begin_span(SB_SPAN_REGION, domain, TIME_NOW, id, name_of_string(name));
}

void qprof_region_end(const __itt_domain *domain, __itt_id id)
{
    end_span(SB_SPAN_REGION, domain, TIME_NOW, id);
}

/* For what has no id of the program's, and belongs to the calling thread. */
static __itt_id thread_local_id(uint64_t which)
{
    const struct itt_thread *thread = collector_thread();

    return (__itt_id){which, (uint32_t)(thread ? thread->tid : 0), UINT64_MAX};
}

__itt_event qprof_event_create(const char *text, int length)
{
    const struct itt_name *name =
        text ? name_intern(NAME_STRING, text, length > 0 ? (size_t)length : strlen(text)) : NULL;

    return name ? (__itt_event)name->id : 0;
}

int qprof_event_start(__itt_event event)
{
    begin_span(SB_SPAN_EVENT, NULL, TIME_NOW, thread_local_id((uint32_t)event),
               name_from_id((uint32_t)event));
    return 0;
}

int qprof_event_end(__itt_event event)
{
    end_span(SB_SPAN_EVENT, NULL, TIME_NOW, thread_local_id((uint32_t)event));
    return 0;
}

static enum sb_itt_span frame_type(const __itt_domain *domain)
{
    const struct itt_name *name = name_of_domain(domain);

    return name && name->is_openmp ? SB_SPAN_REGION : SB_SPAN_FRAME;
}

void qprof_frame_begin_v3(const __itt_domain *domain, __itt_id *id)
{
    begin_span(frame_type(domain), domain, TIME_NOW, id ? *id : __itt_null, NULL);
}

void qprof_frame_end_v3(const __itt_domain *domain, __itt_id *id)
{
    end_span(frame_type(domain), domain, TIME_NOW, id ? *id : __itt_null);
}

void qprof_frame_submit_v3(const __itt_domain *domain, __itt_id *id, __itt_timestamp begin,
                           __itt_timestamp end)
{
    begin_span(frame_type(domain), domain, clock_domain_time_ns(NULL, begin), thread_local_id(0),
               NULL);
    end_span(frame_type(domain), domain, clock_domain_time_ns(NULL, end), thread_local_id(0));
}

__itt_frame qprof_frame_create(const char *domain)
{
    return (__itt_frame)qprof_domain_create(domain);
}

void qprof_frame_begin(__itt_frame frame)
{
    qprof_frame_begin_v3((const __itt_domain *)frame, NULL);
}

void qprof_frame_end(__itt_frame frame)
{
    qprof_frame_end_v3((const __itt_domain *)frame, NULL);
}

void qprof_marker_ex(const __itt_domain *domain, __itt_clock_domain *clock,
                     unsigned long long timestamp, __itt_id id, __itt_string_handle *name,
                     __itt_scope scope)
{
    struct sb_itt_detail detail = detail_of(id, scope_of(scope));

    collector_record(collector_active_thread(),
                     &(struct itt_event){SB_ITT_MARKER, clock_domain_time_ns(clock, timestamp),
                                         name_of_string(name), name_of_domain(domain), &detail,
                                         NULL});
}

void qprof_marker(const __itt_domain *domain, __itt_id id, __itt_string_handle *name,
                  __itt_scope scope)
{
    qprof_marker_ex(domain, NULL, __itt_timestamp_none, id, name, scope);
}
