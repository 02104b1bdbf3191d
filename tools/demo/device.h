/* The first Vulkan device that can draw to the window, with one queue. It loads volk's globals, so
 * a process has one. */
#pragma once

#include "window.h"

struct device {
    struct window window;
    VkInstance instance;
    VkSurfaceKHR surface;
    VkPhysicalDevice physical;
    VkDevice handle;
    VkQueue queue;
    uint32_t family;
    bool has_debug_utils, has_external_fences;
};

/* Host-visible, coherent and mapped. */
struct buffer {
    VkBuffer handle;
    VkDeviceMemory memory;
    void *data;
};

void device_init(struct device *device);
void device_finish(struct device *device);

/* Another logical device like this one, which the caller destroys. */
VkDevice device_create_handle(const struct device *device);

void buffer_init(struct buffer *buffer, const struct device *device, VkDeviceSize size,
                 VkBufferUsageFlags usage);
void buffer_finish(struct buffer *buffer, const struct device *device);

/* These do nothing without VK_EXT_debug_utils. */
void device_name(const struct device *device, VkObjectType type, uint64_t handle, const char *name);
void device_begin_label(const struct device *device, VkCommandBuffer commands, const char *name);
void device_end_label(const struct device *device, VkCommandBuffer commands);
