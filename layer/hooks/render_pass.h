/* Follows render passes in a command buffer, since they decide where a timestamp may go, and marks
 * their ends. */
#pragma once

#include "gpu_timing/command_buffer.h"

/* Sets where a buffer stands at vkBeginCommandBuffer(). */
void render_pass_begin_buffer(struct device *device, struct command_buffer *buffer,
                              const VkCommandBufferBeginInfo *info);
