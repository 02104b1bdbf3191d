#include "dispatch/device.h"

static struct handle_map devices;

bool device_register(struct device *device)
{
    return handle_map_set(&devices, dispatch_key(device->handle), POINTER_BITS(device));
}

void device_unregister(const struct device *device)
{
    handle_map_remove(&devices, dispatch_key(device->handle));
}

struct device *device_from(const void *handle)
{
    return handle_map_get(&devices, dispatch_key(handle));
}
