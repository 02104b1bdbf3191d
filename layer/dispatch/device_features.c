#include "dispatch/device_features.h"

#include <stdlib.h>
#include <string.h>

#define MAX_ADDED_EXTENSIONS 8

struct builder {
    struct device_request *request;
    struct device_features features;
    const struct instance *instance;
    VkPhysicalDevice physical;
    uint32_t api_version;
    VkExtensionProperties *available;
    uint32_t available_count;
    size_t hidden_count;
};

static bool is_available(const struct builder *builder, const char *name)
{
    for (uint32_t i = 0; i < builder->available_count; i++) {
        if (!strcmp(builder->available[i].extensionName, name))
            return true;
    }
    return false;
}

static bool is_enabled(const struct builder *builder, const char *name)
{
    return names_contain(builder->request->extensions, builder->request->info.enabledExtensionCount,
                         name);
}

static void hide(struct builder *builder, const char *function)
{
    builder->features.hidden_functions[builder->hidden_count++] = function;
}

/* `function`, if not NULL, is the device function that the extension brings. */
static bool enable(struct builder *builder, const char *name, const char *function)
{
    if (is_enabled(builder, name))
        return true;
    if (!is_available(builder, name))
        return false;
    builder->request->extensions[builder->request->info.enabledExtensionCount++] = name;
    if (function)
        hide(builder, function);
    return true;
}

static bool domains_contain(const VkTimeDomainEXT *domains, uint32_t count, VkTimeDomainEXT domain)
{
    while (count && domains[count - 1] != domain)
        count--;
    return count;
}

static bool try_calibration(struct builder *builder, const char *extension, const char *function,
                            PFN_vkGetPhysicalDeviceCalibrateableTimeDomainsEXT get_domains)
{
    VkTimeDomainEXT domains[16];
    uint32_t count = ARRAY_SIZE(domains);
    struct device_features *features = &builder->features;

    if (!get_domains || !is_available(builder, extension) ||
        get_domains(builder->physical, &count, domains) < 0 ||
        !domains_contain(domains, count, VK_TIME_DOMAIN_DEVICE_EXT) ||
        !enable(builder, extension, function))
        return false;
    features->calibrate_function = function;
    features->calibrates_monotonic =
        domains_contain(domains, count, VK_TIME_DOMAIN_CLOCK_MONOTONIC_EXT);
    features->calibrates_present_stage =
        domains_contain(domains, count, VK_TIME_DOMAIN_PRESENT_STAGE_LOCAL_EXT);
    features->calibrates_swapchain =
        domains_contain(domains, count, VK_TIME_DOMAIN_SWAPCHAIN_LOCAL_EXT);
    return true;
}

/* EXT first, since every loader and layer below knows it. */
static void enable_calibration(struct builder *builder)
{
    if (!try_calibration(builder, VK_EXT_CALIBRATED_TIMESTAMPS_EXTENSION_NAME,
                         "vkGetCalibratedTimestampsEXT", builder->instance->GetTimeDomainsEXT))
        try_calibration(builder, VK_KHR_CALIBRATED_TIMESTAMPS_EXTENSION_NAME,
                        "vkGetCalibratedTimestampsKHR", builder->instance->GetTimeDomainsKHR);
}

/* The feature may be asked for in either of two structures, but not in both
 * (VUID-VkDeviceCreateInfo-pNext-02830). So if the game has one, its copy is changed. */
static bool enable_host_reset_feature(struct device_request *request)
{
    const void *chain = request->info.pNext;
    const void *holder = chain_find(chain, VK_STRUCTURE_TYPE_PHYSICAL_DEVICE_VULKAN_1_2_FEATURES);
    size_t offset = offsetof(VkPhysicalDeviceVulkan12Features, hostQueryReset);

    if (!holder) {
        holder = chain_find(chain, VK_STRUCTURE_TYPE_PHYSICAL_DEVICE_HOST_QUERY_RESET_FEATURES);
        offset = offsetof(VkPhysicalDeviceHostQueryResetFeatures, hostQueryReset);
    }
    if (!holder) {
        request->host_reset = (VkPhysicalDeviceHostQueryResetFeatures){
            VK_STRUCTURE_TYPE_PHYSICAL_DEVICE_HOST_QUERY_RESET_FEATURES, (void *)chain, VK_TRUE};
        request->info.pNext = &request->host_reset;
        return true;
    }
    if (*(const VkBool32 *)((const char *)holder + offset))
        return true;

    char *copy = chain_copy_through(chain, holder, request->chain, sizeof(request->chain));
    if (!copy)
        return false;
    *(VkBool32 *)(copy + offset) = VK_TRUE;
    request->info.pNext = request->chain;
    return true;
}

/* Both Vulkan 1.2 and the extension require the feature, so it need not be queried. */
static void enable_host_reset(struct builder *builder)
{
    bool core = builder->api_version >= VK_API_VERSION_1_2;
    const char *function = core ? "vkResetQueryPool" : "vkResetQueryPoolEXT";

    if ((core || enable(builder, VK_EXT_HOST_QUERY_RESET_EXTENSION_NAME, function)) &&
        enable_host_reset_feature(builder->request))
        builder->features.host_reset_function = function;
}

/* Ids must rise and each report comes once, so the layer cannot share these with the game. */
static bool leaves_presents_to_layer(const struct builder *builder)
{
    static const char *const extensions[] = {VK_KHR_PRESENT_ID_EXTENSION_NAME,
                                             VK_KHR_PRESENT_ID_2_EXTENSION_NAME,
                                             VK_GOOGLE_DISPLAY_TIMING_EXTENSION_NAME};
    static const VkStructureType features[] = {
        VK_STRUCTURE_TYPE_PHYSICAL_DEVICE_PRESENT_ID_FEATURES_KHR,
        VK_STRUCTURE_TYPE_PHYSICAL_DEVICE_PRESENT_WAIT_FEATURES_KHR,
        VK_STRUCTURE_TYPE_PHYSICAL_DEVICE_PRESENT_ID_2_FEATURES_KHR,
        VK_STRUCTURE_TYPE_PHYSICAL_DEVICE_PRESENT_TIMING_FEATURES_EXT,
    };

    for (size_t i = 0; i < ARRAY_SIZE(extensions); i++) {
        if (is_enabled(builder, extensions[i]))
            return false;
    }
    for (size_t i = 0; i < ARRAY_SIZE(features); i++) {
        if (chain_find(builder->request->info.pNext, features[i]))
            return false;
    }
    return is_enabled(builder, VK_KHR_SWAPCHAIN_EXTENSION_NAME);
}

static void query_features(const struct builder *builder, void *chain)
{
    VkPhysicalDeviceFeatures2 features = {.sType = VK_STRUCTURE_TYPE_PHYSICAL_DEVICE_FEATURES_2,
                                          .pNext = chain};

    if (builder->instance->api_version >= VK_API_VERSION_1_1)
        builder->instance->GetPhysicalDeviceFeatures2(builder->physical, &features);
    else
        builder->instance->GetPhysicalDeviceFeatures2KHR(builder->physical, &features);
}

static bool add_present_timing(struct builder *builder)
{
    struct device_request *request = builder->request;

    if (!builder->instance->GetSurfaceCapabilities2 ||
        !is_available(builder, VK_KHR_PRESENT_ID_2_EXTENSION_NAME) ||
        !is_available(builder, VK_EXT_PRESENT_TIMING_EXTENSION_NAME))
        return false;
    request->present_id2 = (VkPhysicalDevicePresentId2FeaturesKHR){
        .sType = VK_STRUCTURE_TYPE_PHYSICAL_DEVICE_PRESENT_ID_2_FEATURES_KHR};
    request->present_timing = (VkPhysicalDevicePresentTimingFeaturesEXT){
        .sType = VK_STRUCTURE_TYPE_PHYSICAL_DEVICE_PRESENT_TIMING_FEATURES_EXT,
        .pNext = &request->present_id2};
    query_features(builder, &request->present_timing);
    if (!request->present_id2.presentId2 || !request->present_timing.presentTiming ||
        !enable(builder, VK_KHR_CALIBRATED_TIMESTAMPS_EXTENSION_NAME,
                "vkGetCalibratedTimestampsKHR"))
        return false;

    enable(builder, VK_KHR_PRESENT_ID_2_EXTENSION_NAME, NULL);
    enable(builder, VK_EXT_PRESENT_TIMING_EXTENSION_NAME, "vkGetPastPresentationTimingEXT");
    hide(builder, "vkSetSwapchainPresentTimingQueueSizeEXT");
    hide(builder, "vkGetSwapchainTimingPropertiesEXT");
    hide(builder, "vkGetSwapchainTimeDomainPropertiesEXT");
    request->present_id2.pNext = (void *)request->info.pNext;
    request->info.pNext = &request->present_timing;
    return true;
}

static bool add_present_wait(struct builder *builder)
{
    struct device_request *request = builder->request;

    if (!is_available(builder, VK_KHR_PRESENT_ID_EXTENSION_NAME) ||
        !is_available(builder, VK_KHR_PRESENT_WAIT_EXTENSION_NAME))
        return false;
    request->present_id = (VkPhysicalDevicePresentIdFeaturesKHR){
        .sType = VK_STRUCTURE_TYPE_PHYSICAL_DEVICE_PRESENT_ID_FEATURES_KHR};
    request->present_wait = (VkPhysicalDevicePresentWaitFeaturesKHR){
        .sType = VK_STRUCTURE_TYPE_PHYSICAL_DEVICE_PRESENT_WAIT_FEATURES_KHR,
        .pNext = &request->present_id};
    query_features(builder, &request->present_wait);
    if (!request->present_id.presentId || !request->present_wait.presentWait)
        return false;

    enable(builder, VK_KHR_PRESENT_ID_EXTENSION_NAME, NULL);
    enable(builder, VK_KHR_PRESENT_WAIT_EXTENSION_NAME, "vkWaitForPresentKHR");
    request->present_id.pNext = (void *)request->info.pNext;
    request->info.pNext = &request->present_wait;
    return true;
}

static void add_display_times(struct builder *builder)
{
    const struct settings *settings = &builder->instance->settings;

    if (!leaves_presents_to_layer(builder))
        return;
    if (settings->present_timing && add_present_timing(builder))
        builder->features.added_present_timing = true;
    else if (settings->present_wait && add_present_wait(builder))
        builder->features.added_present_wait = true;
}

static bool list_available(struct builder *builder)
{
    PFN_vkEnumerateDeviceExtensionProperties enumerate =
        builder->instance->EnumerateDeviceExtensionProperties;

    if (enumerate(builder->physical, NULL, &builder->available_count, NULL) < 0)
        return false;
    builder->available = calloc(builder->available_count + 1, sizeof(*builder->available));
    return builder->available &&
           enumerate(builder->physical, NULL, &builder->available_count, builder->available) >= 0;
}

struct device_features device_request_init(struct device_request *request,
                                           const VkDeviceCreateInfo *info,
                                           const struct instance *instance,
                                           VkPhysicalDevice physical, uint32_t api_version,
                                           bool wants_host_reset)
{
    struct builder builder = {
        .request = request,
        .instance = instance,
        .physical = physical,
        .api_version = api_version,
    };

    request->info = *info;
    request->extensions =
        calloc(info->enabledExtensionCount + MAX_ADDED_EXTENSIONS, sizeof(char *));
    if (!request->extensions || !list_available(&builder))
        goto done;
    for (uint32_t i = 0; i < info->enabledExtensionCount; i++)
        request->extensions[i] = info->ppEnabledExtensionNames[i];
    request->info.ppEnabledExtensionNames = request->extensions;

    builder.features.pipeline_feedback =
        api_version >= VK_API_VERSION_1_3 ||
        enable(&builder, VK_EXT_PIPELINE_CREATION_FEEDBACK_EXTENSION_NAME, NULL);

    /* The rest depend on VK_KHR_get_physical_device_properties2, or Vulkan 1.1. */
    if (!instance->GetPhysicalDeviceProperties2 ||
        (instance->api_version >= VK_API_VERSION_1_1 && api_version < VK_API_VERSION_1_1))
        goto done;
    builder.features.driver_properties =
        api_version >= VK_API_VERSION_1_2 ||
        is_available(&builder, VK_KHR_DRIVER_PROPERTIES_EXTENSION_NAME);
    builder.features.memory_budget = enable(&builder, VK_EXT_MEMORY_BUDGET_EXTENSION_NAME, NULL);
    enable_calibration(&builder);
    if (wants_host_reset)
        enable_host_reset(&builder);
    add_display_times(&builder);

done:
    free(builder.available);
    return builder.features;
}

void device_request_finish(struct device_request *request)
{
    free(request->extensions);
}

bool device_features_hide_function(const struct device_features *features, const char *name)
{
    for (size_t i = 0; i < ARRAY_SIZE(features->hidden_functions); i++) {
        if (features->hidden_functions[i] && !strcmp(features->hidden_functions[i], name))
            return true;
    }
    return false;
}
