/* Presents frames in the demo's window, each from command buffers that are recorded anew. It draws
 * next to nothing. Any failure ends the program with status 1. Link test_sketch. */
#pragma once

#include "check.h"
#include "swapchain.h"

#define SKETCH_SUBMITS 4

struct sketch {
    struct device device;
    struct swapchain swapchain;
    VkRenderPass pass;
    VkCommandPool pool;
    VkCommandBuffer commands[SKETCH_SUBMITS];
    VkSemaphore acquired;
    VkFence done;
    void (*in_pass)(VkCommandBuffer commands); /* may be set after sketch_init() */
    void (*before_passes)(VkCommandBuffer commands, const VkRenderPassBeginInfo *pass); /* too */
};

void sketch_init(struct sketch *sketch);
void sketch_finish(struct sketch *sketch);

/* Returns when the GPU has drawn the frame. */
void sketch_draw(struct sketch *sketch);
