/* Debug-utils regions in all the places that they can be. */
#include "common/debug.h"

static struct gpu gpu;
static struct gpu_queue *const queue = &gpu.queues[0];

static const char *const *device_extensions;

static void start(void)
{
    VkPhysicalDeviceTimelineSemaphoreFeatures timelines = {
        .sType = VK_STRUCTURE_TYPE_PHYSICAL_DEVICE_TIMELINE_SEMAPHORE_FEATURES,
        .timelineSemaphore = VK_TRUE,
    };
    const VkPhysicalDeviceVulkan11Features features = {
        .sType = VK_STRUCTURE_TYPE_PHYSICAL_DEVICE_VULKAN_1_1_FEATURES,
        .pNext =
            &(VkPhysicalDeviceVulkan13Features){
                .sType = VK_STRUCTURE_TYPE_PHYSICAL_DEVICE_VULKAN_1_3_FEATURES,
                .pNext = &timelines,
                .dynamicRendering = VK_TRUE},
        .multiview = VK_TRUE,
    };

    gpu_init(&gpu, &(struct gpu_options){.instance_extensions = DEBUG_UTILS,
                                         .device_extensions = device_extensions,
                                         .device_next = &features});
}

static void finish(void)
{
    CHECK(vkDeviceWaitIdle(gpu.device));
    gpu_finish(&gpu);
}

static void region(VkCommandBuffer commands, const char *name, unsigned units)
{
    vkCmdBeginDebugUtilsLabelEXT(commands, LABEL(name));
    gpu_work(queue, commands, units);
    vkCmdEndDebugUtilsLabelEXT(commands);
}

static void end_and_run(VkCommandBuffer commands)
{
    CHECK(vkEndCommandBuffer(commands));
    gpu_submit(queue, commands, VK_NULL_HANDLE);
    CHECK(vkQueueWaitIdle(queue->handle));
}

static void nested(void)
{
    start();
    VkCommandBuffer commands = gpu_begin(queue, 0);

    vkCmdBeginDebugUtilsLabelEXT(commands, LABEL("scene"));
    region(commands, "light", 1);
    vkCmdInsertDebugUtilsLabelEXT(commands, LABEL("\"odd\" <b>\x1b[0m\xff"));
    region(commands, "heavy", 2000);
    vkCmdEndDebugUtilsLabelEXT(commands);
    end_and_run(commands);
    finish();
}

static void counters(void)
{
    device_extensions = NAMES("VK_KHR_performance_query");
    nested();
    device_extensions = NULL;
}

/* "left out" comes after more labels than any budget holds. */
static void left_open(void)
{
    start();
    VkCommandBuffer commands = gpu_begin(queue, 0);

    vkCmdBeginDebugUtilsLabelEXT(commands, LABEL("outer"));
    for (int i = 0; i < 5000; i++)
        region(commands, "filler", 0);
    vkCmdBeginDebugUtilsLabelEXT(commands, LABEL("left out"));
    gpu_work(queue, commands, 1);
    end_and_run(commands);
    for (int i = 0; i < 2; i++) {
        commands = gpu_begin(queue, 0);
        gpu_work(queue, commands, 1);
        vkCmdEndDebugUtilsLabelEXT(commands);
        end_and_run(commands);
    }
    finish();
}

/* Submitted again, recorded again, and freed for another, each as soon as it has run. */
static void reused(void)
{
    start();
    for (int i = 0; i < 20; i++) {
        VkCommandBuffer commands = gpu_begin(queue, 0);

        region(commands, "first", 1);
        end_and_run(commands);
        gpu_submit(queue, commands, VK_NULL_HANDLE);
        CHECK(vkQueueWaitIdle(queue->handle));
        CHECK(vkBeginCommandBuffer(
            commands, &(VkCommandBufferBeginInfo){VK_STRUCTURE_TYPE_COMMAND_BUFFER_BEGIN_INFO}));
        region(commands, "second", 1);
        end_and_run(commands);
        vkFreeCommandBuffers(gpu.device, queue->pool, 1, &commands);
    }
    finish();
}

static void spanning(void)
{
    start();
    gpu_run(&gpu, queue, 1, 1);
    vkQueueBeginDebugUtilsLabelEXT(queue->handle, LABEL("on the queue"));

    VkCommandBuffer commands = gpu_begin(queue, 0);
    vkCmdBeginDebugUtilsLabelEXT(commands, LABEL("across buffers"));
    end_and_run(commands);
    gpu_run(&gpu, queue, 1, 1);
    commands = gpu_begin(queue, 0);
    vkCmdEndDebugUtilsLabelEXT(commands);
    end_and_run(commands);

    vkQueueEndDebugUtilsLabelEXT(queue->handle);
    gpu_run(&gpu, queue, 1, 1);
    finish();
}

/* 30 runs in flight at once, 3 in one batch, and then the same buffer with 100 other labels. */
static void repeated(void)
{
    start();
    VkCommandBuffer commands = gpu_begin(queue, VK_COMMAND_BUFFER_USAGE_SIMULTANEOUS_USE_BIT);
    const VkCommandBuffer thrice[] = {commands, commands, commands};
    const VkSubmitInfo batch = {VK_STRUCTURE_TYPE_SUBMIT_INFO, .commandBufferCount = 3,
                                .pCommandBuffers = thrice};

    region(commands, "again", 1);
    CHECK(vkEndCommandBuffer(commands));
    for (int i = 0; i < 30; i++)
        gpu_submit(queue, commands, VK_NULL_HANDLE);
    CHECK(vkQueueSubmit(queue->handle, 1, &batch, VK_NULL_HANDLE));
    CHECK(vkQueueWaitIdle(queue->handle));

    CHECK(vkBeginCommandBuffer(
        commands, &(VkCommandBufferBeginInfo){VK_STRUCTURE_TYPE_COMMAND_BUFFER_BEGIN_INFO}));
    for (int i = 0; i < 100; i++)
        region(commands, "anew", 1);
    end_and_run(commands);
    gpu_run(&gpu, queue, 20, 1);
    finish();
}

static VkRenderPass create_pass(uint32_t view_mask)
{
    const VkSubpassDescription2 subpass = {VK_STRUCTURE_TYPE_SUBPASS_DESCRIPTION_2,
                                           .viewMask = view_mask};
    const VkRenderPassCreateInfo2 info = {VK_STRUCTURE_TYPE_RENDER_PASS_CREATE_INFO_2,
                                          .subpassCount = 1, .pSubpasses = &subpass};
    VkRenderPass pass;

    CHECK(vkCreateRenderPass2(gpu.device, &info, NULL, &pass));
    return pass;
}

static VkCommandBuffer secondary_in(VkRenderPass pass)
{
    const VkCommandBufferAllocateInfo info = {VK_STRUCTURE_TYPE_COMMAND_BUFFER_ALLOCATE_INFO, NULL,
                                              queue->pool, VK_COMMAND_BUFFER_LEVEL_SECONDARY, 1};
    const VkCommandBufferInheritanceInfo inherited = {
        VK_STRUCTURE_TYPE_COMMAND_BUFFER_INHERITANCE_INFO, NULL, pass};
    const VkCommandBufferBeginInfo begin = {VK_STRUCTURE_TYPE_COMMAND_BUFFER_BEGIN_INFO, NULL,
                                            VK_COMMAND_BUFFER_USAGE_RENDER_PASS_CONTINUE_BIT,
                                            &inherited};
    VkCommandBuffer commands;

    CHECK(vkAllocateCommandBuffers(gpu.device, &info, &commands));
    CHECK(vkBeginCommandBuffer(commands, &begin));
    region(commands, "in a secondary", 0);
    CHECK(vkEndCommandBuffer(commands));
    return commands;
}

static void run_pass(const char *name, uint32_t view_mask, VkSubpassContents contents)
{
    VkRenderPassBeginInfo begin = {VK_STRUCTURE_TYPE_RENDER_PASS_BEGIN_INFO, NULL,
                                   create_pass(view_mask), .renderArea.extent = {32, 16}};
    const VkFramebufferCreateInfo target = {VK_STRUCTURE_TYPE_FRAMEBUFFER_CREATE_INFO,
                                            .renderPass = begin.renderPass, .width = 32,
                                            .height = 16, .layers = 1};
    VkCommandBuffer commands = gpu_begin(queue, 0);

    if (view_mask)
        NAME(&gpu, RENDER_PASS, begin.renderPass, "both eyes");
    CHECK(vkCreateFramebuffer(gpu.device, &target, NULL, &begin.framebuffer));
    vkCmdBeginRenderPass(commands, &begin, contents);
    if (name)
        vkCmdBeginDebugUtilsLabelEXT(commands, LABEL(name));
    if (contents == VK_SUBPASS_CONTENTS_SECONDARY_COMMAND_BUFFERS)
        vkCmdExecuteCommands(commands, 1, (VkCommandBuffer[]){secondary_in(begin.renderPass)});
    if (name)
        vkCmdEndDebugUtilsLabelEXT(commands);
    vkCmdEndRenderPass(commands);
    end_and_run(commands);
    vkDestroyFramebuffer(gpu.device, begin.framebuffer, NULL);
    vkDestroyRenderPass(gpu.device, begin.renderPass, NULL);
}

static void passes(void)
{
    start();
    run_pass("inline", 0, VK_SUBPASS_CONTENTS_INLINE);
    run_pass("multiview", 3, VK_SUBPASS_CONTENTS_INLINE);
    run_pass(NULL, 0, VK_SUBPASS_CONTENTS_SECONDARY_COMMAND_BUFFERS);
    finish();
}

static VkCommandBuffer half_of_pass(const char *name, VkRenderingFlags flags)
{
    const VkRenderingInfo pass = {
        VK_STRUCTURE_TYPE_RENDERING_INFO, NULL, flags, {.extent = {32, 16}}, .layerCount = 1};
    VkCommandBuffer commands = gpu_begin(queue, 0);

    vkCmdBeginDebugUtilsLabelEXT(commands, LABEL(name));
    if (flags) {
        vkCmdBeginRendering(commands, &pass);
        vkCmdEndRendering(commands);
    }
    vkCmdEndDebugUtilsLabelEXT(commands);
    if (flags & VK_RENDERING_RESUMING_BIT)
        region(commands, "then work", 1);
    CHECK(vkEndCommandBuffer(commands));
    return commands;
}

/* Threads that record the parts of a pass at once finish in any order. */
static void resumed_first(void)
{
    VkCommandBuffer parts[4];
    const VkSubmitInfo batch = {VK_STRUCTURE_TYPE_SUBMIT_INFO, .commandBufferCount = 4,
                                .pCommandBuffers = parts};

    start();
    parts[2] = half_of_pass("resumes", VK_RENDERING_RESUMING_BIT);
    parts[1] = half_of_pass("between", 0);
    parts[0] = half_of_pass("suspends", VK_RENDERING_SUSPENDING_BIT);
    parts[3] = gpu_begin(queue, 0);
    region(parts[3], "work alone", 1);
    CHECK(vkEndCommandBuffer(parts[3]));
    CHECK(vkQueueSubmit(queue->handle, 1, &batch, VK_NULL_HANDLE));
    finish();
}

/* More marks than can be in flight, in fewer batches than were before. Only a semaphore tells that
 * they have run, which proves nothing to the layer. */
static void unfenced(void)
{
    start();
    gpu_pile_up(&gpu, queue, 500);

    VkSemaphore timeline = gpu_timeline(&gpu, 0);
    VkCommandBuffer commands = gpu_begin(queue, VK_COMMAND_BUFFER_USAGE_SIMULTANEOUS_USE_BIT);
    gpu_work(queue, commands, 1);
    for (int i = 0; i < 400; i++)
        region(commands, "one of many", 0);
    CHECK(vkEndCommandBuffer(commands));

    for (uint64_t value = 1; value <= 100; value++) {
        const VkSubmitInfo batch = {
            .sType = VK_STRUCTURE_TYPE_SUBMIT_INFO,
            .pNext =
                &(VkTimelineSemaphoreSubmitInfo){VK_STRUCTURE_TYPE_TIMELINE_SEMAPHORE_SUBMIT_INFO,
                                                 .signalSemaphoreValueCount = 1,
                                                 .pSignalSemaphoreValues = &value},
            .commandBufferCount = 1,
            .pCommandBuffers = &commands,
            .signalSemaphoreCount = 1,
            .pSignalSemaphores = &timeline,
        };
        const VkSemaphoreWaitInfo wait = {VK_STRUCTURE_TYPE_SEMAPHORE_WAIT_INFO,
                                          .semaphoreCount = 1, .pSemaphores = &timeline,
                                          .pValues = &value};

        CHECK(vkQueueSubmit(queue->handle, 1, &batch, VK_NULL_HANDLE));
        CHECK(vkWaitSemaphores(gpu.device, &wait, UINT64_MAX));
    }
    CHECK(vkQueueWaitIdle(queue->handle));
    vkDestroySemaphore(gpu.device, timeline, NULL);
    finish();
}

/* Games do this, and older validation layers let them. */
static void misplaced(void)
{
    start();
    run_pass("around a secondary", 0, VK_SUBPASS_CONTENTS_SECONDARY_COMMAND_BUFFERS);
    finish();
}

int main(int argc, char **argv)
{
    static const struct scenario scenarios[] = {
        {"nested", nested},     {"spanning", spanning},   {"repeated", repeated},
        {"passes", passes},     {"misplaced", misplaced}, {"resumed-first", resumed_first},
        {"unfenced", unfenced}, {"counters", counters},   {"left-open", left_open},
        {"reused", reused},
    };

    return run_scenario(scenarios, COUNT(scenarios), argc, argv);
}
