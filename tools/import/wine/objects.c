#include "import/wine/objects.h"

/* Beyond this, the older half is forgotten. */
#define MAX_PENDING 64

struct pending_signal {
    slice_id slice;
    uint32_t count;
};

struct wine_object {
    VEC(struct pending_signal) pending; /* signals that no wait has taken, oldest first */
    slice_id latest;
    slice_id cleared; /* signals up to this one are over for a wait that begins later */
    bool counts;      /* it is a semaphore */
};

void wine_objects_finish(struct wine_objects *objects)
{
    vec_foreach (object, &objects->objects)
        vec_finish(&object->pending);
    vec_finish(&objects->objects);
    map_finish(&objects->by_handle);
    map_finish(&objects->by_identity);
}

static struct wine_object *find(const struct wine_objects *objects, struct wine_handle handle)
{
    uint32_t number = map_get(&objects->by_handle, handle.handle, handle.pid);

    return number ? &objects->objects.items[number - 1] : NULL;
}

static struct wine_object *add(struct wine_objects *objects, struct wine_handle handle)
{
    vec_push(&objects->objects, (struct wine_object){0});
    map_put(&objects->by_handle, handle.handle, handle.pid, (uint32_t)objects->objects.count);
    return vec_last(&objects->objects);
}

static void forget(struct wine_object *object, size_t first, size_t count)
{
    struct pending_signal *gap = object->pending.items + first;

    object->pending.count -= count;
    memmove(gap, gap + count, (object->pending.count - first) * sizeof(*gap));
}

static void add_pending(struct wine_object *object, struct pending_signal signal)
{
    if (object->pending.count == MAX_PENDING)
        forget(object, 0, MAX_PENDING / 2);
    vec_push(&object->pending, signal);
    object->latest = signal.slice;
}

void wine_objects_signal(struct wine_objects *objects, struct wine_handle handle,
                         enum wine_signal kind, uint32_t count, slice_id slice)
{
    struct wine_object *object = find(objects, handle);

    if (!object)
        object = add(objects, handle);
    object->counts = kind == WINE_SIGNAL_SEMAPHORE;

    /* Only the last release of a recursive mutex frees it. */
    if (kind == WINE_SIGNAL_MUTEX)
        object->pending.count = 0;
    if (kind != WINE_SIGNAL_RESET && count)
        add_pending(object, (struct pending_signal){slice, count});
    if (kind == WINE_SIGNAL_RESET || kind == WINE_SIGNAL_PULSE)
        object->cleared = object->latest;
}

void wine_objects_close(struct wine_objects *objects, struct wine_handle handle)
{
    if (find(objects, handle))
        map_put(&objects->by_handle, handle.handle, handle.pid, 0);
}

void wine_objects_identify(struct wine_objects *objects, struct wine_handle handle,
                           uint32_t identity)
{
    uint32_t number = map_get(&objects->by_identity, identity, 0);
    const struct wine_object *own = find(objects, handle);

    if (!number) {
        own = own ? own : add(objects, handle);
        map_put(&objects->by_identity, identity, 0, (uint32_t)(own - objects->objects.items) + 1);
        return;
    }

    /* The first signal through a handle is logged before the handle is looked up. */
    struct wine_object *shared = &objects->objects.items[number - 1];
    if (own && own->pending.count && own->latest > shared->latest) {
        add_pending(shared, *vec_last(&own->pending));
        shared->counts = own->counts;
    }
    map_put(&objects->by_handle, handle.handle, handle.pid, number);
}

/* A signal from before the wait is the cause only if none came during it, since it would have ended
 * the wait at once. */
static size_t first_cause(const struct wine_object *object, slice_id since)
{
    size_t index;

    vec_partition(index, &object->pending, signal, signal->slice < since);
    if (index == object->pending.count && object->latest < since)
        vec_partition(index, &object->pending, signal, signal->slice <= object->cleared);
    return index;
}

slice_id wine_objects_take(struct wine_objects *objects, struct wine_handle handle, slice_id since)
{
    struct wine_object *object = find(objects, handle);

    if (!object)
        return 0;

    /* One signal of a manual-reset event ends many waits. */
    size_t index = first_cause(object, since);
    if (index == object->pending.count)
        return !object->counts && object->latest >= since ? object->latest : 0;

    struct pending_signal *signal = &object->pending.items[index];
    slice_id slice = signal->slice;
    if (!object->counts)
        object->pending.count = 0;
    else if (!--signal->count)
        forget(object, index, 1);
    return slice;
}
