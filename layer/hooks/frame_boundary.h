/* VK_EXT_frame_boundary, which the layer's manifest offers on every driver. It has no functions.
 * The loader keeps its name from a driver that lacks it, and Vulkan requires that driver to skip
 * its structures, so they pass through unchanged. */
#pragma once

#include "calls/call.h"

/* Records the end of a frame if a batch's pNext chain marks one. Call it once the submit has ended.
 */
void frame_boundary_record(const struct call *submit, const void *chain);
