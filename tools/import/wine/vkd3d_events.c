#include "import/wine/vkd3d_events.h"

#include <inttypes.h>
#include <json_object.h>
#include <json_tokener.h>
#include <math.h>

#include "import/io/text_stream.h"
#include "util/alloc.h"
#include "util/message.h"
#include "util/text.h"
#include "util/time.h"
#include "util/vec.h"

/* vkd3d-proton's are flat, and under 400 bytes. */
#define MAX_EVENT_SIZE 4096
#define MAX_EVENT_DEPTH 4

struct vkd3d_events {
    const char *path;
    struct text_stream *stream;
    struct json_tokener *tokener;
    struct json_object *object;
    VEC(char) window; /* text from `at` on is still to be read */
    size_t at;
    uint64_t size, damaged, first_damaged_line;
    bool in_array;
};

struct vkd3d_events *vkd3d_events_create(const struct input_file *file)
{
    struct vkd3d_events *events = xcalloc(1, sizeof(*events));

    events->path = file->path;
    events->stream = text_stream_create(file);
    events->tokener = json_tokener_new_ex(MAX_EVENT_DEPTH);
    if (events->tokener)
        json_tokener_set_flags(events->tokener,
                               JSON_TOKENER_STRICT | JSON_TOKENER_ALLOW_TRAILING_CHARS);
    return events;
}

void vkd3d_events_destroy(struct vkd3d_events *events)
{
    if (!events)
        return;
    if (events->tokener)
        json_tokener_free(events->tokener);
    json_object_put(events->object);
    text_stream_destroy(events->stream);
    vec_finish(&events->window);
    free(events);
}

/* Lines are joined, since a formatter spreads an event over several. */
static bool add_line(struct vkd3d_events *events)
{
    struct cursor line;

    if (!text_stream_next(events->stream, &line))
        return false;
    vec_reserve(&events->window, line.left + 1);
    events->window.count -= events->at;
    memmove(events->window.items, events->window.items + events->at, events->window.count);
    events->at = 0;
    vec_append(&events->window, line.at, line.left);
    events->size += line.left + 1;
    return true;
}

static bool skip_to(struct vkd3d_events *events, char byte, uint64_t limit)
{
    do {
        size_t left = events->window.count - events->at;
        const char *found = left ? memchr(events->window.items + events->at, byte, left) : NULL;
        events->at = found ? (size_t)(found - events->window.items) : events->window.count;
        if (found)
            return events->size - (events->window.count - events->at) < limit;
    } while (events->size < limit && add_line(events));
    return false;
}

/* An event that was cut short runs on into the next, so after a failure only its brace is passed.
 */
static struct json_object *parse_object(struct vkd3d_events *events)
{
    size_t fed = 0;

    json_tokener_reset(events->tokener);
    do {
        size_t size = MIN(events->window.count - events->at, MAX_EVENT_SIZE) - fed;
        struct json_object *object = json_tokener_parse_ex(
            events->tokener, events->window.items + events->at + fed, (int)size);
        if (object) {
            events->at += fed + json_tokener_get_parse_end(events->tokener);
            return object;
        }
        fed += size;
    } while (json_tokener_get_error(events->tokener) == json_tokener_continue &&
             fed < MAX_EVENT_SIZE && add_line(events));
    events->at++;
    return NULL;
}

static const char *get_text(const struct json_object *object, const char *key)
{
    struct json_object *value = json_object_object_get(object, key);

    return json_object_is_type(value, json_type_string) ? json_object_get_string(value) : "";
}

static bool get_time(const struct json_object *object, const char *key, int64_t *time_ns)
{
    const struct json_object *value = json_object_object_get(object, key);
    double ns = json_object_get_double(value) * 1000;

    if (!json_object_is_type(value, json_type_double) && !json_object_is_type(value, json_type_int))
        return false;
    const int64_t limit_ns = MAX_TIME_NS / 4;
    if (!(fabs(ns) < (double)limit_ns))
        return false;
    *time_ns = ns > 0 ? llround(ns) : 0;
    return true;
}

static bool read_event(const struct json_object *object, struct vkd3d_event *event)
{
    int64_t duration_ns = 0;

    *event = (struct vkd3d_event){
        .name = get_text(object, "name"),
        .pid = get_text(object, "pid"),
        .tid = get_text(object, "tid"),
    };
    if (!*event->tid || !get_time(object, "ts", &event->begin_ns) ||
        (!strcmp(get_text(object, "ph"), "X") && !get_time(object, "dur", &duration_ns)))
        return false;
    event->end_ns = event->begin_ns + duration_ns;
    return true;
}

bool vkd3d_events_next(struct vkd3d_events *events, uint64_t limit, struct vkd3d_event *event)
{
    /* A viewer saves the array inside an object. */
    events->in_array = events->in_array || (events->tokener && skip_to(events, '[', limit));

    while (events->in_array && skip_to(events, '{', limit)) {
        uint64_t line = text_stream_line_count(events->stream);

        json_object_put(events->object);
        events->object = parse_object(events);
        if (events->object && read_event(events->object, event))
            return true;
        if (!events->damaged++)
            events->first_damaged_line = line;
    }
    return false;
}

void vkd3d_events_report(const struct vkd3d_events *events)
{
    if (events->damaged)
        message("%s: an event in line %" PRIu64
                " is damaged or unfinished; skipped %s of that kind",
                events->path, events->first_damaged_line, text_count(events->damaged).text);
}
