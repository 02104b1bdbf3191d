#include "formats/perf_waking.h"

#include <stdlib.h>

#include "util/alloc.h"

/* In the flags that every tracepoint's record starts with, after its u16 type. */
#define FLAGS_HARD_OR_SOFT_INTERRUPT 0x18

/* Steps past `label` and returns the number after it, or 0. */
static uint64_t number_after(struct cursor *text, const char *label)
{
    const uint8_t *found = text->left ? memmem(text->at, text->left, label, strlen(label)) : NULL;
    char digits[12] = "";

    cursor_take(text, found ? (size_t)(found - text->at) + strlen(label) : text->left);
    if (text->left)
        memcpy(digits, text->at, MIN(text->left, sizeof(digits) - 1));
    return strtoull(digits, NULL, 10);
}

struct perf_waking_format perf_waking_format_find(struct cursor text)
{
    uint64_t id = number_after(&text, "name: sched_waking\nID: ");
    uint64_t offset = number_after(&text, "field:pid_t pid;\toffset:");

    return (struct perf_waking_format){offset ? id : 0, (uint32_t)offset};
}

bool perf_waking_decode(struct perf_waking *waking, const struct perf_waking_format *format,
                        const struct perf_record *record)
{
    struct cursor common = record->sample.raw, fields = record->sample.raw;

    cursor_u16(&common);
    waking->by_interrupt = cursor_u8(&common) & FLAGS_HARD_OR_SOFT_INTERRUPT;
    cursor_u8(&common);
    cursor_take(&fields, format->pid_offset);
    waking->tid = (int32_t)cursor_u32(&fields);

    /* The fields have the ids of the first PID namespace, and the sample those of the recorder's.
     * Where the two differ, the woken thread's id means nothing here. */
    return (int32_t)cursor_u32(&common) == record->tid && !fields.failed;
}
