/* Stands for another process, such as a video decoder: a second device that signals a fence which
 * the game has imported. It needs device.has_external_fences. */
#pragma once

#include "device.h"

struct decoder {
    VkDevice handle;
    struct VolkDeviceTable table;
    VkQueue queue;
    VkFence exported, imported;
};

void decoder_init(struct decoder *decoder, const struct device *device);
void decoder_finish(struct decoder *decoder, const struct device *device);

void decoder_signal(const struct decoder *decoder);
