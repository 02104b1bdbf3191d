/* Uses every queue that the fake GPU is set to have. */
#include "common/gpu.h"

#include <pthread.h>

static struct gpu gpu;

static void init(void)
{
    gpu_init(&gpu, &(struct gpu_options){.all_queues = true});
}

static void each(void)
{
    init();
    for (uint32_t i = 0; i < gpu.queue_count; i++) {
        bool transfers = gpu.queues[i].properties.queueFlags & VK_QUEUE_TRANSFER_BIT;
        gpu_run(&gpu, &gpu.queues[i], 10, transfers ? 1 : 0);
    }
    gpu_finish(&gpu);
}

/* Enough batches, slowly enough, for the layer to use its queries again. Every seventh is long. */
static void uneven(void)
{
    init();
    for (unsigned i = 0; i < 600; i++)
        gpu_run(&gpu, &gpu.queues[gpu.queue_count - 1], 1, i % 7 == 0 ? 8 : 1);
    gpu_finish(&gpu);
}

static void at_once(void)
{
    init();
    for (uint32_t i = 0; i < gpu.queue_count; i++)
        gpu_submit(&gpu.queues[i], gpu_commands(&gpu.queues[i], 1), VK_NULL_HANDLE);
    CHECK(vkDeviceWaitIdle(gpu.device));
    gpu_finish(&gpu);
}

static void fetched_again(void)
{
    const VkDeviceQueueInfo2 info = {.sType = VK_STRUCTURE_TYPE_DEVICE_QUEUE_INFO_2};

    init();
    gpu_run(&gpu, &gpu.queues[0], 2, 1);
    vkGetDeviceQueue(gpu.device, 0, 0, &gpu.queues[0].handle);
    gpu_run(&gpu, &gpu.queues[0], 2, 1);
    vkGetDeviceQueue2(gpu.device, &info, &gpu.queues[0].handle);
    gpu_run(&gpu, &gpu.queues[0], 2, 1);
    gpu_finish(&gpu);
}

static void *wait_for_fence(void *fence)
{
    CHECK(vkWaitForFences(gpu.device, 1, fence, VK_TRUE, UINT64_MAX));
    return NULL;
}

static void *wait_for_queue(void *unused)
{
    CHECK(vkQueueWaitIdle(gpu.queues[0].handle));
    return NULL;
}

/* Two threads wait on the first queue, which is held until the second has done its work. */
static void one_held(void)
{
    pthread_t waiters[2];

    init();
    VkSemaphore timeline = gpu_timeline(&gpu, 0);
    VkFence fence = gpu_fence(&gpu);
    gpu_submit_held(&gpu.queues[0], gpu_commands(&gpu.queues[0], 1), timeline, fence);
    REQUIRE(pthread_create(&waiters[0], NULL, wait_for_fence, &fence) == 0);
    REQUIRE(pthread_create(&waiters[1], NULL, wait_for_queue, NULL) == 0);
    sleep_ms(100);

    gpu_run(&gpu, &gpu.queues[1], 10, 1);
    gpu_release(&gpu, timeline);
    pthread_join(waiters[0], NULL);
    pthread_join(waiters[1], NULL);
    vkDestroyFence(gpu.device, fence, NULL);
    vkDestroySemaphore(gpu.device, timeline, NULL);
    gpu_finish(&gpu);
}

int main(int argc, char **argv)
{
    static const struct scenario scenarios[] = {
        {"each", each},         {"uneven", uneven},
        {"at-once", at_once},   {"fetched-again", fetched_again},
        {"one-held", one_held},
    };

    return run_scenario(scenarios, COUNT(scenarios), argc, argv);
}
