/* What the GPU says of itself. */
#include "internal.h"

#include <stdio.h>

#define MAX_EXTENSIONS 512

/* manifest.json lists these too, or the loader would refuse them. */
static const char *const faked_extensions[] = {
    "VK_EXT_memory_budget",
    "VK_EXT_present_timing",
    "VK_EXT_shader_module_identifier",
    "VK_GOOGLE_display_timing",
    "VK_KHR_calibrated_timestamps",
    "VK_KHR_external_fence_fd",
    "VK_KHR_external_semaphore_fd",
    "VK_KHR_internally_synchronized_queues",
    "VK_KHR_performance_query",
    "VK_KHR_present_id",
    "VK_KHR_present_id2",
    "VK_KHR_present_wait",
};

bool extension_is_hidden(const char *name)
{
    return (strcmp(name, "VK_EXT_calibrated_timestamps") == 0 && !settings.ext_calibration) ||
           (strcmp(name, "VK_KHR_calibrated_timestamps") == 0 && !settings.khr_calibration);
}

static bool is_faked(const char *name)
{
    for (size_t i = 0; i < COUNT(faked_extensions); i++) {
        if (strcmp(faked_extensions[i], name) == 0)
            return true;
    }
    return false;
}

static VkResult enumerate(const void *items, uint32_t total, size_t size, uint32_t *count,
                          void *out)
{
    if (!out || *count > total)
        *count = total;
    if (out)
        memcpy(out, items, *count * size);
    return *count < total ? VK_INCOMPLETE : VK_SUCCESS;
}

static VkResult enumerate_extensions(VkPhysicalDevice physical, const char *layer, uint32_t *count,
                                     VkExtensionProperties *out)
{
    const struct instance *instance = instance_of(physical);
    if (layer)
        return instance->EnumerateDeviceExtensionProperties(physical, layer, count, out);

    VkExtensionProperties *all = allocate(MAX_EXTENSIONS + COUNT(faked_extensions), sizeof(*all));
    uint32_t real_count = MAX_EXTENSIONS, total = 0;
    instance->EnumerateDeviceExtensionProperties(physical, NULL, &real_count, all);
    for (uint32_t i = 0; i < real_count; i++) {
        if (!is_faked(all[i].extensionName) && !extension_is_hidden(all[i].extensionName))
            all[total++] = all[i];
    }
    for (size_t i = 0; i < COUNT(faked_extensions); i++) {
        if (extension_is_hidden(faked_extensions[i]))
            continue;
        snprintf(all[total].extensionName, VK_MAX_EXTENSION_NAME_SIZE, "%s", faked_extensions[i]);
        all[total++].specVersion = 1;
    }
    VkResult result = enumerate(all, total, sizeof(*all), count, out);
    free(all);
    return result;
}

static void get_properties(VkPhysicalDevice physical, VkPhysicalDeviceProperties *properties)
{
    instance_of(physical)->GetPhysicalDeviceProperties(physical, properties);
    properties->vendorID = settings.vendor;
    if (!settings.is_cpu)
        properties->deviceType = VK_PHYSICAL_DEVICE_TYPE_DISCRETE_GPU;
    properties->limits.timestampPeriod = settings.period_ns;
    for (uint32_t i = 0; i < settings.family_count; i++) {
        if (!settings.families[i].timestampValidBits)
            properties->limits.timestampComputeAndGraphics = VK_FALSE;
    }
}

static void get_properties2(VkPhysicalDevice physical, VkPhysicalDeviceProperties2 *properties)
{
    instance_of(physical)->GetPhysicalDeviceProperties2(physical, properties);
    get_properties(physical, &properties->properties);
}

static void get_features(VkPhysicalDevice physical, VkPhysicalDeviceFeatures *features)
{
    instance_of(physical)->GetPhysicalDeviceFeatures(physical, features);
    features->sparseBinding = VK_TRUE;
}

static void get_features2(VkPhysicalDevice physical, VkPhysicalDeviceFeatures2 *features)
{
    instance_of(physical)->GetPhysicalDeviceFeatures2(physical, features);
    get_features(physical, &features->features);

#define OFFER(type, Type, member)                                                                  \
    do {                                                                                           \
        VkPhysicalDevice##Type *found =                                                            \
            chain_find(features->pNext, VK_STRUCTURE_TYPE_PHYSICAL_DEVICE_##type);                 \
        if (found)                                                                                 \
            found->member = VK_TRUE;                                                               \
    } while (0)
    OFFER(VULKAN_1_1_FEATURES, Vulkan11Features, protectedMemory);
    OFFER(PROTECTED_MEMORY_FEATURES, ProtectedMemoryFeatures, protectedMemory);
    OFFER(PRESENT_ID_FEATURES_KHR, PresentIdFeaturesKHR, presentId);
    OFFER(PRESENT_WAIT_FEATURES_KHR, PresentWaitFeaturesKHR, presentWait);
    OFFER(PRESENT_ID_2_FEATURES_KHR, PresentId2FeaturesKHR, presentId2);
    OFFER(PRESENT_TIMING_FEATURES_EXT, PresentTimingFeaturesEXT, presentTiming);
    OFFER(SHADER_MODULE_IDENTIFIER_FEATURES_EXT, ShaderModuleIdentifierFeaturesEXT,
          shaderModuleIdentifier);
    OFFER(INTERNALLY_SYNCHRONIZED_QUEUES_FEATURES_KHR, InternallySynchronizedQueuesFeaturesKHR,
          internallySynchronizedQueues);
#undef OFFER
}

static void get_families(VkPhysicalDevice physical, uint32_t *count, VkQueueFamilyProperties *out)
{
    enumerate(settings.families, settings.family_count, sizeof(*out), count, out);
}

static void get_families2(VkPhysicalDevice physical, uint32_t *count, VkQueueFamilyProperties2 *out)
{
    if (!out || *count > settings.family_count)
        *count = settings.family_count;
    for (uint32_t i = 0; out && i < *count; i++)
        out[i].queueFamilyProperties = settings.families[i];
}

static void get_memory_properties2(VkPhysicalDevice physical,
                                   VkPhysicalDeviceMemoryProperties2 *out)
{
    VkPhysicalDeviceMemoryBudgetPropertiesEXT *budget =
        chain_find(out->pNext, VK_STRUCTURE_TYPE_PHYSICAL_DEVICE_MEMORY_BUDGET_PROPERTIES_EXT);

    instance_of(physical)->GetPhysicalDeviceMemoryProperties2(physical, out);
    for (uint32_t i = 0; budget && i < VK_MAX_MEMORY_HEAPS; i++) {
        /* lavapipe has one heap. */
        budget->heapBudget[i] = i == 0 ? out->memoryProperties.memoryHeaps[0].size / 2 : 0;
        budget->heapUsage[i] = i == 0 ? memory_in_use() : 0;
    }
}

static VkResult get_surface_support(VkPhysicalDevice physical, uint32_t family,
                                    VkSurfaceKHR surface, VkBool32 *out)
{
    return instance_of(physical)->GetPhysicalDeviceSurfaceSupportKHR(physical, 0, surface, out);
}

static VkResult get_time_domains(VkPhysicalDevice physical, uint32_t *count, VkTimeDomainEXT *out)
{
    static const VkTimeDomainEXT domains[] = {
        VK_TIME_DOMAIN_DEVICE_EXT,          VK_TIME_DOMAIN_CLOCK_MONOTONIC_RAW_EXT,
        VK_TIME_DOMAIN_CLOCK_MONOTONIC_EXT, VK_TIME_DOMAIN_PRESENT_STAGE_LOCAL_EXT,
        VK_TIME_DOMAIN_SWAPCHAIN_LOCAL_EXT,
    };
    VkTimeDomainEXT offered[COUNT(domains)];
    uint32_t total = 0;

    for (size_t i = 0; i < COUNT(domains); i++) {
        if (clock_offers(domains[i]))
            offered[total++] = domains[i];
    }
    return enumerate(offered, total, sizeof(*out), count, out);
}

static void get_external_semaphore(VkPhysicalDevice physical,
                                   const VkPhysicalDeviceExternalSemaphoreInfo *info,
                                   VkExternalSemaphoreProperties *out)
{
    out->compatibleHandleTypes = info->handleType & VK_EXTERNAL_SEMAPHORE_HANDLE_TYPE_OPAQUE_FD_BIT;
    out->exportFromImportedHandleTypes = out->compatibleHandleTypes;
    out->externalSemaphoreFeatures = !out->compatibleHandleTypes
                                         ? 0
                                         : VK_EXTERNAL_SEMAPHORE_FEATURE_EXPORTABLE_BIT |
                                               VK_EXTERNAL_SEMAPHORE_FEATURE_IMPORTABLE_BIT;
}

static void get_external_fence(VkPhysicalDevice physical,
                               const VkPhysicalDeviceExternalFenceInfo *info,
                               VkExternalFenceProperties *out)
{
    out->compatibleHandleTypes = info->handleType & VK_EXTERNAL_FENCE_HANDLE_TYPE_OPAQUE_FD_BIT;
    out->exportFromImportedHandleTypes = out->compatibleHandleTypes;
    out->externalFenceFeatures =
        !out->compatibleHandleTypes
            ? 0
            : VK_EXTERNAL_FENCE_FEATURE_EXPORTABLE_BIT | VK_EXTERNAL_FENCE_FEATURE_IMPORTABLE_BIT;
}

const struct hook physical_device_hooks[] = {
    HOOK(EnumerateDeviceExtensionProperties, enumerate_extensions),
    HOOK(GetPhysicalDeviceProperties, get_properties),
    HOOK_KHR(GetPhysicalDeviceProperties2, get_properties2),
    HOOK(GetPhysicalDeviceFeatures, get_features),
    HOOK_KHR(GetPhysicalDeviceFeatures2, get_features2),
    HOOK(GetPhysicalDeviceQueueFamilyProperties, get_families),
    HOOK_KHR(GetPhysicalDeviceQueueFamilyProperties2, get_families2),
    HOOK_KHR(GetPhysicalDeviceMemoryProperties2, get_memory_properties2),
    HOOK(GetPhysicalDeviceSurfaceSupportKHR, get_surface_support),
    HOOK_KHR(GetPhysicalDeviceExternalSemaphoreProperties, get_external_semaphore),
    HOOK_KHR(GetPhysicalDeviceExternalFenceProperties, get_external_fence),
    FAKE(GetPhysicalDeviceCalibrateableTimeDomainsEXT, get_time_domains,
         "VK_EXT_calibrated_timestamps"),
    FAKE(GetPhysicalDeviceCalibrateableTimeDomainsKHR, get_time_domains,
         "VK_KHR_calibrated_timestamps"),
    {0},
};
