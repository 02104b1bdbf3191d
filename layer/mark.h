/* Puts marks into a command buffer that is being recorded. */
#pragma once

#include "command_buffer.h"

/* Adds a timestamp too, if `may_time` and Vulkan allows one here. `text` may be NULL. */
void mark_add(struct device *device, struct command_buffer *buffer, struct sb_mark mark,
              const char *text, bool may_time);
