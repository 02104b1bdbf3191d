#include "import/sideband/itt_excerpt.h"

#include "import/sideband/records.h"

struct unread_task {
    struct itt_record begin;
    itt_record_list metadata;
};

struct unread_thread {
    unread_task_list open;
    int32_t tid;
    int64_t last_ns;  /* of its last beginning or end, if that was not kept */
    uint16_t serial;  /* of that, as in the file */
    uint16_t dropped; /* beginnings and ends, which wraps as a serial does */
};

static void keep(struct recording *recording, const struct itt_record *record)
{
    recording_add_record(recording, SB_ITT, &(union body){.itt = record->record}, record->tail);
}

/* Without `recording` they are dropped. */
static void empty(unread_task_list *tasks, struct recording *recording)
{
    vec_foreach (task, tasks) {
        if (recording) {
            keep(recording, &task->begin);
            vec_foreach (metadata, &task->metadata)
                keep(recording, metadata);
        }
        vec_finish(&task->metadata);
    }
    tasks->count = 0;
}

/* A task whose end is lost lasts until its thread's last record, be that one that was dropped. */
static void tell_last_time(struct unread_thread *thread, struct recording *recording)
{
    if (thread->last_ns && is_time(thread->last_ns) && thread->tid > 0)
        vec_push(&recording->itt_records,
                 (struct itt_record){.record = {.time_ns = thread->last_ns, .tid = thread->tid},
                                     .stands_for_tasks = true});
    thread->last_ns = 0;
}

static struct sb_itt_detail detail_of(struct itt_record record)
{
    struct sb_itt_detail detail;

    cursor_read(&record.tail, &detail, sizeof(detail));
    return detail;
}

static struct unread_thread *thread_of(struct itt_excerpt *excerpt, int32_t tid)
{
    uint32_t number = map_get(&excerpt->thread_numbers, (uint32_t)tid, 0);

    if (!number) {
        vec_push(&excerpt->threads, (struct unread_thread){.tid = tid});
        number = (uint32_t)excerpt->threads.count;
        map_put(&excerpt->thread_numbers, (uint32_t)tid, 0, number);
    }
    return &excerpt->threads.items[number - 1];
}

void itt_excerpt_renumber(struct itt_excerpt *excerpt, struct sb_itt *record)
{
    if (record->kind != SB_ITT_TASK_BEGIN && record->kind != SB_ITT_TASK_END)
        return;

    struct unread_thread *thread = thread_of(excerpt, record->tid);
    thread->serial = record->serial;
    record->serial -= thread->dropped;
}

static void skip_task(struct itt_excerpt *excerpt, struct recording *recording,
                      struct itt_record record)
{
    struct unread_thread *thread = thread_of(excerpt, record.record.tid);
    bool follows_loss = record.record.serial != (uint16_t)(thread->serial + 1);
    bool begins = record.record.kind == SB_ITT_TASK_BEGIN;

    itt_excerpt_renumber(excerpt, &record.record);
    if (follows_loss || (!begins && !thread->open.count)) {
        empty(&thread->open, recording);
        tell_last_time(thread, recording);
        keep(recording, &record);
        return;
    }

    thread->last_ns = record.record.time_ns;
    if (begins) {
        vec_push(&thread->open, (struct unread_task){record, {0}});
    } else {
        vec_finish(&vec_last(&thread->open)->metadata);
        thread->open.count--;
        thread->dropped += 2;
    }
}

static uint64_t key_of(struct itt_record span)
{
    struct sb_itt_detail detail = detail_of(span);

    return itt_span_key(detail.id, detail.type);
}

static void skip_span(struct itt_excerpt *excerpt, struct recording *recording,
                      struct itt_record record)
{
    uint64_t key = key_of(record);
    uint32_t domain = record.record.domain, number = map_get(&excerpt->span_numbers, key, domain);

    if (number) {
        vec_finish(&excerpt->spans.items[number - 1].metadata);

        struct unread_task last = excerpt->spans.items[--excerpt->spans.count];
        excerpt->spans.items[number - 1] = last;
        map_put(&excerpt->span_numbers, key_of(last.begin), last.begin.record.domain, number);
        map_put(&excerpt->span_numbers, key, domain, 0);
    }
    if (record.record.kind == SB_ITT_SPAN_BEGIN) {
        vec_push(&excerpt->spans, (struct unread_task){record, {0}});
        map_put(&excerpt->span_numbers, key, domain, (uint32_t)excerpt->spans.count);
    } else if (!number) {
        keep(recording, &record);
    }
}

/* NULL if it is of no task that began unread. */
static struct unread_task *find_owner(struct itt_excerpt *excerpt, struct sb_itt metadata,
                                      const uint64_t id[3])
{
    const unread_task_list *open = &thread_of(excerpt, metadata.tid)->open;

    if (!(id[0] | id[1] | id[2]))
        return open->count ? vec_last(open) : NULL;
    for (size_t i = 1; i <= MIN(open->count, ITT_MAX_OWNER_DEPTH); i++) {
        struct sb_itt_detail detail = detail_of(open->items[open->count - i].begin);
        if (!memcmp(detail.id, id, sizeof(detail.id)))
            return &open->items[open->count - i];
    }
    for (uint32_t type = SB_SPAN_TASK; type < SB_SPAN_FRAME; type++) {
        uint32_t number = map_get(&excerpt->span_numbers, itt_span_key(id, type), metadata.domain);
        if (number)
            return &excerpt->spans.items[number - 1];
    }
    return NULL;
}

static void skip_metadata(struct itt_excerpt *excerpt, struct recording *recording,
                          struct itt_record record)
{
    struct sb_itt_detail detail = detail_of(record);

    if (detail.type != SB_SCOPE_TASK)
        return;

    struct unread_task *owner = find_owner(excerpt, record.record, detail.id);
    if (owner)
        vec_push(&owner->metadata, record);
    else
        keep(recording, &record);
}

void itt_excerpt_skip(struct itt_excerpt *excerpt, struct recording *recording,
                      struct itt_record record)
{
    uint16_t kind = record.record.kind;

    if (kind == SB_ITT_TASK_BEGIN || kind == SB_ITT_TASK_END)
        skip_task(excerpt, recording, record);
    else if (kind == SB_ITT_SPAN_BEGIN || kind == SB_ITT_SPAN_END)
        skip_span(excerpt, recording, record);
    else if (kind == SB_ITT_METADATA)
        skip_metadata(excerpt, recording, record);
}

void itt_excerpt_resume(struct itt_excerpt *excerpt, struct recording *recording)
{
    empty(&excerpt->spans, recording);
    map_finish(&excerpt->span_numbers);
    vec_foreach (thread, &excerpt->threads) {
        empty(&thread->open, recording);
        tell_last_time(thread, recording);
    }
}

void itt_excerpt_finish(struct itt_excerpt *excerpt, struct recording *recording)
{
    vec_foreach (thread, &excerpt->threads) {
        empty(&thread->open, NULL);
        tell_last_time(thread, recording);
        vec_finish(&thread->open);
    }
    empty(&excerpt->spans, NULL);
    vec_finish(&excerpt->threads);
    vec_finish(&excerpt->spans);
    map_finish(&excerpt->thread_numbers);
    map_finish(&excerpt->span_numbers);
}
