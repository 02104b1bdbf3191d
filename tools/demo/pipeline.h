/* The pipeline that blends sprites, and the render passes that it draws in. */
#pragma once

#include "device.h"

struct pipeline {
    /* They are compatible. Both leave the image as a colour attachment. */
    VkRenderPass clear_pass, overlay_pass;
    VkPipelineLayout layout;
    VkPipelineShaderStageCreateInfo stages[2];
    VkPipeline handle;
};

void pipeline_init(struct pipeline *pipeline, const struct device *device);
void pipeline_finish(struct pipeline *pipeline, const struct device *device);

/* Another one like it, which the caller destroys. Any thread may call. */
VkPipeline pipeline_compile(const struct pipeline *pipeline, const struct device *device,
                            const char *name);
