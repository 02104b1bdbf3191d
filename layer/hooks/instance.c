/* The life of a VkInstance, and the settings that it is made with. */
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "dispatch/instance.h"
#include "gpu_timing/monitor.h"
#include "settings/layer_settings.h"
#include "util/chain.h"

/* The link is the loader's own structure, which each layer is meant to advance. */
static VkLayerInstanceCreateInfo *find_link(const VkInstanceCreateInfo *info)
{
    chain_foreach (item, info->pNext) {
        VkLayerInstanceCreateInfo *link = (VkLayerInstanceCreateInfo *)item;
        if (item->sType == VK_STRUCTURE_TYPE_LOADER_INSTANCE_CREATE_INFO &&
            link->function == VK_LAYER_LINK_INFO)
            return link;
    }
    return NULL;
}

static void describe(struct instance *instance, const VkInstanceCreateInfo *info)
{
    static const VkApplicationInfo none;
    const VkApplicationInfo *app = info->pApplicationInfo ? info->pApplicationInfo : &none;
    struct settings asked = settings_default();

    instance->api_version = app->apiVersion ? app->apiVersion : VK_API_VERSION_1_0;
    instance->application_version = app->applicationVersion;
    instance->engine_version = app->engineVersion;
    snprintf(instance->application_name, sizeof(instance->application_name), "%s",
             app->pApplicationName ? app->pApplicationName : "");
    snprintf(instance->engine_name, sizeof(instance->engine_name), "%s",
             app->pEngineName ? app->pEngineName : "");

    instance->debug_utils =
        names_contain(info->ppEnabledExtensionNames, info->enabledExtensionCount,
                      VK_EXT_DEBUG_UTILS_EXTENSION_NAME);

    layer_settings_apply(&asked, info->pNext);
    instance->settings = settings_read(&asked);
}

static bool enables(const VkInstanceCreateInfo *info, const char *extension)
{
    return names_contain(info->ppEnabledExtensionNames, info->enabledExtensionCount, extension);
}

static void load_functions(struct instance *instance, const VkLayerInstanceLink *next,
                           const VkInstanceCreateInfo *info)
{
    VkInstance handle = instance->handle;
    PFN_vkGetInstanceProcAddr get = instance->GetInstanceProcAddr;

#define LOAD(member, name) instance->member = (__typeof__(instance->member))get(handle, name)
    LOAD(DestroyInstance, "vkDestroyInstance");
    LOAD(EnumerateDeviceExtensionProperties, "vkEnumerateDeviceExtensionProperties");
    LOAD(GetPhysicalDeviceProperties, "vkGetPhysicalDeviceProperties");
    LOAD(GetPhysicalDeviceMemoryProperties, "vkGetPhysicalDeviceMemoryProperties");
    LOAD(GetPhysicalDeviceQueueFamilyProperties, "vkGetPhysicalDeviceQueueFamilyProperties");
    if (instance->api_version >= VK_API_VERSION_1_1) {
        LOAD(GetPhysicalDeviceProperties2, "vkGetPhysicalDeviceProperties2");
        LOAD(GetPhysicalDeviceMemoryProperties2, "vkGetPhysicalDeviceMemoryProperties2");
    } else if (enables(info, VK_KHR_GET_PHYSICAL_DEVICE_PROPERTIES_2_EXTENSION_NAME)) {
        LOAD(GetPhysicalDeviceProperties2, "vkGetPhysicalDeviceProperties2KHR");
        LOAD(GetPhysicalDeviceMemoryProperties2, "vkGetPhysicalDeviceMemoryProperties2KHR");
    }
    LOAD(GetPhysicalDeviceFeatures2, "vkGetPhysicalDeviceFeatures2");
    LOAD(GetPhysicalDeviceFeatures2KHR, "vkGetPhysicalDeviceFeatures2KHR");
    if (enables(info, VK_KHR_GET_SURFACE_CAPABILITIES_2_EXTENSION_NAME))
        LOAD(GetSurfaceCapabilities2, "vkGetPhysicalDeviceSurfaceCapabilities2KHR");
#define X(name) LOAD(name, "vk" #name);
    SURFACE_HOOKS(X)
#undef X
    LOAD(GetTimeDomainsEXT, "vkGetPhysicalDeviceCalibrateableTimeDomainsEXT");
    LOAD(GetTimeDomainsKHR, "vkGetPhysicalDeviceCalibrateableTimeDomainsKHR");

    /* A loader older than an extension reaches its functions only this way. */
    get = next->pfnNextGetPhysicalDeviceProcAddr;
    if (get && !instance->GetTimeDomainsKHR)
        LOAD(GetTimeDomainsKHR, "vkGetPhysicalDeviceCalibrateableTimeDomainsKHR");
#undef LOAD
}

/* Adds to a copy of the game's request what the layer's device extensions depend on. Returns the
 * new list of names for the caller to free, or NULL without memory. */
static const char **add_extensions(VkInstanceCreateInfo *info, const struct instance *instance)
{
    const char *properties2 = VK_KHR_GET_PHYSICAL_DEVICE_PROPERTIES_2_EXTENSION_NAME;
    const char *capabilities2 = VK_KHR_GET_SURFACE_CAPABILITIES_2_EXTENSION_NAME;
    const char **names = calloc(info->enabledExtensionCount + 2, sizeof(*names));

    if (!names)
        return NULL;
    for (uint32_t i = 0; i < info->enabledExtensionCount; i++)
        names[i] = info->ppEnabledExtensionNames[i];
    info->ppEnabledExtensionNames = names;
    if (instance->api_version < VK_API_VERSION_1_1 && !enables(info, properties2))
        names[info->enabledExtensionCount++] = properties2;
    if (instance->settings.present_timing && enables(info, VK_KHR_SURFACE_EXTENSION_NAME) &&
        !enables(info, capabilities2))
        names[info->enabledExtensionCount++] = capabilities2;
    return names;
}

VkResult qprof_CreateInstance(const VkInstanceCreateInfo *info,
                              const VkAllocationCallbacks *allocator, VkInstance *handle)
{
    VkLayerInstanceCreateInfo *link = find_link(info);
    if (!link)
        return VK_ERROR_INITIALIZATION_FAILED;

    struct instance *instance = calloc(1, sizeof(*instance));
    if (!instance)
        return VK_ERROR_OUT_OF_HOST_MEMORY;
    describe(instance, info);

    const VkLayerInstanceLink *next = link->u.pLayerInfo;
    instance->GetInstanceProcAddr = next->pfnNextGetInstanceProcAddr;
    PFN_vkCreateInstance create =
        (PFN_vkCreateInstance)instance->GetInstanceProcAddr(NULL, "vkCreateInstance");
    VkInstanceCreateInfo used = *info;
    const char **names = add_extensions(&used, instance);
    VkResult result = VK_ERROR_EXTENSION_NOT_PRESENT;
    /* LLP_LAYER_21: the loader's terminator reads this, and a failed attempt may clear it. */
    VkInstance from_loader = *handle;

    /* A layer cannot ask whether an instance extension exists, so it tries. */
    if (used.enabledExtensionCount > info->enabledExtensionCount) {
        link->u.pLayerInfo = next->pNext;
        result = create(&used, allocator, handle);
    }
    if (result == VK_ERROR_EXTENSION_NOT_PRESENT) {
        link->u.pLayerInfo = next->pNext;
        *handle = from_loader;
        used = *info;
        result = create(info, allocator, handle);
    }
    if (result != VK_SUCCESS)
        goto free_instance;

    instance->handle = *handle;
    load_functions(instance, next, &used);
    if (!instance_register(instance)) {
        result = VK_ERROR_OUT_OF_HOST_MEMORY;
        goto destroy_instance;
    }
    free(names);
    monitor_stop_at_exit();
    return VK_SUCCESS;

destroy_instance:
    instance->DestroyInstance(*handle, allocator);
free_instance:
    free(names);
    free(instance);
    return result;
}

void qprof_DestroyInstance(VkInstance handle, const VkAllocationCallbacks *allocator)
{
    struct instance *instance = handle ? instance_from(handle) : NULL;

    if (!instance)
        return;
    instance_unregister(instance);
    monitor_forget_instance(instance);
    instance->DestroyInstance(handle, allocator);
    free(instance);
}
