#include "common/gate.h"

#include <string.h>

#include "common/clock.h"

#define POLL_NS (50 * NS_PER_MS)

static bool overlap(struct gate_span a, struct gate_span b)
{
    return a.begin_ns <= b.end_ns && b.begin_ns <= a.end_ns;
}

static bool spans_overlap(const struct gate_spans *spans, int64_t begin_ns, int64_t end_ns)
{
    for (size_t i = spans->count; i-- > 0 && spans->items[i].end_ns >= begin_ns;) {
        if (spans->items[i].begin_ns <= end_ns)
            return true;
    }
    return false;
}

static void spans_add(struct gate_spans *spans, struct gate_span span)
{
    struct gate_span *items = spans->items;
    size_t count = 0;

    for (size_t i = 0; i < spans->count; i++) {
        if (!overlap(items[i], span)) {
            items[count++] = items[i];
            continue;
        }
        span.begin_ns = items[i].begin_ns < span.begin_ns ? items[i].begin_ns : span.begin_ns;
        span.end_ns = items[i].end_ns > span.end_ns ? items[i].end_ns : span.end_ns;
    }
    if (count == GATE_MAX_SPANS)
        memmove(items, items + 1, --count * sizeof(*items));

    size_t at = count;
    for (; at && items[at - 1].begin_ns > span.begin_ns; at--)
        items[at] = items[at - 1];
    items[at] = span;
    spans->count = count + 1;
}

static void start(struct gate *gate, int64_t time_ns)
{
    int64_t duration_ns = gate->rules.duration_ns;

    spans_add(&gate->runs,
              (struct gate_span){time_ns, duration_ns ? time_ns + duration_ns : INT64_MAX});
}

/* This also calls off a start that the delay has yet to make. */
static void stop(struct gate *gate, int64_t time_ns)
{
    struct gate_spans *runs = &gate->runs;

    while (runs->count && runs->items[runs->count - 1].begin_ns > time_ns)
        runs->count--;
    if (runs->count && runs->items[runs->count - 1].end_ns > time_ns)
        runs->items[runs->count - 1].end_ns = time_ns;
}

void gate_init(struct gate *gate, const struct gate_rules *rules)
{
    *gate = (struct gate){.rules = *rules, .time_ns = now_ns()};
    gate->hitches_only_ns = rules->keep_hitches ? INT64_MIN : INT64_MAX;
    if (!rules->origin_ns)
        gate->rules.origin_ns = gate->time_ns;
    if (!rules->paused)
        start(gate, gate->rules.origin_ns + rules->delay_ns);
    /* What a process that is attached to did before, or what a time namespace puts there. */
    if (!rules->paused && !rules->delay_ns)
        gate->runs.items[0].begin_ns = INT64_MIN;
}

bool gate_open(struct gate *gate, const char *folder)
{
    gate->is_open = true;
    quota_init(&gate->quota, folder, gate->rules.max_bytes);
    if (!journal_open(&gate->journal, folder))
        return false;
    gate_catch_up(gate);
    return true;
}

void gate_finish(struct gate *gate)
{
    journal_close(&gate->journal);
    gate->is_open = false;
}

void gate_follow(struct gate *gate, const struct journal_entry *entry)
{
    int64_t time_ns = entry->time_ns;

    if (entry->kind == JOURNAL_START || entry->kind == JOURNAL_STOP)
        stop(gate, time_ns);
    if (entry->kind == JOURNAL_START)
        start(gate, time_ns);
    if (entry->kind == JOURNAL_SAVE)
        spans_add(&gate->saves, (struct gate_span){time_ns - GATE_HOLD_NS, time_ns});
    if (entry->kind == JOURNAL_NEAR_CAP && time_ns < gate->hitches_only_ns)
        gate->hitches_only_ns = time_ns;
    if (entry->kind == JOURNAL_HITCH && entry->begin_ns <= entry->end_ns &&
        gate_is_started(gate, time_ns, time_ns))
        spans_add(&gate->saves, (struct gate_span){entry->begin_ns, entry->end_ns});
}

void gate_catch_up(struct gate *gate)
{
    struct journal_entry entry;

    gate->time_ns = now_ns();
    while (journal_next(&gate->journal, &entry)) {
        /* The rest are of an earlier capture in this folder, perhaps before a reboot. */
        if (entry.time_ns >= gate->rules.origin_ns && entry.time_ns <= now_ns())
            gate_follow(gate, &entry);
    }
}

void gate_poll(struct gate *gate)
{
    if (now_ns() >= gate->time_ns + POLL_NS)
        gate_catch_up(gate);
}

void gate_wrote(struct gate *gate, uint64_t bytes)
{
    quota_add(&gate->quota, bytes, gate->time_ns);
}

bool gate_keeps_only_hitches(const struct gate *gate)
{
    return gate->hitches_only_ns != INT64_MAX;
}

bool gate_spare_quota(struct gate *gate)
{
    struct journal_entry entry = {.kind = JOURNAL_NEAR_CAP, .time_ns = now_ns()};

    if (gate_keeps_only_hitches(gate) || !quota_is_low(&gate->quota))
        return false;
    gate_follow(gate, &entry);
    journal_append(&gate->journal, &entry);
    return true;
}

void gate_keep_hitch(struct gate *gate, int64_t begin_ns, int64_t end_ns)
{
    struct journal_entry entry = {JOURNAL_HITCH, now_ns(), begin_ns, end_ns};

    if (!gate_keeps_only_hitches(gate) || !gate_is_started(gate, entry.time_ns, entry.time_ns) ||
        quota_is_full(&gate->quota))
        return;
    gate_follow(gate, &entry);
    journal_append(&gate->journal, &entry);
}

bool gate_is_started(const struct gate *gate, int64_t begin_ns, int64_t end_ns)
{
    return spans_overlap(&gate->runs, begin_ns, end_ns);
}

int64_t gate_next_stop(const struct gate *gate, int64_t time_ns)
{
    for (size_t i = 0; i < gate->runs.count; i++) {
        if (gate->runs.items[i].end_ns >= time_ns)
            return gate->runs.items[i].end_ns;
    }
    return INT64_MAX;
}

static bool is_wanted(const struct gate *gate, int64_t begin_ns, int64_t end_ns)
{
    int64_t whole_until_ns = gate->hitches_only_ns;

    return spans_overlap(&gate->saves, begin_ns, end_ns) ||
           (begin_ns < whole_until_ns &&
            gate_is_started(gate, begin_ns, end_ns < whole_until_ns ? end_ns : whole_until_ns));
}

enum gate_verdict gate_judge(const struct gate *gate, int64_t begin_ns, int64_t end_ns)
{
    if (quota_is_full(&gate->quota))
        return GATE_FULL;
    if (is_wanted(gate, begin_ns, end_ns))
        return GATE_KEEP;
    if (end_ns >= gate->time_ns - GATE_HOLD_NS && !is_wanted(gate, end_ns, now_ns()))
        return GATE_HOLD;
    return gate_is_started(gate, begin_ns, end_ns) ? GATE_NO_HITCH : GATE_STOPPED;
}
