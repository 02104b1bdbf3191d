/* The game's Vulkan objects through time. A handle that is destroyed and reused is two objects, so
 * every look-up gives the time at which the handle was used. A zeroed table is empty. */
#pragma once

#include <stdbool.h>

#include "common/sideband.h"
#include "util/strtab.h"

struct object_key {
    uint64_t handle;
    uint32_t device, type;
};

struct object {
    struct object_key key;
    int64_t begin_ns, end_ns;
    uint64_t value; /* these two as in struct sb_object */
    uint32_t detail;
    uint64_t surface, present_count; /* of a swapchain; 0 if they were not recorded */
    bool created;                    /* its creation was recorded, so all the above is known */
    bool timeline, imported, exported;
    bool under_gamescope;
    uint32_t first_event, event_count;
};

struct object_event {
    struct sb_object record; /* with event 0 for a name */
    string_id name;
    uint32_t order;
};

struct objects {
    VEC(struct object_event) events;
    VEC(struct object) lives;
};

void objects_add_event(struct objects *objects, const struct sb_object *record);
void objects_add_name(struct objects *objects, const struct sb_name *record, string_id name);
/* Call once, between the last addition and the first look-up. */
void objects_index(struct objects *objects);
void objects_finish(struct objects *objects);

/* Returns NULL if the capture knows no such object then. */
const struct object *objects_find(const struct objects *objects, struct object_key key,
                                  int64_t time_ns);

/* Its name at that time, or else the first that it was given later, or 0. `object` may be NULL. */
string_id object_name(const struct objects *objects, const struct object *object, int64_t time_ns);

static inline size_t object_index(const struct objects *objects, const struct object *object)
{
    return (size_t)(object - objects->lives.items);
}
