#include "wine/text_inputs.h"

#include <inttypes.h>

#include "import/sources.h"
#include "support/messages.h"
#include "util/time.h"

static void finish_timeline(void *timeline)
{
    timeline_finish(timeline);
}

struct reading *reading_create(void)
{
    struct reading *reading = scratch_alloc(sizeof(*reading));

    timeline_init(&reading->timeline);
    scratch_defer(finish_timeline, &reading->timeline);
    return reading;
}

struct reading *reading_add(struct reading *reading, const void *bytes, size_t size)
{
    void *copy = memcpy(malloc(size + !size), bytes, size);
    struct sources sources = {0};

    reading = reading ? reading : reading_create();
    messages_begin();
    reading->ok = sources_add_bytes(&sources, "file", copy, size) &&
                  sources.list.items->reader->read(&reading->timeline, &sources.list.items->file,
                                                   &(struct import_options){0});
    sources_finish(&sources);
    reading->messages = messages_end();
    free(copy);
    return reading;
}

struct reading *reading_add_text(struct reading *reading, const char *text)
{
    return reading_add(reading, text, strlen(text));
}

struct reading *reading_add_filtered(struct reading *reading, const char *path, const char *filter)
{
    const char *output = scratch_unique_path("filtered");
    size_t size;

    /* NOLINTNEXTLINE(cert-env33-c) */
    assert_int_equal(system(scratch_printf("(%s) <'%s' >'%s'", filter, path, output)), 0);
    const char *bytes = scratch_read(output, &size);
    return reading_add(reading, bytes, size);
}

void reading_add_clocks(struct reading *reading, int64_t raw_ahead_ns, int64_t boottime_ahead_ns)
{
    for (int half = -1; half <= 1; half++) {
        int64_t ns = SAMPLE_START_NS + half * (NS_PER_S / 2ll);
        clocks_add(&reading->timeline.clocks,
                   (struct clock_reading){{ns, ns + raw_ahead_ns, ns + boottime_ahead_ns, ns}});
    }
}

thread_id reading_add_thread(struct reading *reading, int32_t tid, const char *name)
{
    thread_id id = timeline_thread(&reading->timeline, GAME_PID, tid);

    reading->timeline.threads.items[id].name = strtab_add(&reading->timeline.strings, name);
    return id;
}

slice_id reading_add_call(struct reading *reading, thread_id thread, int64_t begin_us,
                          int64_t end_us)
{
    struct slice slice = {
        .begin_ns = SAMPLE_START_NS + begin_us * 1000,
        .end_ns = SAMPLE_START_NS + end_us * 1000,
        .track = timeline_thread_track(&reading->timeline, thread),
        .category = CATEGORY_VULKAN,
    };

    return timeline_add_slice(&reading->timeline, slice);
}

static int64_t to_us(int64_t time_ns)
{
    return time_ns / 1000 - SAMPLE_START_NS / 1000;
}

static const char *describe(const struct timeline *timeline, slice_id id)
{
    const struct strtab *strings = &timeline->strings;
    const struct slice *slice = &timeline->slices.items[id];
    const struct arg *result = timeline_find_arg(timeline, id, "result");
    string_id thread = timeline->threads.items[timeline_track_thread(timeline, slice->track)].name;
    string_id track = timeline->tracks.items[slice->track].name;
    const char *text = scratch_printf(
        "%s%s%s: %s %" PRId64 "-%" PRId64 "%s%s%s%s", strtab_get(strings, thread), track ? "/" : "",
        strtab_get(strings, track), strtab_get(strings, slice->name), to_us(slice->begin_ns),
        to_us(slice->end_ns), result ? " " : "", result ? strtab_get(strings, result->value) : "",
        slice->flags & SLICE_INFERRED ? " inferred" : "",
        slice->flags & SLICE_UNFINISHED ? " unfinished" : "");

    vec_foreach (edge, &timeline->edges) {
        if (edge->to == id)
            text = scratch_printf("%s <- %" PRId64, text,
                                  to_us(timeline->slices.items[edge->from].begin_ns));
    }
    return text;
}

const char *reading_slices(const struct reading *reading)
{
    const char *text = "";

    for (slice_id id = 1; id < reading->timeline.slices.count; id++) {
        enum category category = reading->timeline.slices.items[id].category;
        if (category >= CATEGORY_WINE_WAIT && category <= CATEGORY_VKD3D)
            text = scratch_printf("%s%s\n", text, describe(&reading->timeline, id));
    }
    return text;
}

const char *reading_arg(const struct reading *reading, const char *name, const char *key)
{
    const struct timeline *timeline = &reading->timeline;

    for (slice_id id = 1; id < timeline->slices.count; id++) {
        const struct arg *arg = timeline_find_arg(timeline, id, key);
        if (arg && !strcmp(strtab_get(&timeline->strings, timeline->slices.items[id].name), name))
            return arg->type == ARG_STRING ? strtab_get(&timeline->strings, arg->value)
                                           : scratch_printf("%" PRIu64, arg->value);
    }
    fail_test("no slice named %s has the argument %s", name, key);
}
