#include "present_layer.h"

#define VK_NO_PROTOTYPES
#include <string.h>
#include <vulkan/vk_layer.h>

static PFN_vkGetInstanceProcAddr next_instance_proc;
static PFN_vkGetDeviceProcAddr next_device_proc;
static PFN_vkQueuePresentKHR next_present;
static VkInstance instance;

static VkResult finish_frame(VkQueue queue, const VkPresentInfoKHR *info)
{
    before_present();
    return next_present(queue, info);
}

/* Both kinds of the loader's structure have their function in the same place. */
static void *find_link(const void *chain, VkStructureType type)
{
    VkLayerDeviceCreateInfo *item = (VkLayerDeviceCreateInfo *)chain;

    while (item->sType != type || item->function != VK_LAYER_LINK_INFO)
        item = (VkLayerDeviceCreateInfo *)item->pNext;
    return item;
}

static VkResult create_instance(const VkInstanceCreateInfo *info,
                                const VkAllocationCallbacks *allocator, VkInstance *handle)
{
    VkLayerInstanceCreateInfo *link =
        find_link(info->pNext, VK_STRUCTURE_TYPE_LOADER_INSTANCE_CREATE_INFO);

    next_instance_proc = link->u.pLayerInfo->pfnNextGetInstanceProcAddr;
    link->u.pLayerInfo = link->u.pLayerInfo->pNext;

    VkResult result = ((PFN_vkCreateInstance)next_instance_proc(NULL, "vkCreateInstance"))(
        info, allocator, handle);
    if (result == VK_SUCCESS)
        instance = *handle;
    return result;
}

static VkResult create_device(VkPhysicalDevice physical, const VkDeviceCreateInfo *info,
                              const VkAllocationCallbacks *allocator, VkDevice *handle)
{
    VkLayerDeviceCreateInfo *link =
        find_link(info->pNext, VK_STRUCTURE_TYPE_LOADER_DEVICE_CREATE_INFO);

    next_device_proc = link->u.pLayerInfo->pfnNextGetDeviceProcAddr;
    link->u.pLayerInfo = link->u.pLayerInfo->pNext;
    return ((PFN_vkCreateDevice)next_instance_proc(instance, "vkCreateDevice"))(physical, info,
                                                                                allocator, handle);
}

static PFN_vkVoidFunction device_proc(VkDevice device, const char *name)
{
    if (!strcmp(name, "vkGetDeviceProcAddr"))
        return (PFN_vkVoidFunction)device_proc;

    PFN_vkVoidFunction next = next_device_proc(device, name);
    if (!next || strcmp(name, "vkQueuePresentKHR") != 0)
        return next;
    next_present = (PFN_vkQueuePresentKHR)next;
    return (PFN_vkVoidFunction)finish_frame;
}

static PFN_vkVoidFunction instance_proc(VkInstance handle, const char *name)
{
    if (!strcmp(name, "vkGetInstanceProcAddr"))
        return (PFN_vkVoidFunction)instance_proc;
    if (!strcmp(name, "vkCreateInstance"))
        return (PFN_vkVoidFunction)create_instance;
    if (!strcmp(name, "vkCreateDevice"))
        return (PFN_vkVoidFunction)create_device;
    return next_instance_proc ? next_instance_proc(handle, name) : NULL;
}

__attribute__((visibility("default"))) VkResult
vkNegotiateLoaderLayerInterfaceVersion(VkNegotiateLayerInterface *interface)
{
    interface->loaderLayerInterfaceVersion = 2;
    interface->pfnGetInstanceProcAddr = instance_proc;
    interface->pfnGetDeviceProcAddr = device_proc;
    return VK_SUCCESS;
}
