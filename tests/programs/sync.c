/* Each way in which work waits for other work. Batches are named after their part in it. */
#include "common/debug.h"

#include <pthread.h>
#include <stdio.h>
#include <unistd.h>

struct step {
    const char *name; /* NULL for a batch without commands */
    unsigned queue, units;
    VkSemaphore wait, signal;
    uint64_t wait_value, signal_value;
    VkFence fence;
};

static struct gpu gpu;

static void start(const char *const *extensions)
{
    gpu_init(&gpu, &(struct gpu_options){.instance_extensions = DEBUG_UTILS,
                                         .device_extensions = extensions,
                                         .all_queues = true});
}

static void submit(struct step step)
{
    struct gpu_queue *queue = &gpu.queues[step.queue];
    const VkSemaphoreSubmitInfo wait = {VK_STRUCTURE_TYPE_SEMAPHORE_SUBMIT_INFO, NULL, step.wait,
                                        step.wait_value, VK_PIPELINE_STAGE_2_ALL_COMMANDS_BIT};
    const VkSemaphoreSubmitInfo signal = {VK_STRUCTURE_TYPE_SEMAPHORE_SUBMIT_INFO, NULL,
                                          step.signal, step.signal_value,
                                          VK_PIPELINE_STAGE_2_ALL_COMMANDS_BIT};
    VkCommandBufferSubmitInfo commands = {VK_STRUCTURE_TYPE_COMMAND_BUFFER_SUBMIT_INFO};
    const VkSubmitInfo2 info = {VK_STRUCTURE_TYPE_SUBMIT_INFO_2,
                                NULL,
                                0,
                                !!step.wait,
                                &wait,
                                !!step.name,
                                &commands,
                                !!step.signal,
                                &signal};

    if (step.name) {
        commands.commandBuffer = gpu_commands(queue, step.units);
        NAME(&gpu, COMMAND_BUFFER, commands.commandBuffer, step.name);
    }
    CHECK(vkQueueSubmit2(queue->handle, 1, &info, step.fence));
}

static VkFence named_fence(const char *name)
{
    VkFence fence = gpu_fence(&gpu);

    NAME(&gpu, FENCE, fence, name);
    return fence;
}

static VkSemaphore named_semaphore(VkSemaphore semaphore, const char *name)
{
    NAME(&gpu, SEMAPHORE, semaphore, name);
    return semaphore;
}

static void signal_value(VkSemaphore timeline, uint64_t value)
{
    CHECK(vkSignalSemaphore(
        gpu.device,
        &(VkSemaphoreSignalInfo){VK_STRUCTURE_TYPE_SEMAPHORE_SIGNAL_INFO, NULL, timeline, value}));
}

static VkResult wait_value(VkSemaphore timeline, uint64_t value, uint64_t timeout_ns)
{
    const VkSemaphoreWaitInfo info = {
        VK_STRUCTURE_TYPE_SEMAPHORE_WAIT_INFO, NULL, 0, 1, &timeline, &value};

    return vkWaitSemaphores(gpu.device, &info, timeout_ns);
}

static void finish(const VkFence *fences, size_t fence_count, const VkSemaphore *semaphores,
                   size_t semaphore_count)
{
    CHECK(vkDeviceWaitIdle(gpu.device));
    for (size_t i = 0; i < fence_count; i++)
        vkDestroyFence(gpu.device, fences[i], NULL);
    for (size_t i = 0; i < semaphore_count; i++)
        vkDestroySemaphore(gpu.device, semaphores[i], NULL);
    gpu_finish(&gpu);
}

static void fences(void)
{
    start(NULL);
    VkSemaphore gate = gpu_timeline(&gpu, 0);
    const VkFence both[] = {named_fence("slow fence"), named_fence("fast fence")};

    submit((struct step){"fast", .fence = both[1]});
    submit((struct step){"slow", .wait = gate, .wait_value = 1, .fence = both[0]});
    CHECK(vkWaitForFences(gpu.device, 2, both, VK_FALSE, UINT64_MAX));
    EXPECT(vkWaitForFences(gpu.device, 2, both, VK_TRUE, 20000000), VK_TIMEOUT);
    signal_value(gate, 1);
    CHECK(vkWaitForFences(gpu.device, 2, both, VK_TRUE, UINT64_MAX));
    CHECK(vkResetFences(gpu.device, 2, both));
    EXPECT(vkGetFenceStatus(gpu.device, both[0]), VK_NOT_READY);
    finish(both, 2, &gate, 1);
}

static void *submit_later(void *fence)
{
    pthread_setname_np(pthread_self(), "late submitter");
    sleep_ms(50);
    submit((struct step){"late", .fence = *(VkFence *)fence});
    return NULL;
}

/* The wait must not be joined with the fence's earlier submit. */
static void wait_before_submit(void)
{
    start(NULL);
    VkFence fence = gpu_fence(&gpu);
    pthread_t thread;

    submit((struct step){"early", .fence = fence});
    gpu_wait(&gpu, fence);
    REQUIRE(pthread_create(&thread, NULL, submit_later, &fence) == 0);
    CHECK(vkWaitForFences(gpu.device, 1, &fence, VK_TRUE, UINT64_MAX));
    pthread_join(thread, NULL);
    finish(&fence, 1, NULL, 0);
}

static void *release_later(void *gate)
{
    sleep_ms(100);
    gpu_release(&gpu, *(VkSemaphore *)gate);
    return NULL;
}

static void poll_until_done(VkSemaphore *gate, bool (*is_done)(VkFence fence, VkSemaphore done))
{
    VkSemaphore done = gpu_timeline(&gpu, 0);
    VkFence fence = gpu_fence(&gpu);
    unsigned long count = 1;
    pthread_t thread;

    *gate = gpu_timeline(&gpu, 0);
    submit((struct step){"polled", 0, 1, *gate, done, 1, 7, fence});
    REQUIRE(pthread_create(&thread, NULL, release_later, gate) == 0);
    while (!is_done(fence, done))
        count++;
    printf("polls %lu\n", count);
    pthread_join(thread, NULL);
    finish(&fence, 1, (VkSemaphore[]){*gate, done}, 2);
}

static bool by_status(VkFence fence, VkSemaphore done)
{
    return vkGetFenceStatus(gpu.device, fence) == VK_SUCCESS;
}

static bool by_short_wait(VkFence fence, VkSemaphore done)
{
    return vkWaitForFences(gpu.device, 1, &fence, VK_TRUE, 10000) == VK_SUCCESS;
}

static bool by_counter(VkFence fence, VkSemaphore done)
{
    uint64_t value;

    CHECK(vkGetSemaphoreCounterValue(gpu.device, done, &value));
    return value == 7;
}

static bool by_turns(VkFence fence, VkSemaphore done)
{
    static unsigned turn;

    return turn++ % 2 ? by_status(fence, done) : by_counter(fence, done);
}

static bool by_sleeps(VkFence fence, VkSemaphore done)
{
    static unsigned turn;

    /* It is plainly a loop by the time that it is held up for longer. */
    if (++turn > 20)
        sleep_ms(turn % 4 ? 0 : 6);
    return by_status(fence, done);
}

#define POLL_SCENARIO(how)                                                                         \
    static void poll_##how(void)                                                                   \
    {                                                                                              \
        VkSemaphore gate;                                                                          \
        start(NULL);                                                                               \
        poll_until_done(&gate, how);                                                               \
    }
POLL_SCENARIO(by_status)
POLL_SCENARIO(by_short_wait)
POLL_SCENARIO(by_counter)
POLL_SCENARIO(by_turns)
POLL_SCENARIO(by_sleeps)

static void timeline(void)
{
    start(NULL);
    VkSemaphore clock = named_semaphore(gpu_timeline(&gpu, 2), "clock");

    submit((struct step){"free", .wait = clock, .wait_value = 2});
    submit((struct step){"held", 0, 1, clock, clock, 5, 20});
    sleep_ms(30);
    signal_value(clock, 3);
    sleep_ms(30);
    signal_value(clock, 10);
    CHECK(wait_value(clock, 15, UINT64_MAX));
    EXPECT(wait_value(clock, 21, 20000000), VK_TIMEOUT);
    finish(NULL, 0, &clock, 1);
}

/* Needs two queues. The consumer is submitted first, and a binary semaphore is used twice. */
static void across_queues(void)
{
    start(NULL);
    const VkSemaphore all[] = {named_semaphore(gpu_timeline(&gpu, 0), "uploaded"),
                               gpu_semaphore(&gpu), gpu_semaphore(&gpu)};

    NAME(&gpu, QUEUE, gpu.queues[1].handle, "streaming");
    submit((struct step){"draw", 0, 1, all[0], .wait_value = 1});
    sleep_ms(20);
    submit((struct step){"upload", 1, 100, .signal = all[0], .signal_value = 1});

    submit((struct step){"first", 1, 1, .signal = all[1]});
    submit((struct step){"after first", 0, 1, all[1]});
    CHECK(vkQueueWaitIdle(gpu.queues[0].handle));
    submit((struct step){"second", 1, 1, .signal = all[1]});
    submit((struct step){NULL, 1, .wait = all[1], .signal = all[2]});
    submit((struct step){"after second", 0, 1, all[2]});
    finish(NULL, 0, all, 3);
}

/* Each round gets the handles of the one before, and counts from 1 again. */
static void reuse(void)
{
    uint64_t previous[2] = {0};
    unsigned reused = 0;

    start(NULL);
    for (int i = 0; i < 40; i++) {
        char name[32];
        snprintf(name, sizeof(name), "round %d", i);
        VkSemaphore semaphore = named_semaphore(gpu_timeline(&gpu, 0), name);
        VkFence fence = named_fence(name);

        reused += previous[0] == (uint64_t)semaphore || previous[1] == (uint64_t)fence;
        previous[0] = (uint64_t)semaphore;
        previous[1] = (uint64_t)fence;
        submit((struct step){name, .signal = semaphore, .signal_value = 1, .fence = fence});
        CHECK(wait_value(semaphore, 1, UINT64_MAX));
        CHECK(vkWaitForFences(gpu.device, 1, &fence, VK_TRUE, UINT64_MAX));
        CHECK(vkQueueWaitIdle(gpu.queues[0].handle));
        vkDestroyFence(gpu.device, fence, NULL);
        vkDestroySemaphore(gpu.device, semaphore, NULL);
    }
    printf("reused %u\n", reused);
    finish(NULL, 0, NULL, 0);
}

static void aliases(void)
{
    start(NAMES("VK_KHR_timeline_semaphore", "VK_KHR_synchronization2"));
    VkSemaphore semaphore = gpu_timeline(&gpu, 0);
    uint64_t value = 1;
    const VkCommandBufferSubmitInfo commands = {VK_STRUCTURE_TYPE_COMMAND_BUFFER_SUBMIT_INFO, NULL,
                                                gpu_commands(&gpu.queues[0], 1)};
    const VkSubmitInfo2 batch = {VK_STRUCTURE_TYPE_SUBMIT_INFO_2, .commandBufferInfoCount = 1,
                                 .pCommandBufferInfos = &commands};

    /* The loader's own trampolines would call the core names. */
    volkLoadDevice(gpu.device);
    CHECK(vkQueueSubmit2KHR(gpu.queues[0].handle, 1, &batch, VK_NULL_HANDLE));
    CHECK(vkSignalSemaphoreKHR(
        gpu.device,
        &(VkSemaphoreSignalInfo){VK_STRUCTURE_TYPE_SEMAPHORE_SIGNAL_INFO, NULL, semaphore, 1}));
    CHECK(vkWaitSemaphoresKHR(gpu.device,
                              &(VkSemaphoreWaitInfo){VK_STRUCTURE_TYPE_SEMAPHORE_WAIT_INFO, NULL, 0,
                                                     1, &semaphore, &value},
                              UINT64_MAX));
    CHECK(vkGetSemaphoreCounterValueKHR(gpu.device, semaphore, &value));
    finish(NULL, 0, &semaphore, 1);
}

static void queries(void)
{
    start(NULL);
    const VkQueryPoolCreateInfo info = {VK_STRUCTURE_TYPE_QUERY_POOL_CREATE_INFO,
                                        .queryType = VK_QUERY_TYPE_TIMESTAMP, .queryCount = 1};
    VkSemaphore gate = gpu_timeline(&gpu, 0);
    VkQueryPool pool;
    pthread_t thread;
    uint64_t ticks;

    CHECK(vkCreateQueryPool(gpu.device, &info, NULL, &pool));
    VkCommandBuffer commands = gpu_begin(&gpu.queues[0], 0);
    NAME(&gpu, COMMAND_BUFFER, commands, "measured");
    vkCmdResetQueryPool(commands, pool, 0, 1);
    vkCmdWriteTimestamp(commands, VK_PIPELINE_STAGE_BOTTOM_OF_PIPE_BIT, pool, 0);
    CHECK(vkEndCommandBuffer(commands));
    gpu_submit_held(&gpu.queues[0], commands, gate, VK_NULL_HANDLE);

    REQUIRE(pthread_create(&thread, NULL, release_later, &gate) == 0);
    CHECK(vkGetQueryPoolResults(gpu.device, pool, 0, 1, sizeof(ticks), &ticks, sizeof(ticks),
                                VK_QUERY_RESULT_64_BIT | VK_QUERY_RESULT_WAIT_BIT));
    pthread_join(thread, NULL);
    CHECK(vkQueueWaitIdle(gpu.queues[0].handle));
    vkDestroyQueryPool(gpu.device, pool, NULL);
    finish(NULL, 0, &gate, 1);
}

static void sparse(void)
{
    gpu_init(&gpu,
             &(struct gpu_options){.instance_extensions = DEBUG_UTILS,
                                   .features = &(VkPhysicalDeviceFeatures){.sparseBinding = 1}});
    const VkSemaphore both[] = {gpu_semaphore(&gpu), gpu_semaphore(&gpu)};
    const VkBindSparseInfo bind = {
        VK_STRUCTURE_TYPE_BIND_SPARSE_INFO, NULL, 1, &both[0], .signalSemaphoreCount = 1,
        .pSignalSemaphores = &both[1]};

    submit((struct step){"before", 0, 1, .signal = both[0]});
    CHECK(vkQueueBindSparse(gpu.queues[0].handle, 1, &bind, VK_NULL_HANDLE));
    submit((struct step){"after", 0, 1, both[1]});
    finish(NULL, 0, both, 2);
}

/* The payload's way from one semaphore to the other is outside Vulkan, as if another process had
 * it. */
static void external(void)
{
    const VkExternalSemaphoreHandleTypeFlagBits type =
        VK_EXTERNAL_SEMAPHORE_HANDLE_TYPE_OPAQUE_FD_BIT;
    VkImportSemaphoreFdInfoKHR import = {VK_STRUCTURE_TYPE_IMPORT_SEMAPHORE_FD_INFO_KHR,
                                         .handleType = type};

    start(NAMES("VK_KHR_external_semaphore_fd"));
    const VkSemaphore both[] = {gpu_timeline(&gpu, 0), gpu_timeline(&gpu, 0)};
    import.semaphore = both[1];
    CHECK(vkGetSemaphoreFdKHR(gpu.device,
                              &(VkSemaphoreGetFdInfoKHR){
                                  VK_STRUCTURE_TYPE_SEMAPHORE_GET_FD_INFO_KHR, NULL, both[0], type},
                              &import.fd));
    CHECK(vkImportSemaphoreFdKHR(gpu.device, &import));

    submit((struct step){"guest", 0, 1, both[1], .wait_value = 1});
    sleep_ms(40);
    signal_value(both[0], 1);
    finish(NULL, 0, both, 2);
}

static void memory(void)
{
    start(NULL);
    VkDeviceMemory heap = gpu_memory(&gpu, (VkMemoryRequirements){64 << 20, 1, ~0u});
    void *data;

    NAME(&gpu, DEVICE_MEMORY, heap, "texture heap");
    CHECK(vkMapMemory(gpu.device, heap, 1 << 20, VK_WHOLE_SIZE, 0, &data));
    submit((struct step){"idle"});
    sleep_ms(300);
    vkFreeMemory(gpu.device, heap, NULL);
    finish(NULL, 0, NULL, 0);
}

/* Never returns. */
static void freeze(void)
{
    start(NULL);
    VkSemaphore gate = named_semaphore(gpu_timeline(&gpu, 0), "forgotten");
    VkFence fence = gpu_fence(&gpu);

    submit((struct step){"stuck", 0, 1, gate, .wait_value = 1, .fence = fence});
    puts("frozen");
    gpu_wait(&gpu, fence);
}

int main(int argc, char **argv)
{
    static const struct scenario scenarios[] = {
        {"fences", fences},
        {"wait-before-submit", wait_before_submit},
        {"poll-status", poll_by_status},
        {"poll-short-wait", poll_by_short_wait},
        {"poll-counter", poll_by_counter},
        {"poll-turns", poll_by_turns},
        {"poll-sleeps", poll_by_sleeps},
        {"timeline", timeline},
        {"across-queues", across_queues},
        {"reuse", reuse},
        {"aliases", aliases},
        {"queries", queries},
        {"sparse", sparse},
        {"external", external},
        {"memory", memory},
        {"freeze", freeze},
    };

    return run_scenario(scenarios, COUNT(scenarios), argc, argv);
}
