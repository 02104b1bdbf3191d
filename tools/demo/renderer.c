#include "renderer.h"

#include "check.h"
#include "clock.h"

#include <assert.h>
#include <stdio.h>
#include <string.h>

static void init_frame(struct frame *frame, const struct device *device, VkCommandPool pool)
{
    const VkCommandBufferAllocateInfo commands = {
        .sType = VK_STRUCTURE_TYPE_COMMAND_BUFFER_ALLOCATE_INFO,
        .commandPool = pool,
        .commandBufferCount = 1,
    };
    const VkSemaphoreCreateInfo semaphore = {.sType = VK_STRUCTURE_TYPE_SEMAPHORE_CREATE_INFO};
    const VkFenceCreateInfo fence = {
        .sType = VK_STRUCTURE_TYPE_FENCE_CREATE_INFO,
        .flags = VK_FENCE_CREATE_SIGNALED_BIT,
    };

    CHECK(vkAllocateCommandBuffers(device->handle, &commands, &frame->commands));
    CHECK(vkCreateSemaphore(device->handle, &semaphore, NULL, &frame->acquired));
    CHECK(vkCreateFence(device->handle, &fence, NULL, &frame->done));
    buffer_init(&frame->sprites, device, RENDERER_MAX_SPRITES * sizeof(struct sprite),
                VK_BUFFER_USAGE_VERTEX_BUFFER_BIT);
    device_name(device, VK_OBJECT_TYPE_COMMAND_BUFFER, (uintptr_t)frame->commands, "scene");
    device_name(device, VK_OBJECT_TYPE_SEMAPHORE, (uint64_t)frame->acquired, "image acquired");
    device_name(device, VK_OBJECT_TYPE_FENCE, (uint64_t)frame->done, "frame done");
}

void renderer_init(struct renderer *renderer, unsigned in_flight)
{
    struct device *device = &renderer->device;

    *renderer = (struct renderer){.in_flight = in_flight};
    device_init(device);
    pipeline_init(&renderer->pipeline, device);
    swapchain_init(&renderer->swapchain, device, renderer->pipeline.clear_pass);

    const VkCommandPoolCreateInfo pool = {
        .sType = VK_STRUCTURE_TYPE_COMMAND_POOL_CREATE_INFO,
        .flags = VK_COMMAND_POOL_CREATE_RESET_COMMAND_BUFFER_BIT,
        .queueFamilyIndex = device->family,
    };
    CHECK(vkCreateCommandPool(device->handle, &pool, NULL, &renderer->pool));
    for (unsigned i = 0; i < in_flight; i++)
        init_frame(&renderer->frames[i], device, renderer->pool);
}

void renderer_finish(struct renderer *renderer)
{
    struct device *device = &renderer->device;

    CHECK(vkDeviceWaitIdle(device->handle));
    for (unsigned i = 0; i < renderer->in_flight; i++) {
        buffer_finish(&renderer->frames[i].sprites, device);
        vkDestroyFence(device->handle, renderer->frames[i].done, NULL);
        vkDestroySemaphore(device->handle, renderer->frames[i].acquired, NULL);
    }
    vkDestroyCommandPool(device->handle, renderer->pool, NULL);
    swapchain_finish(&renderer->swapchain, device);
    pipeline_finish(&renderer->pipeline, device);
    device_finish(device);
}

void renderer_wait(struct renderer *renderer)
{
    CHECK(vkWaitForFences(renderer->device.handle, 1, &renderer->frames[renderer->next].done,
                          VK_TRUE, UINT64_MAX));
}

static uint32_t acquire_image(struct renderer *renderer, const struct frame *frame)
{
    const struct device *device = &renderer->device;

    for (;;) {
        uint32_t index;
        VkResult result =
            vkAcquireNextImageKHR(device->handle, renderer->swapchain.handle, UINT64_MAX,
                                  frame->acquired, VK_NULL_HANDLE, &index);
        if (result != VK_ERROR_OUT_OF_DATE_KHR) {
            check_result(result, "vkAcquireNextImageKHR");
            return index;
        }
        CHECK(vkDeviceWaitIdle(device->handle));
        swapchain_finish(&renderer->swapchain, device);
        swapchain_init(&renderer->swapchain, device, renderer->pipeline.clear_pass);
    }
}

static void record_lists(const struct renderer *renderer, const struct frame *frame,
                         VkFramebuffer target, const struct draw_list *lists, unsigned list_count)
{
    const VkRect2D area = {.extent = renderer->swapchain.extent};
    const VkViewport viewport = {0, 0, (float)area.extent.width, (float)area.extent.height, 0, 1};
    const VkClearValue night = {.color.float32 = {0.02f, 0.03f, 0.08f, 1}};
    VkCommandBuffer commands = frame->commands;
    struct sprite *sprites = frame->sprites.data;
    uint32_t first = 0;

    vkCmdBindPipeline(commands, VK_PIPELINE_BIND_POINT_GRAPHICS, renderer->pipeline.handle);
    vkCmdBindVertexBuffers(commands, 0, 1, &frame->sprites.handle, &(VkDeviceSize){0});
    vkCmdSetViewport(commands, 0, 1, &viewport);
    vkCmdSetScissor(commands, 0, 1, &area);
    for (unsigned i = 0; i < list_count; i++) {
        const VkRenderPassBeginInfo pass = {
            .sType = VK_STRUCTURE_TYPE_RENDER_PASS_BEGIN_INFO,
            .renderPass = i == 0 ? renderer->pipeline.clear_pass : renderer->pipeline.overlay_pass,
            .framebuffer = target,
            .renderArea = area,
            .clearValueCount = 1,
            .pClearValues = &night,
        };

        assert(first + lists[i].count <= RENDERER_MAX_SPRITES);
        memcpy(sprites + first, lists[i].sprites, lists[i].count * sizeof(*sprites));
        device_begin_label(&renderer->device, commands, lists[i].label);
        vkCmdBeginRenderPass(commands, &pass, VK_SUBPASS_CONTENTS_INLINE);
        vkCmdDraw(commands, 4, lists[i].count, 0, first);
        for (uint32_t again = 0; again < lists[i].overdraw; again++)
            vkCmdDraw(commands, 4, 1, 0, first + lists[i].count - 1);
        vkCmdEndRenderPass(commands);
        device_end_label(&renderer->device, commands);
        first += lists[i].count;
    }
}

/* It comes twice in a frame at most, so it may as well wait for everything. */
static void record_transition(VkCommandBuffer commands, VkImage image, VkImageLayout from,
                              VkImageLayout to)
{
    const VkImageMemoryBarrier barrier = {
        .sType = VK_STRUCTURE_TYPE_IMAGE_MEMORY_BARRIER,
        .srcAccessMask = VK_ACCESS_MEMORY_WRITE_BIT,
        .dstAccessMask = VK_ACCESS_MEMORY_READ_BIT,
        .oldLayout = from,
        .newLayout = to,
        .srcQueueFamilyIndex = VK_QUEUE_FAMILY_IGNORED,
        .dstQueueFamilyIndex = VK_QUEUE_FAMILY_IGNORED,
        .image = image,
        .subresourceRange = {VK_IMAGE_ASPECT_COLOR_BIT, 0, 1, 0, 1},
    };

    vkCmdPipelineBarrier(commands, VK_PIPELINE_STAGE_ALL_COMMANDS_BIT,
                         VK_PIPELINE_STAGE_ALL_COMMANDS_BIT, 0, 0, NULL, 0, NULL, 1, &barrier);
}

static void record_readback(VkCommandBuffer commands, VkImage image, VkExtent2D extent,
                            VkBuffer pixels)
{
    const VkBufferImageCopy region = {
        .imageSubresource = {VK_IMAGE_ASPECT_COLOR_BIT, 0, 0, 1},
        .imageExtent = {extent.width, extent.height, 1},
    };
    const VkMemoryBarrier to_host = {
        .sType = VK_STRUCTURE_TYPE_MEMORY_BARRIER,
        .srcAccessMask = VK_ACCESS_TRANSFER_WRITE_BIT,
        .dstAccessMask = VK_ACCESS_HOST_READ_BIT,
    };

    vkCmdCopyImageToBuffer(commands, image, VK_IMAGE_LAYOUT_TRANSFER_SRC_OPTIMAL, pixels, 1,
                           &region);
    vkCmdPipelineBarrier(commands, VK_PIPELINE_STAGE_TRANSFER_BIT, VK_PIPELINE_STAGE_HOST_BIT, 0, 1,
                         &to_host, 0, NULL, 0, NULL);
}

static void submit(const struct renderer *renderer, const struct frame *frame,
                   const VkSemaphore *drawn)
{
    const VkPipelineStageFlags stage = VK_PIPELINE_STAGE_COLOR_ATTACHMENT_OUTPUT_BIT;
    const VkSubmitInfo info = {
        .sType = VK_STRUCTURE_TYPE_SUBMIT_INFO,
        .waitSemaphoreCount = !renderer->holds_image,
        .pWaitSemaphores = &frame->acquired,
        .pWaitDstStageMask = &stage,
        .commandBufferCount = 1,
        .pCommandBuffers = &frame->commands,
        .signalSemaphoreCount = drawn != NULL,
        .pSignalSemaphores = drawn,
    };

    CHECK(vkEndCommandBuffer(frame->commands));
    CHECK(vkResetFences(renderer->device.handle, 1, &frame->done));
    CHECK(vkQueueSubmit(renderer->device.queue, 1, &info, frame->done));
}

static void submit_and_present(struct renderer *renderer, const struct frame *frame)
{
    const VkSemaphore *drawn = &renderer->swapchain.images[renderer->image_index].drawn;
    const VkPresentInfoKHR present = {
        .sType = VK_STRUCTURE_TYPE_PRESENT_INFO_KHR,
        .waitSemaphoreCount = 1,
        .pWaitSemaphores = drawn,
        .swapchainCount = 1,
        .pSwapchains = &renderer->swapchain.handle,
        .pImageIndices = &renderer->image_index,
    };

    submit(renderer, frame, drawn);
    renderer->holds_image = false;

    /* The next acquire finds an out-of-date swapchain too, and replaces it. */
    VkResult result = vkQueuePresentKHR(renderer->device.queue, &present);
    if (result != VK_ERROR_OUT_OF_DATE_KHR)
        check_result(result, "vkQueuePresentKHR");
}

static void write_ppm(const char *path, const uint8_t *bgra, VkExtent2D extent)
{
    FILE *file = fopen(path, "wb");

    if (!file)
        die("%s: %s", path, strerror(errno));
    fprintf(file, "P6\n%u %u\n255\n", extent.width, extent.height);
    for (uint32_t i = 0; i < extent.width * extent.height; i++, bgra += 4)
        fwrite((const uint8_t[]){bgra[2], bgra[1], bgra[0]}, 3, 1, file);
    if (ferror(file) || fclose(file) != 0)
        die("%s: %s", path, strerror(errno));
}

static const struct swapchain_image *begin_frame(struct renderer *renderer,
                                                 const struct draw_list *lists, unsigned list_count)
{
    const VkCommandBufferBeginInfo begin = {
        .sType = VK_STRUCTURE_TYPE_COMMAND_BUFFER_BEGIN_INFO,
        .flags = VK_COMMAND_BUFFER_USAGE_ONE_TIME_SUBMIT_BIT,
    };
    const struct frame *frame = &renderer->frames[renderer->next];

    if (!renderer->holds_image)
        renderer->image_index = acquire_image(renderer, frame);

    const struct swapchain_image *image = &renderer->swapchain.images[renderer->image_index];
    CHECK(vkBeginCommandBuffer(frame->commands, &begin));
    record_lists(renderer, frame, image->framebuffer, lists, list_count);
    return image;
}

double renderer_rehearse(struct renderer *renderer, const struct draw_list *list)
{
    begin_frame(renderer, list, 1);

    double begin_ms = clock_ms(CLOCK_MONOTONIC);
    submit(renderer, &renderer->frames[renderer->next], NULL);
    renderer->holds_image = true;
    renderer_wait(renderer);
    return clock_ms(CLOCK_MONOTONIC) - begin_ms;
}

void renderer_draw(struct renderer *renderer, const struct draw_list *lists, unsigned list_count,
                   const char *screenshot)
{
    const struct frame *frame = &renderer->frames[renderer->next];
    const struct swapchain_image *image = begin_frame(renderer, lists, list_count);
    VkExtent2D extent = renderer->swapchain.extent;
    VkImageLayout layout = VK_IMAGE_LAYOUT_COLOR_ATTACHMENT_OPTIMAL;
    struct buffer pixels = {0};

    if (screenshot) {
        buffer_init(&pixels, &renderer->device, (VkDeviceSize)extent.width * extent.height * 4,
                    VK_BUFFER_USAGE_TRANSFER_DST_BIT);
        record_transition(frame->commands, image->handle, layout,
                          VK_IMAGE_LAYOUT_TRANSFER_SRC_OPTIMAL);
        record_readback(frame->commands, image->handle, extent, pixels.handle);
        layout = VK_IMAGE_LAYOUT_TRANSFER_SRC_OPTIMAL;
    }
    record_transition(frame->commands, image->handle, layout, VK_IMAGE_LAYOUT_PRESENT_SRC_KHR);
    submit_and_present(renderer, frame);

    if (screenshot) {
        renderer_wait(renderer);
        write_ppm(screenshot, pixels.data, extent);
        buffer_finish(&pixels, &renderer->device);
    }
    renderer->next = (renderer->next + 1) % renderer->in_flight;
}
