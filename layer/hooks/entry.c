/* What the loader sees: one exported function, and the look-up of hooks by name. */
#include <string.h>

#include "dispatch/device.h"
#include "dispatch/instance.h"

struct hook {
    const char *name;
    PFN_vkVoidFunction function;
};

#define X(name) {"vk" #name, (PFN_vkVoidFunction)qprof_##name},
static const struct hook instance_hooks[] = {INSTANCE_HOOKS(X){0}};
static const struct hook optional_hooks[] = {PHYSICAL_DEVICE_HOOKS(X) SURFACE_HOOKS(X){0}};
static const struct hook device_hooks[] = {ALWAYS_HOOKED{0}};
static const struct hook command_hooks[] = {COMMAND_HOOKS(X){0}};
#undef X

static PFN_vkVoidFunction find_hook(const struct hook *hooks, const char *name)
{
    while (hooks->name && strcmp(hooks->name, name) != 0)
        hooks++;
    return hooks->function;
}

/* A function that the rest of the chain lacks must stay NULL: games test for features that way. */
static PFN_vkVoidFunction intercept(const struct instance *instance, const char *name,
                                    PFN_vkVoidFunction next)
{
    PFN_vkVoidFunction hook = next ? find_hook(device_hooks, name) : NULL;

    if (next && !hook && instance_has_marks(instance))
        hook = find_hook(command_hooks, name);
    return hook ? hook : next;
}

PFN_vkVoidFunction qprof_GetInstanceProcAddr(VkInstance handle, const char *name)
{
    PFN_vkVoidFunction hook = find_hook(instance_hooks, name);

    if (hook || !handle)
        return hook;

    struct instance *instance = instance_from(handle);
    PFN_vkVoidFunction next = instance ? instance->GetInstanceProcAddr(handle, name) : NULL;

    hook = next ? find_hook(optional_hooks, name) : NULL;
    return hook ? hook : intercept(instance, name, next);
}

PFN_vkVoidFunction qprof_GetDeviceProcAddr(VkDevice handle, const char *name)
{
    struct device *device = handle ? device_from(handle) : NULL;

    if (!device || device_features_hide_function(&device->features, name))
        return NULL;
    return intercept(device->instance, name, device->vk.GetDeviceProcAddr(handle, name));
}

__attribute__((visibility("default"))) VkResult
vkNegotiateLoaderLayerInterfaceVersion(VkNegotiateLayerInterface *interface)
{
    if (interface->loaderLayerInterfaceVersion < 2)
        return VK_ERROR_INITIALIZATION_FAILED;

    interface->loaderLayerInterfaceVersion = 2;
    interface->pfnGetInstanceProcAddr = qprof_GetInstanceProcAddr;
    interface->pfnGetDeviceProcAddr = qprof_GetDeviceProcAddr;
    interface->pfnGetPhysicalDeviceProcAddr = NULL;
    return VK_SUCCESS;
}
