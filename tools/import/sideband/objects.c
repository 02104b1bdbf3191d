#include "import/sideband/objects.h"

#define EVENT_NAME 0

void objects_add_event(struct objects *objects, const struct sb_object *record)
{
    if (record->event != EVENT_NAME)
        vec_push(&objects->events,
                 (struct object_event){*record, 0, (uint32_t)objects->events.count});
}

void objects_add_name(struct objects *objects, const struct sb_name *record, string_id name)
{
    struct sb_object event = {
        .time_ns = record->time_ns,
        .handle = record->handle,
        .device = record->device,
        .object_type = record->object_type,
    };

    vec_push(&objects->events, (struct object_event){event, name, (uint32_t)objects->events.count});
}

static struct object_key key_of(const struct object_event *event)
{
    return (struct object_key){event->record.handle, event->record.device,
                               event->record.object_type};
}

static int compare_keys(struct object_key a, struct object_key b)
{
    if (a.handle != b.handle)
        return COMPARE(a.handle, b.handle);
    return a.device != b.device ? COMPARE(a.device, b.device) : COMPARE(a.type, b.type);
}

static int compare_events(const void *a, const void *b)
{
    const struct object_event *left = a, *right = b;
    int order = compare_keys(key_of(left), key_of(right));

    if (!order)
        order = COMPARE(left->record.time_ns, right->record.time_ns);
    return order ? order : COMPARE(left->order, right->order);
}

/* An object without a creation record, such as a command buffer, begins with its first event: an
 * earlier use of the handle may have been another's. */
void objects_index(struct objects *objects)
{
    vec_sort(&objects->events, compare_events);

    for (uint32_t i = 0; i < objects->events.count; i++) {
        const struct sb_object *record = &objects->events.items[i].record;
        struct object_key key = key_of(&objects->events.items[i]);
        struct object *last = objects->lives.count ? vec_last(&objects->lives) : NULL;
        bool created = record->event == SB_OBJECT_CREATED;

        if (created || !last || compare_keys(last->key, key) || last->end_ns != INT64_MAX) {
            vec_push(&objects->lives, (struct object){
                                          .key = key,
                                          .begin_ns = record->time_ns,
                                          .end_ns = INT64_MAX,
                                          .value = record->value,
                                          .detail = record->detail,
                                          .created = created,
                                          .timeline = record->flags & SB_OBJECT_TIMELINE,
                                          .under_gamescope = record->flags & SB_OBJECT_GAMESCOPE,
                                          .first_event = i,
                                      });
            last = vec_last(&objects->lives);
        }
        last->event_count++;
        last->imported |= record->event == SB_OBJECT_IMPORTED;
        last->exported |= record->event == SB_OBJECT_EXPORTED;
        if (record->event == SB_OBJECT_ON_SURFACE)
            last->surface = record->value;
        if (record->event == SB_OBJECT_DESTROYED) {
            last->end_ns = record->time_ns;
            last->present_count = record->value;
        }
    }
}

void objects_finish(struct objects *objects)
{
    vec_finish(&objects->events);
    vec_finish(&objects->lives);
}

static bool comes_after(const struct object *object, struct object_key key, int64_t time_ns)
{
    int order = compare_keys(object->key, key);

    return order ? order > 0 : object->begin_ns > time_ns;
}

const struct object *objects_find(const struct objects *objects, struct object_key key,
                                  int64_t time_ns)
{
    size_t after;

    SEARCH_FIRST(after, objects->lives.count,
                 comes_after(&objects->lives.items[after], key, time_ns));
    if (!after)
        return NULL;

    const struct object *object = &objects->lives.items[after - 1];
    return !compare_keys(object->key, key) && time_ns <= object->end_ns ? object : NULL;
}

string_id object_name(const struct objects *objects, const struct object *object, int64_t time_ns)
{
    if (!object)
        return 0;

    const struct object_event *events = &objects->events.items[object->first_event];
    size_t after;

    SEARCH_FIRST(after, object->event_count, events[after].record.time_ns > time_ns);
    for (size_t i = after; i--;) {
        if (events[i].record.event == EVENT_NAME)
            return events[i].name;
    }
    for (size_t i = after; i < object->event_count; i++) {
        if (events[i].record.event == EVENT_NAME)
            return events[i].name;
    }
    return 0;
}
