#include "import/wine/slices.h"

#include <inttypes.h>
#include <stdio.h>

static const char *const result_names[] = {
#define X(id, name) name,
    WINE_RESULTS(X)
#undef X
};

static const char *const signal_names[] = {
#define X(id, name) name,
    WINE_SIGNALS(X)
#undef X
};

void wine_slices_finish(struct wine_slices *slices)
{
    map_finish(&slices->first_alike);
}

const char *wine_base_name(const char *path)
{
    const char *name = path + strlen(path);

    while (name > path && name[-1] != '\\' && name[-1] != '/')
        name--;
    return name;
}

static uint64_t mix(uint64_t hash, uint64_t value)
{
    hash = (hash ^ value) * 0x9e3779b97f4a7c15ull;
    return hash ^ hash >> 29;
}

static uint64_t pair(uint32_t high, uint32_t low)
{
    return (uint64_t)high << 32 | low;
}

/* Returns the slice if it is the first of its like, for the caller to name and describe. */
static struct slice *add(struct wine_slices *slices, const struct wine_span *span,
                         enum category category, uint64_t hash)
{
    struct timeline *timeline = slices->timeline;
    uint32_t kind = (uint32_t)category << 1 | span->coarse;
    slice_id alike = map_get(&slices->first_alike, hash, kind);
    slice_id id = timeline_add_slice(timeline, (struct slice){
                                                   .begin_ns = span->begin_ns,
                                                   .end_ns = span->end_ns,
                                                   .track = span->track,
                                                   .category = (uint8_t)category,
                                                   .flags = span->flags,
                                               });
    struct slice *slice = &timeline->slices.items[id];

    if (span->coarse)
        slice->flags |= SLICE_INFERRED;
    if (alike) {
        slice->name = timeline->slices.items[alike].name;
        slice->first_arg = timeline->slices.items[alike].first_arg;
        slice->arg_count = timeline->slices.items[alike].arg_count;
        return NULL;
    }
    map_put(&slices->first_alike, hash, kind, id);
    if (span->coarse)
        timeline_add_arg(timeline, "coarse", ARG_BOOL, true);
    return slice;
}

static slice_id last_id(const struct wine_slices *slices)
{
    return (slice_id)slices->timeline->slices.count - 1;
}

static void describe_outcome(struct timeline *timeline, struct wine_outcome outcome)
{
    timeline_add_text_arg(timeline, "result", result_names[outcome.result]);
    if (outcome.result == WINE_RESULT_ERROR && outcome.value)
        timeline_add_arg(timeline, "status", ARG_HANDLE, outcome.value);
}

static string_id name_wait(struct strtab *strings, const struct wine_wait *wait)
{
    char handles[WINE_MAX_HANDLES * sizeof(" 0x12345678")];
    int size = 0;

    if (!wait->count && wait->address)
        return strtab_printf(strings, "Wait on address %#" PRIx64, wait->address);
    if (!wait->count)
        return strtab_add(strings, "Wait to be woken");
    for (size_t i = 0; i < wait->count; i++)
        size += sprintf(handles + size, " %#x", wait->handles[i]);
    return strtab_printf(strings, "Wait for%s%s",
                         wait->count == 1 ? ""
                         : wait->all      ? " all of"
                                          : " any of",
                         handles);
}

static void describe_wait(struct timeline *timeline, const struct wine_wait *wait,
                          struct wine_outcome outcome)
{
    describe_outcome(timeline, outcome);
    if (wait->packets)
        timeline_add_arg(timeline, "handle", ARG_HANDLE, wait->handles[0]);
    else if (outcome.result <= WINE_RESULT_ABANDONED && outcome.value < wait->count &&
             (!wait->all || wait->count == 1))
        timeline_add_arg(timeline, "handle", ARG_HANDLE, wait->handles[outcome.value]);
    if (wait->timeout_ms != WINE_NO_TIMEOUT)
        timeline_add_arg(timeline, "timeout_ms", ARG_UINT, wait->timeout_ms);
    if (wait->alertable)
        timeline_add_arg(timeline, "alertable", ARG_BOOL, true);
    if (wait->messages)
        timeline_add_arg(timeline, "messages", ARG_BOOL, true);
}

slice_id wine_slices_add_wait(struct wine_slices *slices, const struct wine_span *span,
                              const struct wine_wait *wait, struct wine_outcome outcome,
                              uint32_t polls)
{
    uint32_t traits = (uint32_t)(wait->all | wait->alertable << 1 | wait->messages << 2 |
                                 !!wait->packets << 3 | wait->count << 4);
    uint64_t hash = mix(mix(0, pair(traits, wait->timeout_ms)), wait->address);

    hash = mix(mix(hash, pair(outcome.result, outcome.value)), polls);
    for (size_t i = 0; i < wait->count; i++)
        hash = mix(hash, wait->handles[i]);

    struct slice *first = add(slices, span, CATEGORY_WINE_WAIT, hash);
    if (first) {
        first->name = name_wait(&slices->timeline->strings, wait);
        describe_wait(slices->timeline, wait, outcome);
        if (polls > 1)
            timeline_add_arg(slices->timeline, "polls", ARG_UINT, polls);
    }
    vec_last(&slices->timeline->slices)->role = polls > 1 ? ROLE_POLL : ROLE_NONE;
    return last_id(slices);
}

slice_id wine_slices_add_signal(struct wine_slices *slices, const struct wine_span *span,
                                const struct wine_event *event)
{
    struct timeline *timeline = slices->timeline;
    uint64_t hash = mix(mix(0, pair(event->signal, event->value)), event->handle);
    struct slice *first = add(slices, span, CATEGORY_WINE_SIGNAL, hash);

    if (first && event->signal == WINE_SIGNAL_ALERT) {
        first->name = strtab_printf(&timeline->strings, "%s %04" PRIx64,
                                    signal_names[event->signal], event->handle);
    } else if (first) {
        first->name = strtab_printf(&timeline->strings, "%s %#" PRIx64, signal_names[event->signal],
                                    event->handle);
        timeline_add_arg(timeline, "handle", ARG_HANDLE, event->handle);
        if (event->signal == WINE_SIGNAL_SEMAPHORE)
            timeline_add_arg(timeline, "count", ARG_UINT, event->value);
    }
    return last_id(slices);
}

slice_id wine_slices_add_read(struct wine_slices *slices, const struct wine_span *span,
                              const struct wine_read *read, struct wine_outcome outcome)
{
    struct timeline *timeline = slices->timeline;
    uint64_t hash = mix(mix(0, pair(read->handle, read->size)), read->path);
    struct slice *first =
        add(slices, span, CATEGORY_WINE_IO, mix(hash, pair(outcome.result, outcome.value)));

    if (first) {
        const char *path = strtab_get(&timeline->strings, read->path);
        first->name = *path ? strtab_printf(&timeline->strings, "Read %s", wine_base_name(path))
                            : strtab_printf(&timeline->strings, "Read %#x", read->handle);
        describe_outcome(timeline, outcome);
        timeline_add_text_arg(timeline, "file", path);
        timeline_add_arg(timeline, "handle", ARG_HANDLE, read->handle);
        timeline_add_arg(timeline, "requested", ARG_UINT, read->size);
        if (outcome.result == WINE_RESULT_SUCCESS)
            timeline_add_arg(timeline, "bytes", ARG_UINT, outcome.value);
    }
    return last_id(slices);
}
