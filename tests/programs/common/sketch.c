#include "sketch.h"

void sketch_init(struct sketch *sketch)
{
    const VkAttachmentDescription attachment = {
        .format = SWAPCHAIN_FORMAT,
        .samples = VK_SAMPLE_COUNT_1_BIT,
        .loadOp = VK_ATTACHMENT_LOAD_OP_CLEAR,
        .finalLayout = VK_IMAGE_LAYOUT_PRESENT_SRC_KHR,
    };
    const VkAttachmentReference colour = {0, VK_IMAGE_LAYOUT_COLOR_ATTACHMENT_OPTIMAL};
    const VkRenderPassCreateInfo pass = {
        .sType = VK_STRUCTURE_TYPE_RENDER_PASS_CREATE_INFO,
        .attachmentCount = 1,
        .pAttachments = &attachment,
        .subpassCount = 1,
        .pSubpasses =
            &(VkSubpassDescription){.colorAttachmentCount = 1, .pColorAttachments = &colour},
    };
    const VkSemaphoreCreateInfo semaphore = {.sType = VK_STRUCTURE_TYPE_SEMAPHORE_CREATE_INFO};
    const VkFenceCreateInfo fence = {.sType = VK_STRUCTURE_TYPE_FENCE_CREATE_INFO};

    sketch->in_pass = NULL;
    sketch->before_passes = NULL;
    device_init(&sketch->device);
    VkDevice device = sketch->device.handle;
    CHECK(vkCreateRenderPass(device, &pass, NULL, &sketch->pass));
    CHECK(vkCreateSemaphore(device, &semaphore, NULL, &sketch->acquired));
    CHECK(vkCreateFence(device, &fence, NULL, &sketch->done));
    swapchain_init(&sketch->swapchain, &sketch->device, sketch->pass);

    const VkCommandPoolCreateInfo pool = {.sType = VK_STRUCTURE_TYPE_COMMAND_POOL_CREATE_INFO,
                                          .queueFamilyIndex = sketch->device.family};
    CHECK(vkCreateCommandPool(device, &pool, NULL, &sketch->pool));

    const VkCommandBufferAllocateInfo buffers = {
        .sType = VK_STRUCTURE_TYPE_COMMAND_BUFFER_ALLOCATE_INFO,
        .commandPool = sketch->pool,
        .commandBufferCount = SKETCH_SUBMITS,
    };
    CHECK(vkAllocateCommandBuffers(device, &buffers, sketch->commands));
}

void sketch_finish(struct sketch *sketch)
{
    VkDevice device = sketch->device.handle;

    CHECK(vkDeviceWaitIdle(device));
    vkDestroyCommandPool(device, sketch->pool, NULL);
    swapchain_finish(&sketch->swapchain, &sketch->device);
    vkDestroyFence(device, sketch->done, NULL);
    vkDestroySemaphore(device, sketch->acquired, NULL);
    vkDestroyRenderPass(device, sketch->pass, NULL);
    device_finish(&sketch->device);
}

static void submit(struct sketch *sketch, const struct swapchain_image *image, int index)
{
    const VkCommandBufferBeginInfo begin = {.sType = VK_STRUCTURE_TYPE_COMMAND_BUFFER_BEGIN_INFO,
                                            .flags = VK_COMMAND_BUFFER_USAGE_ONE_TIME_SUBMIT_BIT};
    const VkRenderPassBeginInfo pass = {
        .sType = VK_STRUCTURE_TYPE_RENDER_PASS_BEGIN_INFO,
        .renderPass = sketch->pass,
        .framebuffer = image->framebuffer,
        .renderArea = {.extent = {8, 8}},
        .clearValueCount = 1,
        .pClearValues = &(VkClearValue){.color.float32 = {0, 0, 0, 1}},
    };
    bool last = index == SKETCH_SUBMITS - 1;
    VkCommandBuffer commands = sketch->commands[index];
    const VkSubmitInfo batch = {
        .sType = VK_STRUCTURE_TYPE_SUBMIT_INFO,
        .waitSemaphoreCount = !index,
        .pWaitSemaphores = &sketch->acquired,
        .pWaitDstStageMask = &(VkPipelineStageFlags){VK_PIPELINE_STAGE_ALL_COMMANDS_BIT},
        .commandBufferCount = 1,
        .pCommandBuffers = &commands,
        .signalSemaphoreCount = last,
        .pSignalSemaphores = &image->drawn,
    };

    CHECK(vkBeginCommandBuffer(commands, &begin));
    if (sketch->before_passes && !index)
        sketch->before_passes(commands, &pass);
    vkCmdBeginRenderPass(commands, &pass, VK_SUBPASS_CONTENTS_INLINE);
    if (sketch->in_pass)
        sketch->in_pass(commands);
    vkCmdEndRenderPass(commands);
    CHECK(vkEndCommandBuffer(commands));
    CHECK(vkQueueSubmit(sketch->device.queue, 1, &batch, last ? sketch->done : VK_NULL_HANDLE));
}

void sketch_draw(struct sketch *sketch)
{
    VkDevice device = sketch->device.handle;
    uint32_t index;

    CHECK(vkAcquireNextImageKHR(device, sketch->swapchain.handle, UINT64_MAX, sketch->acquired,
                                VK_NULL_HANDLE, &index));
    const VkPresentInfoKHR present = {
        .sType = VK_STRUCTURE_TYPE_PRESENT_INFO_KHR,
        .waitSemaphoreCount = 1,
        .pWaitSemaphores = &sketch->swapchain.images[index].drawn,
        .swapchainCount = 1,
        .pSwapchains = &sketch->swapchain.handle,
        .pImageIndices = &index,
    };

    for (int i = 0; i < SKETCH_SUBMITS; i++)
        submit(sketch, &sketch->swapchain.images[index], i);
    CHECK(vkQueuePresentKHR(sketch->device.queue, &present));
    CHECK(vkWaitForFences(device, 1, &sketch->done, VK_TRUE, UINT64_MAX));
    CHECK(vkResetFences(device, 1, &sketch->done));
    CHECK(vkResetCommandPool(device, sketch->pool, 0));
}
