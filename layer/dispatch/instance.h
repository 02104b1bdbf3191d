/* The layer's side of a VkInstance. It does not change after vkCreateInstance(). */
#pragma once

#include <stdbool.h>

#include "common/settings.h"
#include "dispatch/functions.h"

struct instance {
    VkInstance handle;
    uint32_t api_version;
    struct settings settings;
    bool debug_utils;

    char application_name[256], engine_name[256];
    uint32_t application_version, engine_version;

    PFN_vkGetInstanceProcAddr GetInstanceProcAddr;
    PFN_vkDestroyInstance DestroyInstance;
    PFN_vkEnumerateDeviceExtensionProperties EnumerateDeviceExtensionProperties;
    PFN_vkGetPhysicalDeviceProperties GetPhysicalDeviceProperties;
    PFN_vkGetPhysicalDeviceMemoryProperties GetPhysicalDeviceMemoryProperties;
    PFN_vkGetPhysicalDeviceQueueFamilyProperties GetPhysicalDeviceQueueFamilyProperties;
    /* These may be NULL. */
    PFN_vkGetPhysicalDeviceFeatures2 GetPhysicalDeviceFeatures2, GetPhysicalDeviceFeatures2KHR;
    PFN_vkGetPhysicalDeviceProperties2 GetPhysicalDeviceProperties2;
    PFN_vkGetPhysicalDeviceMemoryProperties2 GetPhysicalDeviceMemoryProperties2;
    PFN_vkGetPhysicalDeviceCalibrateableTimeDomainsEXT GetTimeDomainsEXT, GetTimeDomainsKHR;
    PFN_vkGetPhysicalDeviceSurfaceCapabilities2KHR GetSurfaceCapabilities2;
#define X(name) PFN_vk##name name;
    SURFACE_HOOKS(X)
#undef X
};

/* The loader's table pointer, which an instance shares with its physical devices, and a device
 * with its queues and command buffers. */
static inline uint64_t dispatch_key(const void *handle)
{
    return POINTER_BITS(*(void *const *)handle);
}

/* Returns false if memory ran out. */
bool instance_register(struct instance *instance);
void instance_unregister(const struct instance *instance);
/* Takes a VkInstance or a VkPhysicalDevice. */
struct instance *instance_from(const void *handle);

static inline bool instance_has_marks(const struct instance *instance)
{
    return instance->debug_utils || instance->settings.render_passes;
}

bool names_contain(const char *const *names, uint32_t count, const char *name);
