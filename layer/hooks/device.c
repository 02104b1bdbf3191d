/* The life of a VkDevice, and of all that the layer hangs off it. */
#include <stdlib.h>
#include <unistd.h>

#include "calls/call.h"
#include "common/clock.h"
#include "dispatch/queue.h"
#include "display/display.h"
#include "gpu_timing/gpu_timing.h"
#include "gpu_timing/monitor.h"
#include "gpu_timing/timestamp_cost.h"
#include "recorder/recorder.h"

static atomic_uint last_device_id;

static VkLayerDeviceCreateInfo *find_loader_info(const VkDeviceCreateInfo *info,
                                                 VkLayerFunction function)
{
    chain_foreach (item, info->pNext) {
        VkLayerDeviceCreateInfo *loader_info = (VkLayerDeviceCreateInfo *)item;
        if (item->sType == VK_STRUCTURE_TYPE_LOADER_DEVICE_CREATE_INFO &&
            loader_info->function == function)
            return loader_info;
    }
    return NULL;
}

static void load_functions(struct device *device, PFN_vkGetDeviceProcAddr get)
{
    const struct device_features *features = &device->features;

#define X(name) device->vk.name = (PFN_vk##name)get(device->handle, "vk" #name);
    DEVICE_FUNCTIONS
#undef X
    device->vk.GetDeviceProcAddr = get;
    if (features->calibrate_function)
        device->GetCalibratedTimestamps =
            (PFN_vkGetCalibratedTimestampsEXT)get(device->handle, features->calibrate_function);
    if (features->host_reset_function)
        device->ResetQueryPool =
            (PFN_vkResetQueryPool)get(device->handle, features->host_reset_function);
}

static VkPhysicalDeviceDriverProperties driver_of(const struct device *device)
{
    VkPhysicalDeviceDriverProperties driver = {
        .sType = VK_STRUCTURE_TYPE_PHYSICAL_DEVICE_DRIVER_PROPERTIES,
    };
    VkPhysicalDeviceProperties2 query = {
        .sType = VK_STRUCTURE_TYPE_PHYSICAL_DEVICE_PROPERTIES_2,
        .pNext = &driver,
    };

    if (device->features.driver_properties)
        device->instance->GetPhysicalDeviceProperties2(device->physical, &query);
    return driver;
}

/* Vulkan has no property for this. Mesa's driver for Apple's GPUs gives Mesa as the vendor. */
static bool is_tiler(uint32_t vendor, VkDriverId driver)
{
    enum {
        IMAGINATION = 0x1010,
        APPLE = 0x106b,
        ARM = 0x13b5,
        BROADCOM = 0x14e4
    };
    enum {
        QUALCOMM = 0x5143,
        DRIVER_ID_MESA_HONEYKRISP = 26
    };

    return vendor == IMAGINATION || vendor == APPLE || vendor == ARM || vendor == BROADCOM ||
           vendor == QUALCOMM || (int)driver == DRIVER_ID_MESA_HONEYKRISP;
}

static void record_device(const struct device *device, const VkPhysicalDeviceProperties *properties,
                          const VkPhysicalDeviceDriverProperties *driver)
{
    const struct instance *instance = device->instance;
    struct sb_device record = {
        .time_ns = now_ns(),
        .device = device->id,
        .timestamp_period_ns = properties->limits.timestampPeriod,
        .vendor_id = properties->vendorID,
        .device_id = properties->deviceID,
        .driver_version = properties->driverVersion,
        .api_version = properties->apiVersion,
        .application_version = instance->application_version,
        .engine_version = instance->engine_version,
    };
    const char *texts[] = {properties->deviceName, driver->driverName, driver->driverInfo,
                           instance->application_name, instance->engine_name};

    recorder_write(SB_DEVICE, &record, texts, ARRAY_SIZE(texts));
}

/* If the additions are refused, the game gets just what it asked for. */
static VkResult create_below(struct device *device, const VkDeviceCreateInfo *info,
                             const VkAllocationCallbacks *allocator, uint32_t device_version,
                             VkDevice *handle)
{
    const struct instance *instance = device->instance;
    VkLayerDeviceCreateInfo *link = find_loader_info(info, VK_LAYER_LINK_INFO);
    if (!link)
        return VK_ERROR_INITIALIZATION_FAILED;

    const VkLayerDeviceLink *next = link->u.pLayerInfo;
    PFN_vkGetDeviceProcAddr get = next->pfnNextGetDeviceProcAddr;
    VkLayerDeviceLink *after_next = next->pNext;
    /* Some layers below need the real instance here, though others pass NULL. */
    PFN_vkCreateDevice create =
        (PFN_vkCreateDevice)next->pfnNextGetInstanceProcAddr(instance->handle, "vkCreateDevice");
    uint32_t version =
        device_version < instance->api_version ? device_version : instance->api_version;
    struct device_request request;
    /* LLP_LAYER_22: the loader's terminator reads this, and a failed attempt may clear it. */
    VkDevice from_loader = *handle;

    link->u.pLayerInfo = after_next;
    device->features =
        device_request_init(&request, info, instance, device->physical, version,
                            instance_has_marks(instance) || gpu_timing_wants_host_reset(device));
    VkResult result = create(device->physical, &request.info, allocator, handle);
    device_request_finish(&request);

    if (result == VK_ERROR_EXTENSION_NOT_PRESENT || result == VK_ERROR_FEATURE_NOT_PRESENT) {
        link->u.pLayerInfo = after_next;
        *handle = from_loader;
        device->features = (struct device_features){0};
        result = create(device->physical, info, allocator, handle);
    }
    if (result == VK_SUCCESS) {
        device->handle = *handle;
        load_functions(device, get);
    }
    return result;
}

static bool has_dynamic_rendering(const VkDeviceCreateInfo *info)
{
    const VkPhysicalDeviceVulkan13Features *core =
        chain_find(info->pNext, VK_STRUCTURE_TYPE_PHYSICAL_DEVICE_VULKAN_1_3_FEATURES);
    const VkPhysicalDeviceDynamicRenderingFeatures *own =
        chain_find(info->pNext, VK_STRUCTURE_TYPE_PHYSICAL_DEVICE_DYNAMIC_RENDERING_FEATURES);

    return (core && core->dynamicRendering) || (own && own->dynamicRendering);
}

static void describe(struct device *device, VkPhysicalDevice physical,
                     const VkPhysicalDeviceProperties *properties, const VkDeviceCreateInfo *info)
{
    const VkLayerDeviceCreateInfo *callback = find_loader_info(info, VK_LOADER_DATA_CALLBACK);
    const VkDeviceGroupDeviceCreateInfo *group =
        chain_find(info->pNext, VK_STRUCTURE_TYPE_DEVICE_GROUP_DEVICE_CREATE_INFO);

    device->id = atomic_fetch_add(&last_device_id, 1) + 1;
    device->pid = getpid();
    device->instance = instance_from(physical);
    device->has_marks = instance_has_marks(device->instance);
    device->physical = physical;
    device->timestamp_period_ns = properties->limits.timestampPeriod;
    device->is_cpu = properties->deviceType == VK_PHYSICAL_DEVICE_TYPE_CPU;
    device->is_lavapipe = device->is_cpu && properties->vendorID == VK_VENDOR_ID_MESA;
    device->has_performance_queries =
        names_contain(info->ppEnabledExtensionNames, info->enabledExtensionCount,
                      VK_KHR_PERFORMANCE_QUERY_EXTENSION_NAME);
    device->is_group = group && group->physicalDeviceCount > 1;
    device->can_suspend_passes = has_dynamic_rendering(info);
    device->SetDeviceLoaderData = callback ? callback->u.pfnSetDeviceLoaderData : NULL;
    device->instance->GetPhysicalDeviceMemoryProperties(physical, &device->memory);
}

static void before_flush(bool last)
{
    monitor_collect();
    threads_report(last);
}

static void free_device(struct device *device)
{
    gpu_timing_free(device);
    handle_map_finish(&device->swapchains);
    free(device->queues);
    free(device);
}

VkResult qprof_CreateDevice(VkPhysicalDevice physical, const VkDeviceCreateInfo *info,
                            const VkAllocationCallbacks *allocator, VkDevice *handle)
{
    VkResult result = VK_ERROR_OUT_OF_HOST_MEMORY;
    VkPhysicalDeviceProperties properties;
    struct device *device = calloc(1, sizeof(*device));

    if (!device)
        return result;
    instance_from(physical)->GetPhysicalDeviceProperties(physical, &properties);
    describe(device, physical, &properties, info);
    if (!queues_init(device, info) || !gpu_timing_init(device))
        goto free_device;

    result = create_below(device, info, allocator, properties.apiVersion, handle);
    if (result != VK_SUCCESS)
        goto free_device;
    if (!device_register(device)) {
        result = VK_ERROR_OUT_OF_HOST_MEMORY;
        goto destroy_device;
    }

    VkPhysicalDeviceDriverProperties driver = driver_of(device);
    device->is_tiler = is_tiler(properties.vendorID, driver.driverID);
    device->holds_recorder = recorder_hold(&(struct recorder_client){
        .settings = &device->instance->settings, .before_flush = before_flush});
    record_device(device, &properties, &driver);
    timestamp_cost_measure(device);
    monitor_add(device);
    return VK_SUCCESS;

destroy_device:
    device->vk.DestroyDevice(*handle, allocator);
free_device:
    free_device(device);
    return result;
}

void qprof_DestroyDevice(VkDevice handle, const VkAllocationCallbacks *allocator)
{
    struct device *device = handle ? device_from(handle) : NULL;

    if (!device)
        return;
    device_unregister(device);
    display_forget_device(device);

    /* A forked child may run the parent's clean-up. The GPU work and the threads are not its own.
     */
    if (device->pid == getpid()) {
        gpu_timing_stop(device);
        if (device->holds_recorder)
            recorder_release();
    }
    device->vk.DestroyDevice(handle, allocator);
    free_device(device);
}
