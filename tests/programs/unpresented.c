/* Loops that never present. Each has 60 rounds of three batches, and stalls in round 40. */
#include "common/gpu.h"

#include <signal.h>

#define ROUNDS 60
#define STALLED_ROUND 40
#define FIRST_FRAME_ID 1000

static struct gpu gpu;

static void submit(VkCommandBuffer commands, const VkFrameBoundaryEXT *boundary, bool is_version_2)
{
    VkCommandBufferSubmitInfo buffer = {VK_STRUCTURE_TYPE_COMMAND_BUFFER_SUBMIT_INFO,
                                        .commandBuffer = commands};
    VkSubmitInfo2 info2 = {VK_STRUCTURE_TYPE_SUBMIT_INFO_2, boundary, .commandBufferInfoCount = 1,
                           .pCommandBufferInfos = &buffer};
    VkSubmitInfo info = {VK_STRUCTURE_TYPE_SUBMIT_INFO, boundary, .commandBufferCount = 1,
                         .pCommandBuffers = &commands};

    CHECK(is_version_2 ? vkQueueSubmit2(gpu.queues[0].handle, 1, &info2, VK_NULL_HANDLE)
                       : vkQueueSubmit(gpu.queues[0].handle, 1, &info, VK_NULL_HANDLE));
}

static void loop(bool marks, unsigned stall_ms)
{
    VkCommandBuffer commands[3];

    for (size_t i = 0; i < COUNT(commands); i++)
        commands[i] = gpu_commands(&gpu.queues[0], 1);
    for (unsigned round = 0; round < ROUNDS; round++) {
        sleep_ms(round == STALLED_ROUND ? stall_ms : 10);
        for (size_t i = 0; i < COUNT(commands); i++) {
            VkFrameBoundaryEXT boundary = {
                VK_STRUCTURE_TYPE_FRAME_BOUNDARY_EXT,
                .flags = i + 1 == COUNT(commands) ? VK_FRAME_BOUNDARY_FRAME_END_BIT_EXT : 0,
                .frameID = FIRST_FRAME_ID + round,
            };
            submit(commands[i], marks ? &boundary : NULL, round % 2);
        }
        CHECK(vkQueueWaitIdle(gpu.queues[0].handle));
    }
}

static void marked(void)
{
    VkPhysicalDeviceFrameBoundaryFeaturesEXT boundary = {
        .sType = VK_STRUCTURE_TYPE_PHYSICAL_DEVICE_FRAME_BOUNDARY_FEATURES_EXT};
    VkPhysicalDeviceFeatures2 query = {.sType = VK_STRUCTURE_TYPE_PHYSICAL_DEVICE_FEATURES_2,
                                       .pNext = &boundary};
    VkPhysicalDeviceVulkan13Features core = {VK_STRUCTURE_TYPE_PHYSICAL_DEVICE_VULKAN_1_3_FEATURES,
                                             &boundary, .synchronization2 = VK_TRUE};
    struct gpu_options options = {.device_extensions = NAMES("VK_EXT_frame_boundary"),
                                  .device_next = &core};

    gpu_init_instance(&gpu, &options);
    vkGetPhysicalDeviceFeatures2(gpu.physical, &query);
    REQUIRE(gpu_has_extension(&gpu, "VK_EXT_frame_boundary") && boundary.frameBoundary);
    gpu_init_device(&gpu, &options);
    loop(true, 400);
    gpu_finish(&gpu);
}

static void unmarked(void)
{
    gpu_init(&gpu, NULL);
    loop(false, 400);
    gpu_finish(&gpu);
}

/* In place of the stall and after the loop, where it is then killed. */
static void resting(void)
{
    gpu_init(&gpu, NULL);
    loop(false, 1100);
    sleep_ms(1400);
    raise(SIGKILL);
}

int main(int argc, char **argv)
{
    static const struct scenario scenarios[] = {
        {"marked", marked}, {"unmarked", unmarked}, {"resting", resting}};

    return run_scenario(scenarios, COUNT(scenarios), argc, argv);
}
