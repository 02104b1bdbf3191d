/* Carries on while things fail beneath it. */
#include "common/gpu.h"
#include "fake_gpu/fake_gpu.h"

#include <inttypes.h>
#include <stdio.h>
#include <sys/resource.h>

static struct gpu gpu;
static struct gpu_queue *const queue = &gpu.queues[0];

/* Three batches with a label, from objects whose allocation the fake GPU spares. */
static void run_spared(VkDevice device, uint32_t family)
{
    const VkBaseInStructure spare = {FAKE_GPU_STRUCTURE_TYPE_SPARE};
    const VkCommandPoolCreateInfo pool = {VK_STRUCTURE_TYPE_COMMAND_POOL_CREATE_INFO, &spare,
                                          .queueFamilyIndex = family};
    const VkCommandBufferBeginInfo begin = {VK_STRUCTURE_TYPE_COMMAND_BUFFER_BEGIN_INFO};
    const VkDebugUtilsLabelEXT label = {VK_STRUCTURE_TYPE_DEBUG_UTILS_LABEL_EXT, .pLabelName = "a"};
    VkCommandBufferAllocateInfo buffer = {VK_STRUCTURE_TYPE_COMMAND_BUFFER_ALLOCATE_INFO, &spare,
                                          .commandBufferCount = 1};
    struct gpu_queue spared;
    VkCommandBuffer commands;

    vkGetDeviceQueue(device, family, 0, &spared.handle);
    CHECK(vkCreateCommandPool(device, &pool, NULL, &buffer.commandPool));
    CHECK(vkAllocateCommandBuffers(device, &buffer, &commands));
    CHECK(vkBeginCommandBuffer(commands, &begin));
    if (family == 0) {
        vkCmdBeginDebugUtilsLabelEXT(commands, &label);
        vkCmdEndDebugUtilsLabelEXT(commands);
    }
    CHECK(vkEndCommandBuffer(commands));
    for (int i = 0; i < 3; i++) {
        gpu_submit(&spared, commands, VK_NULL_HANDLE);
        CHECK(vkQueueWaitIdle(spared.handle));
    }
    vkDestroyCommandPool(device, buffer.commandPool, NULL);
}

/* Needs two families. Every allocation that can fail is the layer's. */
static void allocations(void)
{
    const VkStructureType type = VK_STRUCTURE_TYPE_DEVICE_QUEUE_CREATE_INFO;
    const float priority = 1;
    const VkDeviceQueueCreateInfo families[] = {
        {type, .queueFamilyIndex = 0, .queueCount = 1, .pQueuePriorities = &priority},
        {type, .queueFamilyIndex = 1, .queueCount = 1, .pQueuePriorities = &priority},
    };
    const VkDeviceCreateInfo info = {VK_STRUCTURE_TYPE_DEVICE_CREATE_INFO,
                                     .queueCreateInfoCount = 2, .pQueueCreateInfos = families};

    gpu_init_instance(&gpu,
                      &(struct gpu_options){.instance_extensions = NAMES("VK_EXT_debug_utils")});
    CHECK(vkCreateDevice(gpu.physical, &info, NULL, &gpu.device));
    run_spared(gpu.device, 0);
    run_spared(gpu.device, 1);
    gpu_finish(&gpu);
}

/* 5 batches, 300 submits that fail, and 5 batches. */
static void refused_submits(void)
{
    const VkBaseInStructure refuse = {FAKE_GPU_STRUCTURE_TYPE_REFUSE};

    gpu_init(&gpu, NULL);
    VkCommandBuffer commands = gpu_commands(queue, 1);
    const VkSubmitInfo info = {VK_STRUCTURE_TYPE_SUBMIT_INFO, &refuse, .commandBufferCount = 1,
                               .pCommandBuffers = &commands};
    gpu_run(&gpu, queue, 5, 1);
    for (int i = 0; i < 300; i++)
        EXPECT(vkQueueSubmit(queue->handle, 1, &info, VK_NULL_HANDLE), VK_ERROR_OUT_OF_HOST_MEMORY);
    gpu_run(&gpu, queue, 5, 1);
    gpu_finish(&gpu);
}

/* Five batches finish, the sixth hangs, two wait behind it, and one comes after the loss. */
static void lose_device(unsigned unaware_ms)
{
    gpu_init(&gpu, NULL);
    VkFence fence = gpu_fence(&gpu);
    VkSemaphore timeline = gpu_timeline(&gpu, 0);
    VkCommandBuffer hang = gpu_begin(queue, 0), late = gpu_commands(queue, 1);
    vkCmdFillBuffer(hang, queue->buffer, 0, 4, FAKE_GPU_HANG);
    CHECK(vkEndCommandBuffer(hang));

    gpu_run(&gpu, queue, 5, 1);
    gpu_submit_held(queue, hang, timeline, VK_NULL_HANDLE);
    gpu_submit(queue, gpu_commands(queue, 1), VK_NULL_HANDLE);
    gpu_submit(queue, gpu_commands(queue, 1), fence);
    gpu_release(&gpu, timeline);
    sleep_ms(unaware_ms);
    EXPECT(vkWaitForFences(gpu.device, 1, &fence, VK_TRUE, UINT64_MAX), VK_ERROR_DEVICE_LOST);

    const VkSubmitInfo info = {VK_STRUCTURE_TYPE_SUBMIT_INFO, .commandBufferCount = 1,
                               .pCommandBuffers = &late};
    EXPECT(vkQueueSubmit(queue->handle, 1, &info, VK_NULL_HANDLE), VK_ERROR_DEVICE_LOST);
    EXPECT(vkDeviceWaitIdle(gpu.device), VK_ERROR_DEVICE_LOST);
    vkDestroySemaphore(gpu.device, timeline, NULL);
    vkDestroyFence(gpu.device, fence, NULL);
    gpu_finish(&gpu);
}

static void device_loss(void)
{
    lose_device(0);
}

/* The layer meets the garbage in its memory before any call has said that the device is lost. */
static void unnoticed_device_loss(void)
{
    lose_device(500);
}

static void limit_file_size(rlim_t bytes)
{
    struct rlimit limit;

    REQUIRE(getrlimit(RLIMIT_FSIZE, &limit) == 0);
    limit.rlim_cur = bytes < limit.rlim_max ? bytes : limit.rlim_max;
    REQUIRE(setrlimit(RLIMIT_FSIZE, &limit) == 0);
}

/* The limit makes writes fail as a full disk does, needs no mount, and brings SIGXFSZ besides. */
static void fill_disk(void)
{
    limit_file_size(32 * 1024);
    gpu_init(&gpu, NULL);
    for (int i = 0; i < 20; i++) {
        gpu_run(&gpu, queue, 50, 0);
        sleep_ms(10);
    }
    sleep_ms(200);
}

static void disk_full(void)
{
    fill_disk();
    gpu_finish(&gpu);
}

static void disk_full_for_a_while(void)
{
    fill_disk();
    limit_file_size(RLIM_INFINITY);
    printf("space at %" PRIu64 "\n", now_ns());
    gpu_run(&gpu, queue, 10, 0);
    gpu_finish(&gpu);
}

/* 20,000 recorded calls, far faster than a small ring is drained, and then 3 at leisure. */
static void burst(void)
{
    gpu_init(&gpu, NULL);
    VkFence fence = gpu_fence(&gpu);
    sleep_ms(100);
    for (int i = 0; i < 20000; i++)
        CHECK(vkResetFences(gpu.device, 1, &fence));
    sleep_ms(300);
    gpu_run(&gpu, queue, 3, 1);
    vkDestroyFence(gpu.device, fence, NULL);
    gpu_finish(&gpu);
}

int main(int argc, char **argv)
{
    static const struct scenario scenarios[] = {
        {"allocations", allocations},
        {"refused-submits", refused_submits},
        {"device-loss", device_loss},
        {"unnoticed-device-loss", unnoticed_device_loss},
        {"disk-full", disk_full},
        {"disk-full-for-a-while", disk_full_for_a_while},
        {"burst", burst},
    };

    return run_scenario(scenarios, COUNT(scenarios), argc, argv);
}
