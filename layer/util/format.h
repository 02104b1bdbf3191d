#pragma once

#include <vulkan/vulkan_core.h>

/* The bytes that one layer of a copy takes in a buffer, without padding between rows. A texel of a
 * format that is not known counts as four. */
uint64_t format_copy_bytes(VkFormat format, VkImageAspectFlags aspect, VkExtent3D extent);
