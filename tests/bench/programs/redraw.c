/* redraw COUNT: presents COUNT frames, each from command buffers that it records anew, and prints
 * what a frame costs all its threads. It draws next to nothing, so that a layer's cost shows. */
#include "check.h"
#include "cpu_time.h"
#include "swapchain.h"

#include <stdio.h>

#define SUBMITS 4
#define WARM_UP_FRAMES 50

struct program {
    struct device device;
    struct swapchain swapchain;
    VkRenderPass pass;
    VkCommandPool pool;
    VkCommandBuffer commands[SUBMITS];
    VkSemaphore acquired;
    VkFence done;
};

static void init(struct program *program)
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

    device_init(&program->device);
    VkDevice device = program->device.handle;
    CHECK(vkCreateRenderPass(device, &pass, NULL, &program->pass));
    CHECK(vkCreateSemaphore(device, &semaphore, NULL, &program->acquired));
    CHECK(vkCreateFence(device, &fence, NULL, &program->done));
    swapchain_init(&program->swapchain, &program->device, program->pass);

    const VkCommandPoolCreateInfo pool = {.sType = VK_STRUCTURE_TYPE_COMMAND_POOL_CREATE_INFO,
                                          .queueFamilyIndex = program->device.family};
    CHECK(vkCreateCommandPool(device, &pool, NULL, &program->pool));

    const VkCommandBufferAllocateInfo buffers = {
        .sType = VK_STRUCTURE_TYPE_COMMAND_BUFFER_ALLOCATE_INFO,
        .commandPool = program->pool,
        .commandBufferCount = SUBMITS,
    };
    CHECK(vkAllocateCommandBuffers(device, &buffers, program->commands));
}

static void finish(struct program *program)
{
    VkDevice device = program->device.handle;

    CHECK(vkDeviceWaitIdle(device));
    vkDestroyCommandPool(device, program->pool, NULL);
    swapchain_finish(&program->swapchain, &program->device);
    vkDestroyFence(device, program->done, NULL);
    vkDestroySemaphore(device, program->acquired, NULL);
    vkDestroyRenderPass(device, program->pass, NULL);
    device_finish(&program->device);
}

static void submit(struct program *program, const struct swapchain_image *image, int index)
{
    const VkCommandBufferBeginInfo begin = {.sType = VK_STRUCTURE_TYPE_COMMAND_BUFFER_BEGIN_INFO,
                                            .flags = VK_COMMAND_BUFFER_USAGE_ONE_TIME_SUBMIT_BIT};
    const VkRenderPassBeginInfo pass = {
        .sType = VK_STRUCTURE_TYPE_RENDER_PASS_BEGIN_INFO,
        .renderPass = program->pass,
        .framebuffer = image->framebuffer,
        .renderArea = {.extent = {8, 8}},
        .clearValueCount = 1,
        .pClearValues = &(VkClearValue){.color.float32 = {0, 0, 0, 1}},
    };
    bool last = index == SUBMITS - 1;
    VkCommandBuffer commands = program->commands[index];
    const VkSubmitInfo batch = {
        .sType = VK_STRUCTURE_TYPE_SUBMIT_INFO,
        .waitSemaphoreCount = !index,
        .pWaitSemaphores = &program->acquired,
        .pWaitDstStageMask = &(VkPipelineStageFlags){VK_PIPELINE_STAGE_ALL_COMMANDS_BIT},
        .commandBufferCount = 1,
        .pCommandBuffers = &commands,
        .signalSemaphoreCount = last,
        .pSignalSemaphores = &image->drawn,
    };

    CHECK(vkBeginCommandBuffer(commands, &begin));
    vkCmdBeginRenderPass(commands, &pass, VK_SUBPASS_CONTENTS_INLINE);
    vkCmdEndRenderPass(commands);
    CHECK(vkEndCommandBuffer(commands));
    CHECK(vkQueueSubmit(program->device.queue, 1, &batch, last ? program->done : VK_NULL_HANDLE));
}

static void draw(struct program *program)
{
    VkDevice device = program->device.handle;
    uint32_t index;

    CHECK(vkAcquireNextImageKHR(device, program->swapchain.handle, UINT64_MAX, program->acquired,
                                VK_NULL_HANDLE, &index));
    const VkPresentInfoKHR present = {
        .sType = VK_STRUCTURE_TYPE_PRESENT_INFO_KHR,
        .waitSemaphoreCount = 1,
        .pWaitSemaphores = &program->swapchain.images[index].drawn,
        .swapchainCount = 1,
        .pSwapchains = &program->swapchain.handle,
        .pImageIndices = &index,
    };

    for (int i = 0; i < SUBMITS; i++)
        submit(program, &program->swapchain.images[index], i);
    CHECK(vkQueuePresentKHR(program->device.queue, &present));
    CHECK(vkWaitForFences(device, 1, &program->done, VK_TRUE, UINT64_MAX));
    CHECK(vkResetFences(device, 1, &program->done));
    CHECK(vkResetCommandPool(device, program->pool, 0));
}

int main(int argc, char **argv)
{
    long count = argc == 2 ? strtol(argv[1], NULL, 10) : 0;
    struct program program;

    if (count <= 0)
        die("usage: redraw COUNT");
    init(&program);
    for (int i = 0; i < WARM_UP_FRAMES; i++)
        draw(&program);

    double begin_ns = clock_ns(CLOCK_PROCESS_CPUTIME_ID);
    for (long i = 0; i < count; i++)
        draw(&program);
    printf("frame_cpu_us=%.2f\n",
           (clock_ns(CLOCK_PROCESS_CPUTIME_ID) - begin_ns) / 1e3 / (double)count);
    finish(&program);
    return 0;
}
