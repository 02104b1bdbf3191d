/* Puts marks into a command buffer that is being recorded. */
#pragma once

#include "gpu_timing/command_buffer.h"

/* Adds a timestamp too, if `may_time` and Vulkan allows one here, and returns whether it did.
 * `text` may be NULL. */
bool mark_add_sized(struct device *device, struct command_buffer *buffer, struct sb_mark mark,
                    const void *text, size_t length, bool may_time);
bool mark_add(struct device *device, struct command_buffer *buffer, struct sb_mark mark,
              const char *text, bool may_time);

/* No timestamp may come between the halves of a suspended render pass
 * (VUID-VkSubmitInfo-pCommandBuffers-06015), and the second half may be recorded first. So the
 * labels at a buffer's beginning get theirs only just before its first action, and none if that
 * resumes a pass. `buffer` may be NULL in the first. */
void marks_before_action(struct device *device, struct command_buffer *buffer);
void marks_before_resume(struct command_buffer *buffer);

/* Whether a timestamp may go where recording stands. */
bool marks_allow_timestamp(const struct command_buffer *buffer);

/* For a pass that resumes none. It counts as an action. */
void marks_before_pass(struct device *device, struct command_buffer *buffer);
