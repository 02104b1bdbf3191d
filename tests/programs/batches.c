/* Batches to which adding timestamps is not plain. */
#include "common/gpu.h"

#include <inttypes.h>
#include <stdio.h>
#include <string.h>
#include <sys/mman.h>

#define UNKNOWN_TYPE ((VkStructureType)1999999000)
/* Newer than Debian 12's headers. */
#define FRAME_BOUNDARY_TYPE ((VkStructureType)1000375001)
#define LATENCY_TYPE ((VkStructureType)1000505005)

static struct gpu gpu;
static struct gpu_queue *const queue = &gpu.queues[0];

static void finish(void)
{
    CHECK(vkDeviceWaitIdle(gpu.device));
    gpu_finish(&gpu);
}

static void submit_chained(const void *chain, uint32_t count, const VkCommandBuffer *commands)
{
    const VkSubmitInfo info = {
        .sType = VK_STRUCTURE_TYPE_SUBMIT_INFO,
        .pNext = chain,
        .commandBufferCount = count,
        .pCommandBuffers = commands,
    };

    CHECK(vkQueueSubmit(queue->handle, 1, &info, VK_NULL_HANDLE));
    CHECK(vkQueueWaitIdle(queue->handle));
}

/* 13 batches in 12 submits: no batch, an empty one, three with one empty, and 9 without a fence. */
static void shapes(void)
{
    gpu_init(&gpu, NULL);
    VkFence fence = gpu_fence(&gpu);
    VkCommandBufferSubmitInfo commands[3];
    for (size_t i = 0; i < COUNT(commands); i++) {
        commands[i] = (VkCommandBufferSubmitInfo){
            .sType = VK_STRUCTURE_TYPE_COMMAND_BUFFER_SUBMIT_INFO,
            .commandBuffer = gpu_commands(queue, 1),
        };
    }
    const VkStructureType type = VK_STRUCTURE_TYPE_SUBMIT_INFO_2;
    const VkSubmitInfo2 batches[] = {
        {type, .commandBufferInfoCount = 2, .pCommandBufferInfos = &commands[0]},
        {type},
        {type, .commandBufferInfoCount = 1, .pCommandBufferInfos = &commands[2]},
    };

    CHECK(vkQueueSubmit(queue->handle, 0, NULL, fence));
    gpu_wait(&gpu, fence);
    submit_chained(NULL, 0, NULL);
    CHECK(vkQueueSubmit2(queue->handle, COUNT(batches), batches, fence));
    gpu_wait(&gpu, fence);
    for (int i = 0; i < 9; i++) {
        gpu_submit(queue, gpu_commands(queue, 1), VK_NULL_HANDLE);
        sleep_ms(10);
    }
    vkDestroyFence(gpu.device, fence, NULL);
    finish();
}

#define MOST_BUFFERS 20

/* Buffer I copies cell I to the next, so the first cell reaches the end only if all run in order.
 */
static void relay(VkBuffer cells, uint32_t count, bool second_entry_point)
{
    const VkMemoryBarrier barrier = {VK_STRUCTURE_TYPE_MEMORY_BARRIER, NULL,
                                     VK_ACCESS_TRANSFER_WRITE_BIT,
                                     VK_ACCESS_TRANSFER_READ_BIT | VK_ACCESS_HOST_READ_BIT};
    VkCommandBuffer buffers[MOST_BUFFERS];
    VkCommandBufferSubmitInfo infos[MOST_BUFFERS];
    const VkSubmitInfo2 batch = {VK_STRUCTURE_TYPE_SUBMIT_INFO_2, .commandBufferInfoCount = count,
                                 .pCommandBufferInfos = infos};

    for (size_t i = 0; i < count; i++) {
        buffers[i] = gpu_begin(queue, 0);
        vkCmdCopyBuffer(buffers[i], cells, cells, 1, &(VkBufferCopy){4 * i, 4 * i + 4, 4});
        vkCmdPipelineBarrier(buffers[i], VK_PIPELINE_STAGE_TRANSFER_BIT,
                             VK_PIPELINE_STAGE_TRANSFER_BIT | VK_PIPELINE_STAGE_HOST_BIT, 0, 1,
                             &barrier, 0, NULL, 0, NULL);
        CHECK(vkEndCommandBuffer(buffers[i]));
        infos[i] = (VkCommandBufferSubmitInfo){VK_STRUCTURE_TYPE_COMMAND_BUFFER_SUBMIT_INFO,
                                               .commandBuffer = buffers[i]};
    }
    if (second_entry_point)
        CHECK(vkQueueSubmit2(queue->handle, 1, &batch, VK_NULL_HANDLE));
    else
        submit_chained(NULL, count, buffers);
    CHECK(vkQueueWaitIdle(queue->handle));
}

static void sizes(void)
{
    VkDeviceMemory memory;
    uint32_t *cells;

    gpu_init(&gpu, NULL);
    VkBuffer buffer = gpu_buffer(&gpu, (MOST_BUFFERS + 1) * sizeof(*cells), &memory);
    CHECK(vkMapMemory(gpu.device, memory, 0, VK_WHOLE_SIZE, 0, (void **)&cells));
    for (uint32_t i = 0; i < 2 * MOST_BUFFERS; i++) {
        uint32_t count = i / 2 + 1;
        cells[0] = i + 1;
        relay(buffer, count, i % 2);
        REQUIRE(cells[count] == cells[0]);
    }
    vkDestroyBuffer(gpu.device, buffer, NULL);
    vkFreeMemory(gpu.device, memory, NULL);
    finish();
}

/* No submit has a fence. */
static void bursts(void)
{
    gpu_init(&gpu, NULL);
    gpu_pile_up(&gpu, queue, 500);
    for (int i = 0; i < 20; i++)
        gpu_pile_up(&gpu, queue, 50);
    finish();
}

/* A layer that waits for the first batch, or for a free slot, never lets the signal come. */
static void hold_batches(unsigned count)
{
    gpu_init(&gpu, NULL);
    VkSemaphore timeline = gpu_timeline(&gpu, 0);
    VkCommandBuffer empty = gpu_begin(queue, VK_COMMAND_BUFFER_USAGE_SIMULTANEOUS_USE_BIT);
    CHECK(vkEndCommandBuffer(empty));

    gpu_submit_held(queue, gpu_commands(queue, 1), timeline, VK_NULL_HANDLE);
    sleep_ms(150);
    for (unsigned i = 1; i < count; i++)
        gpu_submit(queue, empty, VK_NULL_HANDLE);
    printf("released at %" PRIu64 "\n", now_ns());
    gpu_release(&gpu, timeline);
    CHECK(vkQueueWaitIdle(queue->handle));

    sleep_ms(200);
    printf("calm at %" PRIu64 "\n", now_ns());
    gpu_run(&gpu, queue, 5, 1);
    vkDestroySemaphore(gpu.device, timeline, NULL);
    finish();
}

static void wait_before_signal(void)
{
    hold_batches(5);
}

static void flood(void)
{
    hold_batches(10000);
}

static const void *read_only(const void *data, size_t size)
{
    void *copy = mmap(NULL, size, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);

    REQUIRE(copy != MAP_FAILED);
    memcpy(copy, data, size);
    REQUIRE(mprotect(copy, size, PROT_READ) == 0);
    return copy;
}

#define READ_ONLY(type, ...) ((void *)read_only(&(type){__VA_ARGS__}, sizeof(type)))

struct any_structure {
    VkStructureType type;
    void *next;
    uint64_t payload[40];
};

static void *unknown_structure(void *next)
{
    return READ_ONLY(struct any_structure, UNKNOWN_TYPE, next, {1, 2, 3});
}

static void *device_group_info(void)
{
    static const uint32_t masks[] = {1, 1};

    return READ_ONLY(VkDeviceGroupSubmitInfo, VK_STRUCTURE_TYPE_DEVICE_GROUP_SUBMIT_INFO,
                     .commandBufferCount = 2, .pCommandBufferDeviceMasks = masks);
}

static void device_group(void)
{
    gpu_init(&gpu, NULL);
    const VkCommandBuffer commands[] = {gpu_commands(queue, 1), gpu_commands(queue, 1)};

    submit_chained(device_group_info(), 2, commands);
    submit_chained(READ_ONLY(VkProtectedSubmitInfo, VK_STRUCTURE_TYPE_PROTECTED_SUBMIT_INFO,
                             .pNext = device_group_info()),
                   2, commands);
    finish();
}

/* What frame pacing and capture tools put into each batch. */
static void tagged_device_group(void)
{
    gpu_init(&gpu, NULL);
    const VkCommandBuffer commands[] = {gpu_commands(queue, 1), gpu_commands(queue, 1)};
    void *latency = READ_ONLY(struct any_structure, LATENCY_TYPE, device_group_info());

    submit_chained(READ_ONLY(struct any_structure, FRAME_BOUNDARY_TYPE, latency), 2, commands);
    finish();
}

/* In front of each structure that the layer would like to change, and so cannot be copied. */
static void unknown_structures(void)
{
    void *features = READ_ONLY(VkPhysicalDeviceVulkan12Features,
                               VK_STRUCTURE_TYPE_PHYSICAL_DEVICE_VULKAN_1_2_FEATURES,
                               .timelineSemaphore = VK_TRUE);

    gpu_init(&gpu, &(struct gpu_options){.device_next = unknown_structure(features)});
    const VkCommandBuffer commands[] = {gpu_commands(queue, 1), gpu_commands(queue, 1)};
    submit_chained(unknown_structure(NULL), 2, commands);
    submit_chained(unknown_structure(device_group_info()), 2, commands);
    finish();
}

static void run_on_last_queue(uint32_t api_version, const void *features)
{
    gpu_init(&gpu, &(struct gpu_options){
                       .api_version = api_version, .device_next = features, .all_queues = true});
    gpu_run(&gpu, &gpu.queues[gpu.queue_count - 1], 3, 0);
    finish();
}

/* Each way in which a program can leave hostQueryReset off. */
static void features(void)
{
    void *core = READ_ONLY(VkPhysicalDeviceVulkan12Features,
                           VK_STRUCTURE_TYPE_PHYSICAL_DEVICE_VULKAN_1_2_FEATURES);

    run_on_last_queue(VK_API_VERSION_1_0, NULL);
    run_on_last_queue(VK_API_VERSION_1_1, NULL);
    run_on_last_queue(VK_API_VERSION_1_2, NULL);
    run_on_last_queue(VK_API_VERSION_1_2, core);
    run_on_last_queue(VK_API_VERSION_1_3,
                      READ_ONLY(VkPhysicalDeviceFeatures2,
                                VK_STRUCTURE_TYPE_PHYSICAL_DEVICE_FEATURES_2, .pNext = core));
    run_on_last_queue(VK_API_VERSION_1_3,
                      READ_ONLY(VkPhysicalDeviceHostQueryResetFeatures,
                                VK_STRUCTURE_TYPE_PHYSICAL_DEVICE_HOST_QUERY_RESET_FEATURES));
}

/* The feature is off, in a structure that cannot be copied. */
static void features_out_of_reach(void)
{
    run_on_last_queue(
        VK_API_VERSION_1_2,
        unknown_structure(READ_ONLY(VkPhysicalDeviceVulkan12Features,
                                    VK_STRUCTURE_TYPE_PHYSICAL_DEVICE_VULKAN_1_2_FEATURES)));
}

/* Only the fake GPU takes the same GPU twice. */
static void two_gpus(void)
{
    gpu_init_instance(&gpu, NULL);
    const VkDeviceGroupDeviceCreateInfo group = {
        .sType = VK_STRUCTURE_TYPE_DEVICE_GROUP_DEVICE_CREATE_INFO,
        .physicalDeviceCount = 2,
        .pPhysicalDevices = (VkPhysicalDevice[]){gpu.physical, gpu.physical},
    };

    gpu_init_device(&gpu, &(struct gpu_options){.device_next = &group});
    gpu_run(&gpu, queue, 3, 0);
    finish();
}

/* A protected batch and a plain one, on the same queue. */
static void protected_batch(void)
{
    const VkPhysicalDeviceProtectedMemoryFeatures feature = {
        .sType = VK_STRUCTURE_TYPE_PHYSICAL_DEVICE_PROTECTED_MEMORY_FEATURES,
        .protectedMemory = VK_TRUE,
    };
    const VkCommandPoolCreateInfo pool = {
        .sType = VK_STRUCTURE_TYPE_COMMAND_POOL_CREATE_INFO,
        .flags = VK_COMMAND_POOL_CREATE_PROTECTED_BIT,
    };
    const VkProtectedSubmitInfo protect = {
        .sType = VK_STRUCTURE_TYPE_PROTECTED_SUBMIT_INFO,
        .protectedSubmit = VK_TRUE,
    };

    gpu_init(&gpu, &(struct gpu_options){.device_next = &feature,
                                         .queue_flags = VK_DEVICE_QUEUE_CREATE_PROTECTED_BIT});
    struct gpu_queue protected_queue = *queue;
    CHECK(vkCreateCommandPool(gpu.device, &pool, NULL, &protected_queue.pool));
    VkCommandBuffer commands = gpu_commands(&protected_queue, 0);
    submit_chained(&protect, 1, &commands);
    gpu_run(&gpu, queue, 1, 1);
    vkDestroyCommandPool(gpu.device, protected_queue.pool, NULL);
    finish();
}

static void label(VkCommandBuffer commands, const char *name)
{
    const VkDebugUtilsLabelEXT info = {
        .sType = VK_STRUCTURE_TYPE_DEBUG_UTILS_LABEL_EXT,
        .pLabelName = name,
    };

    vkCmdBeginDebugUtilsLabelEXT(commands, &info);
}

/* Its labels begin and end where the pass is suspended, and no timestamp may be written. */
static VkCommandBuffer part_of_pass(VkRenderingFlags flags)
{
    const VkRenderingInfo info = {
        .sType = VK_STRUCTURE_TYPE_RENDERING_INFO,
        .flags = flags,
        .renderArea.extent = {16, 16},
        .layerCount = 1,
    };
    VkCommandBuffer commands = gpu_begin(queue, 0);

    label(commands, "part");
    vkCmdBeginRendering(commands, &info);
    vkCmdEndRendering(commands);
    vkCmdEndDebugUtilsLabelEXT(commands);
    CHECK(vkEndCommandBuffer(commands));
    return commands;
}

static void suspended_pass(void)
{
    const VkPhysicalDeviceVulkan13Features feature = {
        .sType = VK_STRUCTURE_TYPE_PHYSICAL_DEVICE_VULKAN_1_3_FEATURES,
        .dynamicRendering = VK_TRUE,
    };

    gpu_init(&gpu, &(struct gpu_options){.instance_extensions = NAMES("VK_EXT_debug_utils"),
                                         .device_next = &feature});
    const VkCommandBuffer commands[] = {
        part_of_pass(VK_RENDERING_SUSPENDING_BIT),
        part_of_pass(VK_RENDERING_RESUMING_BIT | VK_RENDERING_SUSPENDING_BIT),
        part_of_pass(VK_RENDERING_RESUMING_BIT),
    };
    submit_chained(NULL, COUNT(commands), commands);
    submit_chained(NULL, COUNT(commands), commands);
    finish();
}

/* The bind is held, and the batch after it is not. */
static void sparse_bind(void)
{
    gpu_init(&gpu,
             &(struct gpu_options){.features = &(VkPhysicalDeviceFeatures){.sparseBinding = 1}});
    VkSemaphore timeline = gpu_timeline(&gpu, 0);
    const VkTimelineSemaphoreSubmitInfo values = {
        .sType = VK_STRUCTURE_TYPE_TIMELINE_SEMAPHORE_SUBMIT_INFO,
        .waitSemaphoreValueCount = 1,
        .pWaitSemaphoreValues = &(const uint64_t){1},
    };
    const VkBindSparseInfo bind = {
        .sType = VK_STRUCTURE_TYPE_BIND_SPARSE_INFO,
        .pNext = &values,
        .waitSemaphoreCount = 1,
        .pWaitSemaphores = &timeline,
    };

    CHECK(vkQueueBindSparse(queue->handle, 1, &bind, VK_NULL_HANDLE));
    gpu_submit(queue, gpu_commands(queue, 1), VK_NULL_HANDLE);
    gpu_release(&gpu, timeline);
    CHECK(vkQueueWaitIdle(queue->handle));
    vkDestroySemaphore(gpu.device, timeline, NULL);
    finish();
}

/* Wrong on purpose: two writes with no barrier between them. */
static void hazard(void)
{
    gpu_init(&gpu, NULL);
    VkCommandBuffer commands = gpu_begin(queue, 0);
    vkCmdFillBuffer(commands, queue->buffer, 0, 4, 1);
    vkCmdFillBuffer(commands, queue->buffer, 0, 4, 2);
    CHECK(vkEndCommandBuffer(commands));
    finish();
}

int main(int argc, char **argv)
{
    static const struct scenario scenarios[] = {
        {"shapes", shapes},
        {"sizes", sizes},
        {"bursts", bursts},
        {"wait-before-signal", wait_before_signal},
        {"flood", flood},
        {"device-group", device_group},
        {"tagged-device-group", tagged_device_group},
        {"unknown-structures", unknown_structures},
        {"features", features},
        {"features-out-of-reach", features_out_of_reach},
        {"two-gpus", two_gpus},
        {"protected", protected_batch},
        {"suspended-pass", suspended_pass},
        {"sparse-bind", sparse_bind},
        {"hazard", hazard},
    };

    return run_scenario(scenarios, COUNT(scenarios), argc, argv);
}
