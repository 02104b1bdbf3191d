#include "import/sideband/itt_excerpt.h"

#include "import/sideband/records.h"

struct unread_tasks {
    itt_record_list open; /* their beginnings, each followed by its metadata */
    uint16_t dropped;     /* beginnings and ends, which wraps as a serial does */
};

static void keep(struct recording *recording, const struct itt_record *record)
{
    recording_add_record(recording, SB_ITT, &(union body){.itt = record->record}, record->tail);
}

static struct sb_itt_detail detail_of(struct itt_record record)
{
    struct sb_itt_detail detail;

    cursor_read(&record.tail, &detail, sizeof(detail));
    return detail;
}

static struct unread_tasks *tasks_of(struct itt_excerpt *excerpt, int32_t tid)
{
    uint32_t number = map_get(&excerpt->thread_numbers, (uint32_t)tid, 0);

    if (!number) {
        vec_push(&excerpt->threads, (struct unread_tasks){0});
        number = (uint32_t)excerpt->threads.count;
        map_put(&excerpt->thread_numbers, (uint32_t)tid, 0, number);
    }
    return &excerpt->threads.items[number - 1];
}

static void skip_task(struct itt_excerpt *excerpt, struct recording *recording,
                      struct itt_record record)
{
    struct unread_tasks *tasks = tasks_of(excerpt, record.record.tid);

    itt_excerpt_renumber(excerpt, &record.record);
    if (record.record.kind == SB_ITT_TASK_BEGIN) {
        vec_push(&tasks->open, record);
    } else if (record.record.kind == SB_ITT_METADATA) {
        if (tasks->open.count && detail_of(record).type == SB_SCOPE_TASK)
            vec_push(&tasks->open, record);
    } else if (tasks->open.count) {
        while (tasks->open.items[--tasks->open.count].record.kind != SB_ITT_TASK_BEGIN)
            continue;
        tasks->dropped += 2;
    } else {
        keep(recording, &record);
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
        struct itt_record last = excerpt->spans.items[--excerpt->spans.count];
        excerpt->spans.items[number - 1] = last;
        map_put(&excerpt->span_numbers, key_of(last), last.record.domain, number);
        map_put(&excerpt->span_numbers, key, domain, 0);
    }
    if (record.record.kind == SB_ITT_SPAN_BEGIN) {
        vec_push(&excerpt->spans, record);
        map_put(&excerpt->span_numbers, key, domain, (uint32_t)excerpt->spans.count);
    } else if (!number) {
        keep(recording, &record);
    }
}

void itt_excerpt_skip(struct itt_excerpt *excerpt, struct recording *recording,
                      struct itt_record record)
{
    uint16_t kind = record.record.kind;

    if (kind == SB_ITT_TASK_BEGIN || kind == SB_ITT_TASK_END || kind == SB_ITT_METADATA)
        skip_task(excerpt, recording, record);
    else if (kind == SB_ITT_SPAN_BEGIN || kind == SB_ITT_SPAN_END)
        skip_span(excerpt, recording, record);
}

void itt_excerpt_resume(struct itt_excerpt *excerpt, struct recording *recording)
{
    vec_foreach (span, &excerpt->spans)
        keep(recording, span);
    excerpt->spans.count = 0;
    map_finish(&excerpt->span_numbers);

    vec_foreach (tasks, &excerpt->threads) {
        vec_foreach (record, &tasks->open)
            keep(recording, record);
        tasks->open.count = 0;
    }
}

void itt_excerpt_renumber(const struct itt_excerpt *excerpt, struct sb_itt *record)
{
    uint32_t number = map_get(&excerpt->thread_numbers, (uint32_t)record->tid, 0);

    if (number)
        record->serial -= excerpt->threads.items[number - 1].dropped;
}

void itt_excerpt_finish(struct itt_excerpt *excerpt)
{
    vec_foreach (tasks, &excerpt->threads)
        vec_finish(&tasks->open);
    vec_finish(&excerpt->threads);
    vec_finish(&excerpt->spans);
    map_finish(&excerpt->thread_numbers);
    map_finish(&excerpt->span_numbers);
}
