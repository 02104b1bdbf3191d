/* Eight threads that each record, label, submit and wait for 200 batches. */
#include "common/gpu.h"
#include "fake_gpu/fake_gpu.h"

#include <pthread.h>

#define THREADS 8
#define BATCHES 200

struct worker {
    pthread_t thread;
    struct gpu *gpu;
    struct gpu_queue queue; /* with a pool of the worker's own */
    pthread_mutex_t *queue_lock;
};

static pthread_barrier_t start;

static void submit_one(struct worker *worker, VkFence fence)
{
    const VkDebugUtilsLabelEXT label = {
        .sType = VK_STRUCTURE_TYPE_DEBUG_UTILS_LABEL_EXT,
        .pLabelName = "work",
    };
    VkCommandBuffer commands = gpu_begin(&worker->queue, 0);

    vkCmdBeginDebugUtilsLabelEXT(commands, &label);
    vkCmdEndDebugUtilsLabelEXT(commands);
    CHECK(vkEndCommandBuffer(commands));
    if (worker->queue_lock)
        pthread_mutex_lock(worker->queue_lock);
    gpu_submit(&worker->queue, commands, fence);
    if (worker->queue_lock)
        pthread_mutex_unlock(worker->queue_lock);
    gpu_wait(worker->gpu, fence);
    vkFreeCommandBuffers(worker->gpu->device, worker->queue.pool, 1, &commands);
}

static void *work(void *data)
{
    const VkCommandPoolCreateInfo pool = {.sType = VK_STRUCTURE_TYPE_COMMAND_POOL_CREATE_INFO};
    struct worker *worker = data;
    VkDevice device = worker->gpu->device;

    pthread_setname_np(pthread_self(), "submitter");
    pthread_barrier_wait(&start);
    CHECK(vkCreateCommandPool(device, &pool, NULL, &worker->queue.pool));
    for (int i = 0; i < BATCHES; i++) {
        VkFence fence = gpu_fence(worker->gpu);
        submit_one(worker, fence);
        vkDestroyFence(device, fence, NULL);
        sleep_ms(1);
    }
    vkDestroyCommandPool(device, worker->queue.pool, NULL);
    return NULL;
}

/* The threads share out the device's queues. */
static void run_threads(struct gpu_options options, pthread_mutex_t *queue_lock)
{
    struct worker workers[THREADS];
    struct gpu gpu;

    options.instance_extensions = NAMES("VK_EXT_debug_utils");
    gpu_init(&gpu, &options);
    pthread_barrier_init(&start, NULL, THREADS);
    for (unsigned i = 0; i < THREADS; i++) {
        workers[i] = (struct worker){
            .gpu = &gpu, .queue = gpu.queues[i % gpu.queue_count], .queue_lock = queue_lock};
        REQUIRE(pthread_create(&workers[i].thread, NULL, work, &workers[i]) == 0);
    }
    for (unsigned i = 0; i < THREADS; i++)
        pthread_join(workers[i].thread, NULL);
    gpu_finish(&gpu);
}

static void own_queues(void)
{
    run_threads((struct gpu_options){.all_queues = true}, NULL);
}

static void locked_queue(void)
{
    static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;

    run_threads((struct gpu_options){0}, &lock);
}

static void internally_synchronized_queue(void)
{
    const VkPhysicalDeviceInternallySynchronizedQueuesFeaturesKHR feature = {
        .sType = VK_STRUCTURE_TYPE_PHYSICAL_DEVICE_INTERNALLY_SYNCHRONIZED_QUEUES_FEATURES_KHR,
        .internallySynchronizedQueues = VK_TRUE,
    };

    run_threads(
        (struct gpu_options){
            .device_extensions = NAMES("VK_KHR_internally_synchronized_queues"),
            .device_next = &feature,
            .queue_flags = VK_DEVICE_QUEUE_CREATE_INTERNALLY_SYNCHRONIZED_BIT_KHR,
        },
        NULL);
}

int main(int argc, char **argv)
{
    static const struct scenario scenarios[] = {
        {"own-queues", own_queues},
        {"locked-queue", locked_queue},
        {"internally-synchronized-queue", internally_synchronized_queue},
    };

    return run_scenario(scenarios, COUNT(scenarios), argc, argv);
}
