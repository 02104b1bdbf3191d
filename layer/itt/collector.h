/* What the ITT hooks share. The recorder starts with the first event, so a program that only links
 * ittapi gets no thread and no file. Any thread may call. */
#pragma once

#include <stdbool.h>
#include <stddef.h>

#include "common/sideband.h"
#include "itt/name.h"

#define TIME_NOW INT64_MIN

/* The calling thread's own. */
struct itt_thread {
    uint32_t generation; /* changes in a forked child, which has a file of its own */
    int32_t tid;
    bool ignored;
    uint16_t serial;
    uint32_t depth;   /* of open tasks */
    uint64_t skipped; /* a bit for each of the outermost that began in a pause */
};

struct itt_event {
    enum sb_itt_kind kind;
    int64_t time_ns; /* or TIME_NOW */
    struct itt_name *name, *domain;
    const struct sb_itt_detail *detail; /* may be NULL, like the names */
    const void *data;
};

/* NULL if nothing can be recorded. */
struct itt_thread *collector_thread(void);
bool collector_is_paused(const struct itt_thread *thread);
/* NULL also in a pause. */
struct itt_thread *collector_active_thread(void);

/* Does nothing if `thread` is NULL. */
void collector_record(struct itt_thread *thread, const struct itt_event *event);

/* A timestamp of a clock domain, or without one that of __itt_get_timestamp(). */
int64_t clock_domain_time_ns(const __itt_clock_domain *domain, unsigned long long timestamp);

/* Deeper tasks are recorded even in a pause. */
static inline uint64_t depth_bit(uint32_t depth)
{
    return depth < 64 ? UINT64_C(1) << depth : 0;
}

static inline struct sb_itt_detail detail_of(__itt_id id, uint32_t type)
{
    return (struct sb_itt_detail){.id = {id.d1, id.d2, id.d3}, .type = type};
}

static inline enum sb_itt_scope scope_of(__itt_scope scope)
{
    if (scope == __itt_scope_global || scope == __itt_scope_track_group)
        return SB_SCOPE_PROCESS;
    return scope == __itt_scope_task ? SB_SCOPE_TASK : SB_SCOPE_THREAD;
}
