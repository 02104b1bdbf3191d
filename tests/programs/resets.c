/* Each way in which a label's query could be written without having been reset. */
#include "common/debug.h"
#include "common/starve.h"

static struct gpu gpu;
static struct gpu_queue *const queue = &gpu.queues[0];
static VkRenderPassBeginInfo pass;

static void create_pass(uint32_t view_mask)
{
    const VkSubpassDescription2 subpass = {VK_STRUCTURE_TYPE_SUBPASS_DESCRIPTION_2,
                                           .viewMask = view_mask};
    const VkRenderPassCreateInfo2 info = {VK_STRUCTURE_TYPE_RENDER_PASS_CREATE_INFO_2,
                                          .subpassCount = 1, .pSubpasses = &subpass};
    VkFramebufferCreateInfo target = {VK_STRUCTURE_TYPE_FRAMEBUFFER_CREATE_INFO, .width = 8,
                                      .height = 8, .layers = 1};

    vkDestroyFramebuffer(gpu.device, pass.framebuffer, NULL);
    vkDestroyRenderPass(gpu.device, pass.renderPass, NULL);
    CHECK(vkCreateRenderPass2(gpu.device, &info, NULL, &pass.renderPass));
    target.renderPass = pass.renderPass;
    CHECK(vkCreateFramebuffer(gpu.device, &target, NULL, &pass.framebuffer));
}

/* The layer cannot copy the private data structure, and so cannot change one that comes after it.
 */
static void start(bool host_reset)
{
    VkPhysicalDeviceVulkan12Features core = {
        .sType = VK_STRUCTURE_TYPE_PHYSICAL_DEVICE_VULKAN_1_2_FEATURES,
        .pNext =
            &(VkPhysicalDeviceSynchronization2Features){
                VK_STRUCTURE_TYPE_PHYSICAL_DEVICE_SYNCHRONIZATION_2_FEATURES, NULL, VK_TRUE},
        .hostQueryReset = host_reset,
    };
    VkDevicePrivateDataCreateInfo unknown = {VK_STRUCTURE_TYPE_DEVICE_PRIVATE_DATA_CREATE_INFO,
                                             &core};
    const VkPhysicalDeviceMultiviewFeatures features = {
        VK_STRUCTURE_TYPE_PHYSICAL_DEVICE_MULTIVIEW_FEATURES, &unknown, .multiview = VK_TRUE};

    gpu_init(&gpu,
             &(struct gpu_options){.instance_extensions = DEBUG_UTILS, .device_next = &features});
    pass = (VkRenderPassBeginInfo){VK_STRUCTURE_TYPE_RENDER_PASS_BEGIN_INFO,
                                   .renderArea.extent = {8, 8}};
    create_pass(0);
}

static void finish(void)
{
    starve_layer(STARVE_NOTHING);
    vkDestroyFramebuffer(gpu.device, pass.framebuffer, NULL);
    vkDestroyRenderPass(gpu.device, pass.renderPass, NULL);
    gpu_finish(&gpu);
}

static void regions(VkCommandBuffer commands, const char *name, int count)
{
    for (int i = 0; i < count; i++) {
        vkCmdBeginDebugUtilsLabelEXT(commands, LABEL(name));
        vkCmdEndDebugUtilsLabelEXT(commands);
    }
}

static VkCommandBuffer add_labels(VkCommandBuffer commands, int count_in_pass)
{
    vkCmdBeginRenderPass(commands, &pass, VK_SUBPASS_CONTENTS_INLINE);
    regions(commands, "inside", count_in_pass);
    vkCmdEndRenderPass(commands);
    regions(commands, "outside", 40);
    CHECK(vkEndCommandBuffer(commands));
    return commands;
}

static VkCommandBuffer labelled(VkCommandBufferUsageFlags usage)
{
    return add_labels(gpu_begin(queue, usage), 20);
}

static VkResult allocate(VkCommandBufferLevel level, VkCommandBuffer *commands)
{
    const VkCommandBufferAllocateInfo info = {VK_STRUCTURE_TYPE_COMMAND_BUFFER_ALLOCATE_INFO, NULL,
                                              queue->pool, level, 1};

    return vkAllocateCommandBuffers(gpu.device, &info, commands);
}

static VkCommandBuffer labelled_secondary(void)
{
    const VkCommandBufferInheritanceInfo inherited = {
        VK_STRUCTURE_TYPE_COMMAND_BUFFER_INHERITANCE_INFO, NULL, pass.renderPass};
    const VkCommandBufferBeginInfo begin = {VK_STRUCTURE_TYPE_COMMAND_BUFFER_BEGIN_INFO, NULL,
                                            VK_COMMAND_BUFFER_USAGE_RENDER_PASS_CONTINUE_BIT,
                                            &inherited};
    VkCommandBuffer commands;

    CHECK(allocate(VK_COMMAND_BUFFER_LEVEL_SECONDARY, &commands));
    CHECK(vkBeginCommandBuffer(commands, &begin));
    regions(commands, "secondary", 20);
    CHECK(vkEndCommandBuffer(commands));
    return commands;
}

static VkCommandBuffer add_secondaries(VkCommandBuffer commands, enum starve starved)
{
    const VkCommandBuffer secondaries[] = {labelled_secondary(), labelled_secondary()};

    vkCmdBeginRenderPass(commands, &pass, VK_SUBPASS_CONTENTS_SECONDARY_COMMAND_BUFFERS);
    starve_layer(starved);
    vkCmdExecuteCommands(commands, COUNT(secondaries), secondaries);
    starve_layer(STARVE_NOTHING);
    vkCmdEndRenderPass(commands);
    CHECK(vkEndCommandBuffer(commands));
    return commands;
}

/* Once through each entry point. */
static void run(VkCommandBuffer commands, enum starve starved)
{
    const VkCommandBufferSubmitInfo buffer = {VK_STRUCTURE_TYPE_COMMAND_BUFFER_SUBMIT_INFO, NULL,
                                              commands};
    const VkSubmitInfo2 batch = {VK_STRUCTURE_TYPE_SUBMIT_INFO_2, .commandBufferInfoCount = 1,
                                 .pCommandBufferInfos = &buffer};

    starve_layer(starved);
    gpu_submit(queue, commands, VK_NULL_HANDLE);
    CHECK(vkQueueWaitIdle(queue->handle));
    CHECK(vkQueueSubmit2(queue->handle, 1, &batch, VK_NULL_HANDLE));
    CHECK(vkQueueWaitIdle(queue->handle));
    starve_layer(STARVE_NOTHING);
}

static void run_each_kind(bool host_reset, enum starve starved)
{
    start(host_reset);
    run(labelled(0), starved);
    run(labelled(VK_COMMAND_BUFFER_USAGE_SIMULTANEOUS_USE_BIT), starved);
    run(add_secondaries(gpu_begin(queue, 0), STARVE_NOTHING), starved);
    finish();
}

static void no_timer(void)
{
    run_each_kind(true, STARVE_CALLOC);
}

static void no_scratch(void)
{
    run_each_kind(true, STARVE_REALLOC);
}

static void no_timer_or_host_reset(void)
{
    run_each_kind(false, STARVE_CALLOC);
}

static void no_host_reset(void)
{
    start(false);
    run(add_labels(gpu_begin(queue, 0), 40), STARVE_NOTHING);
    run(add_secondaries(gpu_begin(queue, 0), STARVE_NOTHING), STARVE_NOTHING);
    finish();
}

/* The layer cannot note a multiview pass, a primary, or the marks of a primary's secondaries. */
static void unnoted(void)
{
    const VkCommandBufferBeginInfo begin = {VK_STRUCTURE_TYPE_COMMAND_BUFFER_BEGIN_INFO};
    VkCommandBuffer commands;

    start(true);
    starve_layer(STARVE_CALLOC);
    CHECK(allocate(VK_COMMAND_BUFFER_LEVEL_PRIMARY, &commands));
    starve_layer(STARVE_NOTHING);
    CHECK(vkBeginCommandBuffer(commands, &begin));
    run(add_secondaries(commands, STARVE_NOTHING), STARVE_NOTHING);
    finish();

    start(true);
    run(add_secondaries(gpu_begin(queue, 0), STARVE_REALLOC), STARVE_NOTHING);
    starve_layer(STARVE_CALLOC);
    EXPECT(allocate(VK_COMMAND_BUFFER_LEVEL_PRIMARY, &commands), VK_ERROR_OUT_OF_HOST_MEMORY);
    REQUIRE(!commands);

    starve_layer(STARVE_NOTHING);
    commands = gpu_begin(queue, 0);
    starve_layer(STARVE_CALLOC);
    create_pass(3);
    run(add_labels(commands, 2), STARVE_NOTHING);
    finish();
}

int main(int argc, char **argv)
{
    static const struct scenario scenarios[] = {
        {"no-timer", no_timer},
        {"no-scratch", no_scratch},
        {"no-timer-or-host-reset", no_timer_or_host_reset},
        {"no-host-reset", no_host_reset},
        {"unnoted", unnoted},
    };

    return run_scenario(scenarios, COUNT(scenarios), argc, argv);
}
