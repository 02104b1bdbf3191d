#include "dispatch/instance.h"

#include <string.h>

#include "util/handle_map.h"

static struct handle_map instances;

struct instance *instance_from(const void *handle)
{
    return handle_map_get(&instances, dispatch_key(handle));
}

bool names_contain(const char *const *names, uint32_t count, const char *name)
{
    for (uint32_t i = 0; i < count; i++) {
        if (!strcmp(names[i], name))
            return true;
    }
    return false;
}

bool instance_register(struct instance *instance)
{
    return handle_map_set(&instances, dispatch_key(instance->handle), POINTER_BITS(instance));
}

void instance_unregister(const struct instance *instance)
{
    handle_map_remove(&instances, dispatch_key(instance->handle));
}
