/* Names and labels, by which the tests find things in a trace. */
#pragma once

#include "gpu.h"

#define DEBUG_UTILS NAMES("VK_EXT_debug_utils")

#define NAME(gpu, type, handle, text)                                                              \
    debug_name(gpu, VK_OBJECT_TYPE_##type, (uint64_t)(handle), text)
#define LABEL(text)                                                                                \
    (&(const VkDebugUtilsLabelEXT){VK_STRUCTURE_TYPE_DEBUG_UTILS_LABEL_EXT, NULL, text})

static inline void debug_name(const struct gpu *gpu, VkObjectType type, uint64_t handle,
                              const char *text)
{
    const VkDebugUtilsObjectNameInfoEXT info = {VK_STRUCTURE_TYPE_DEBUG_UTILS_OBJECT_NAME_INFO_EXT,
                                                NULL, type, handle, text};

    CHECK(vkSetDebugUtilsObjectNameEXT(gpu->device, &info));
}
