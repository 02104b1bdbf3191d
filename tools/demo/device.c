#include "device.h"

#include "check.h"

#include <string.h>

#define MAX_EXTENSIONS 512
#define MAX_DEVICES 16
#define MAX_FAMILIES 16

/* Of a device, or of the instance for VK_NULL_HANDLE. */
static bool has_extension(VkPhysicalDevice physical, const char *name)
{
    static VkExtensionProperties extensions[MAX_EXTENSIONS];
    uint32_t count = MAX_EXTENSIONS;

    if (physical)
        CHECK(vkEnumerateDeviceExtensionProperties(physical, NULL, &count, extensions));
    else
        CHECK(vkEnumerateInstanceExtensionProperties(NULL, &count, extensions));
    for (uint32_t i = 0; i < count; i++) {
        if (strcmp(extensions[i].extensionName, name) == 0)
            return true;
    }
    return false;
}

static void create_instance(struct device *device)
{
    const char *const extensions[] = {
        VK_KHR_SURFACE_EXTENSION_NAME,
        device->window.extension,
        VK_EXT_DEBUG_UTILS_EXTENSION_NAME,
    };
    const VkApplicationInfo application = {
        .sType = VK_STRUCTURE_TYPE_APPLICATION_INFO,
        .pApplicationName = "qprof-demo",
        .apiVersion = VK_API_VERSION_1_1,
    };
    const VkInstanceCreateInfo info = {
        .sType = VK_STRUCTURE_TYPE_INSTANCE_CREATE_INFO,
        .pApplicationInfo = &application,
        .enabledExtensionCount = device->has_debug_utils ? 3 : 2,
        .ppEnabledExtensionNames = extensions,
    };

    VkResult result = vkCreateInstance(&info, NULL, &device->instance);
    if (result == VK_ERROR_INCOMPATIBLE_DRIVER || result == VK_ERROR_EXTENSION_NOT_PRESENT)
        die("no Vulkan driver that can present (on Debian: apt install mesa-vulkan-drivers)");
    check_result(result, "vkCreateInstance");
    volkLoadInstanceOnly(device->instance);
}

static void choose_queue_family(struct device *device)
{
    VkPhysicalDevice candidates[MAX_DEVICES];
    uint32_t count = MAX_DEVICES;

    CHECK(vkEnumeratePhysicalDevices(device->instance, &count, candidates));
    for (uint32_t i = 0; i < count; i++) {
        VkQueueFamilyProperties families[MAX_FAMILIES];
        uint32_t family_count = MAX_FAMILIES;

        vkGetPhysicalDeviceQueueFamilyProperties(candidates[i], &family_count, families);
        for (uint32_t family = 0; family < family_count; family++) {
            VkBool32 presents;
            CHECK(vkGetPhysicalDeviceSurfaceSupportKHR(candidates[i], family, device->surface,
                                                       &presents));
            if (presents && (families[family].queueFlags & VK_QUEUE_GRAPHICS_BIT)) {
                device->physical = candidates[i];
                device->family = family;
                return;
            }
        }
    }
    die("no Vulkan device can present to the window");
}

VkDevice device_create_handle(const struct device *device)
{
    const char *const extensions[] = {
        VK_KHR_SWAPCHAIN_EXTENSION_NAME,
        VK_KHR_EXTERNAL_FENCE_FD_EXTENSION_NAME,
    };
    const float priority = 1;
    const VkDeviceQueueCreateInfo queue = {
        .sType = VK_STRUCTURE_TYPE_DEVICE_QUEUE_CREATE_INFO,
        .queueFamilyIndex = device->family,
        .queueCount = 1,
        .pQueuePriorities = &priority,
    };
    const VkDeviceCreateInfo info = {
        .sType = VK_STRUCTURE_TYPE_DEVICE_CREATE_INFO,
        .queueCreateInfoCount = 1,
        .pQueueCreateInfos = &queue,
        .enabledExtensionCount = device->has_external_fences ? 2 : 1,
        .ppEnabledExtensionNames = extensions,
    };
    VkDevice handle;

    CHECK(vkCreateDevice(device->physical, &info, NULL, &handle));
    return handle;
}

static void create_device(struct device *device)
{
    device->has_external_fences =
        has_extension(device->physical, VK_KHR_EXTERNAL_FENCE_FD_EXTENSION_NAME);
    device->handle = device_create_handle(device);
    volkLoadDevice(device->handle);
    vkGetDeviceQueue(device->handle, device->family, 0, &device->queue);
    device_name(device, VK_OBJECT_TYPE_QUEUE, (uintptr_t)device->queue, "render queue");
}

void device_init(struct device *device)
{
    *device = (struct device){0};
    if (volkInitialize() != VK_SUCCESS)
        die("no Vulkan loader (on Debian: apt install libvulkan1)");
    device->has_debug_utils = has_extension(VK_NULL_HANDLE, VK_EXT_DEBUG_UTILS_EXTENSION_NAME);
    window_init(&device->window,
                has_extension(VK_NULL_HANDLE, VK_EXT_HEADLESS_SURFACE_EXTENSION_NAME));
    create_instance(device);
    device->surface = window_create_surface(&device->window, device->instance);
    choose_queue_family(device);
    create_device(device);
}

void device_finish(struct device *device)
{
    vkDestroyDevice(device->handle, NULL);
    vkDestroySurfaceKHR(device->instance, device->surface, NULL);
    vkDestroyInstance(device->instance, NULL);
    window_finish(&device->window);
}

static uint32_t coherent_memory_type(const struct device *device, uint32_t allowed)
{
    VkPhysicalDeviceMemoryProperties properties;

    vkGetPhysicalDeviceMemoryProperties(device->physical, &properties);
    for (uint32_t i = 0; i < properties.memoryTypeCount; i++) {
        if ((allowed & (1u << i)) &&
            (properties.memoryTypes[i].propertyFlags & VK_MEMORY_PROPERTY_HOST_COHERENT_BIT))
            return i;
    }
    die("no host-coherent memory for a buffer");
}

void buffer_init(struct buffer *buffer, const struct device *device, VkDeviceSize size,
                 VkBufferUsageFlags usage)
{
    const VkBufferCreateInfo info = {
        .sType = VK_STRUCTURE_TYPE_BUFFER_CREATE_INFO,
        .size = size,
        .usage = usage,
    };
    VkMemoryRequirements requirements;

    CHECK(vkCreateBuffer(device->handle, &info, NULL, &buffer->handle));
    vkGetBufferMemoryRequirements(device->handle, buffer->handle, &requirements);

    const VkMemoryAllocateInfo allocation = {
        .sType = VK_STRUCTURE_TYPE_MEMORY_ALLOCATE_INFO,
        .allocationSize = requirements.size,
        .memoryTypeIndex = coherent_memory_type(device, requirements.memoryTypeBits),
    };
    CHECK(vkAllocateMemory(device->handle, &allocation, NULL, &buffer->memory));
    CHECK(vkBindBufferMemory(device->handle, buffer->handle, buffer->memory, 0));
    CHECK(vkMapMemory(device->handle, buffer->memory, 0, VK_WHOLE_SIZE, 0, &buffer->data));
}

void buffer_finish(struct buffer *buffer, const struct device *device)
{
    vkDestroyBuffer(device->handle, buffer->handle, NULL);
    vkFreeMemory(device->handle, buffer->memory, NULL);
}

void device_name(const struct device *device, VkObjectType type, uint64_t handle, const char *name)
{
    const VkDebugUtilsObjectNameInfoEXT info = {
        .sType = VK_STRUCTURE_TYPE_DEBUG_UTILS_OBJECT_NAME_INFO_EXT,
        .objectType = type,
        .objectHandle = handle,
        .pObjectName = name,
    };

    if (device->has_debug_utils)
        CHECK(vkSetDebugUtilsObjectNameEXT(device->handle, &info));
}

void device_begin_label(const struct device *device, VkCommandBuffer commands, const char *name)
{
    const VkDebugUtilsLabelEXT label = {
        .sType = VK_STRUCTURE_TYPE_DEBUG_UTILS_LABEL_EXT,
        .pLabelName = name,
    };

    if (device->has_debug_utils)
        vkCmdBeginDebugUtilsLabelEXT(commands, &label);
}

void device_end_label(const struct device *device, VkCommandBuffer commands)
{
    if (device->has_debug_utils)
        vkCmdEndDebugUtilsLabelEXT(commands);
}
