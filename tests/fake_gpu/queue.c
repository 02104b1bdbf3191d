/* Queues, and the workers that run their batches. */
#include "internal.h"

#include <signal.h>
#include <unistd.h>
#include <vulkan/vk_icd.h>

/* How long a hung queue goes unnoticed, as by a kernel driver's watchdog. */
#define HANG_US 200000

struct batch {
    struct batch *next;
    uint32_t wait_count, buffer_count, signal_count;
    struct point *waits, *signals, fence;
    VkCommandBuffer *buffers;
};

struct queue {
    VK_LOADER_DATA loader_data;
    struct device *device;
    uint32_t family, index;
    VkDeviceQueueCreateFlags flags;
    pthread_t worker;
    struct batch *first, *last; /* the first stays until it has finished */
    bool stopping;
};

struct device *queue_device(VkQueue queue)
{
    return ((struct queue *)queue)->device;
}

static struct commands *commands_at(const struct batch *batch, uint32_t index)
{
    return object_find(OBJECT_COMMANDS, batch->buffers[index]);
}

static struct batch *batch_create(uint32_t waits, uint32_t buffers, uint32_t signals)
{
    struct batch *batch = allocate(1, sizeof(*batch) + (waits + signals) * sizeof(struct point) +
                                          buffers * sizeof(VkCommandBuffer));

    *batch = (struct batch){.wait_count = waits, .buffer_count = buffers, .signal_count = signals};
    batch->waits = (struct point *)(batch + 1);
    batch->signals = batch->waits + waits;
    batch->buffers = (VkCommandBuffer *)(batch->signals + signals);
    return batch;
}

static void run_buffers(struct device *device, const struct batch *batch, uint32_t from,
                        uint32_t to)
{
    const VkSubmitInfo info = {
        .sType = VK_STRUCTURE_TYPE_SUBMIT_INFO,
        .commandBufferCount = to - from,
        .pCommandBuffers = batch->buffers + from,
    };

    if (from < to && !settings.instant) {
        pthread_mutex_lock(&device->real_queue_lock);
        if (device->QueueSubmit(device->real_queue, 1, &info, VK_NULL_HANDLE) ||
            device->QueueWaitIdle(device->real_queue))
            fatal("lavapipe failed to run a batch");
        pthread_mutex_unlock(&device->real_queue_lock);
    }
    for (uint32_t i = from; i < to && !device->lost; i++) {
        for (const struct copy *copy = commands_at(batch, i)->copies; copy; copy = copy->next)
            copy_deliver(device, copy);
    }
}

static void lose_device(struct device *device)
{
    lock();
    device->lost = true;
    memory_scramble(device);
    announce_change();
    unlock();
}

/* A batch goes to lavapipe whole where it can, since each extra submit would show as GPU time. */
static void run_batch(struct device *device, const struct batch *batch)
{
    uint32_t from = 0;

    for (uint32_t i = 0; i < batch->buffer_count; i++) {
        const struct commands *commands = commands_at(batch, i);
        useconds_t delay_us =
            commands->hangs ? HANG_US : (useconds_t)(commands->fills * settings.fill_us);
        if (!delay_us)
            continue;

        run_buffers(device, batch, from, i);
        from = i;
        usleep(delay_us);
        if (commands->hangs) {
            lose_device(device);
            return;
        }
    }
    run_buffers(device, batch, from, batch->buffer_count);
}

static void release_buffers(const struct batch *batch)
{
    for (uint32_t i = 0; i < batch->buffer_count; i++)
        commands_at(batch, i)->pending--;
}

static void retire(struct device *device, struct batch *batch)
{
    release_buffers(batch);
    if (!device->lost) {
        for (uint32_t i = 0; i < batch->signal_count; i++)
            point_signal(batch->signals[i]);
        point_signal(batch->fence);
    }
    free(batch);
}

static void *work(void *data)
{
    struct queue *queue = data;
    struct device *device = queue->device;

    pthread_setname_np(pthread_self(), "fake-gpu");
    lock();
    while (queue->first || !queue->stopping) {
        struct batch *batch = queue->first;
        if (!batch) {
            await_change(UINT64_MAX);
            continue;
        }
        if (points_await(device, batch->waits, batch->wait_count, true, UINT64_MAX) == VK_SUCCESS) {
            unlock();
            run_batch(device, batch);
            lock();
        }
        queue->first = batch->next;
        retire(device, batch);
        announce_change();
    }
    unlock();
    return NULL;
}

/* With the lock held. */
static void enqueue(struct queue *queue, struct batch *batch)
{
    for (uint32_t i = 0; i < batch->buffer_count; i++) {
        struct commands *commands = commands_at(batch, i);
        if (commands->pending++ &&
            !(commands->usage & VK_COMMAND_BUFFER_USAGE_SIMULTANEOUS_USE_BIT))
            fatal("command buffer %p is submitted while pending", (void *)batch->buffers[i]);
    }
    if (settings.instant && !queue->first && !batch->wait_count) {
        run_buffers(queue->device, batch, 0, batch->buffer_count);
        retire(queue->device, batch);
        return;
    }
    *(queue->first ? &queue->last->next : &queue->first) = batch;
    queue->last = batch;
    announce_change();
}

static struct batch *from_semaphores(const void *chain, uint32_t wait_count,
                                     const VkSemaphore *waits, uint32_t buffer_count,
                                     uint32_t signal_count, const VkSemaphore *signals)
{
    static const VkTimelineSemaphoreSubmitInfo no_values;
    const VkTimelineSemaphoreSubmitInfo *values =
        chain_find(chain, VK_STRUCTURE_TYPE_TIMELINE_SEMAPHORE_SUBMIT_INFO);
    struct batch *batch = batch_create(wait_count, buffer_count, signal_count);

    values = values ? values : &no_values;
    for (uint32_t i = 0; i < wait_count; i++) {
        batch->waits[i] = semaphore_wait_point(
            waits[i], i < values->waitSemaphoreValueCount ? values->pWaitSemaphoreValues[i] : 0);
    }
    for (uint32_t i = 0; i < signal_count; i++) {
        batch->signals[i] = semaphore_signal_point(
            signals[i],
            i < values->signalSemaphoreValueCount ? values->pSignalSemaphoreValues[i] : 0);
    }
    return batch;
}

static struct batch *from_submit(const void *data)
{
    const VkSubmitInfo *info = data;
    struct batch *batch = from_semaphores(info->pNext, info->waitSemaphoreCount,
                                          info->pWaitSemaphores, info->commandBufferCount,
                                          info->signalSemaphoreCount, info->pSignalSemaphores);

    for (uint32_t i = 0; i < batch->buffer_count; i++)
        batch->buffers[i] = info->pCommandBuffers[i];
    return batch;
}

static struct batch *from_submit2(const void *data)
{
    const VkSubmitInfo2 *info = data;
    const VkSemaphoreSubmitInfo *waits = info->pWaitSemaphoreInfos;
    const VkSemaphoreSubmitInfo *signals = info->pSignalSemaphoreInfos;
    struct batch *batch = batch_create(info->waitSemaphoreInfoCount, info->commandBufferInfoCount,
                                       info->signalSemaphoreInfoCount);

    for (uint32_t i = 0; i < batch->wait_count; i++)
        batch->waits[i] = semaphore_wait_point(waits[i].semaphore, waits[i].value);
    for (uint32_t i = 0; i < batch->buffer_count; i++)
        batch->buffers[i] = info->pCommandBufferInfos[i].commandBuffer;
    for (uint32_t i = 0; i < batch->signal_count; i++)
        batch->signals[i] = semaphore_signal_point(signals[i].semaphore, signals[i].value);
    return batch;
}

/* Only the semaphores and the fence are acted on: no memory is bound. */
static struct batch *from_bind_sparse(const void *data)
{
    const VkBindSparseInfo *info = data;

    return from_semaphores(info->pNext, info->waitSemaphoreCount, info->pWaitSemaphores, 0,
                           info->signalSemaphoreCount, info->pSignalSemaphores);
}

static VkResult submit_any(VkQueue handle, uint32_t count, const void *infos, size_t info_size,
                           struct batch *(*convert)(const void *), VkFence fence)
{
    struct queue *queue = (struct queue *)handle;
    struct device *device = queue->device;

    for (uint32_t i = 0; i < count; i++) {
        if (chain_find((const char *)infos + i * info_size, FAKE_GPU_STRUCTURE_TYPE_REFUSE))
            return VK_ERROR_OUT_OF_HOST_MEMORY;
    }
    if (device->lost)
        return VK_ERROR_DEVICE_LOST;
    device->submits++;
    device->fenced += fence != VK_NULL_HANDLE;
    device->batches += count;

    lock();
    for (uint32_t i = 0; i < (count ? count : 1); i++) {
        struct batch *batch =
            count ? convert((const char *)infos + i * info_size) : batch_create(0, 0, 0);
        if (i + 1 >= count)
            batch->fence = fence_signal_point(fence);
        enqueue(queue, batch);
    }
    unlock();
    return VK_SUCCESS;
}

static VkResult submit(VkQueue queue, uint32_t count, const VkSubmitInfo *infos, VkFence fence)
{
    return submit_any(queue, count, infos, sizeof(*infos), from_submit, fence);
}

static VkResult submit2(VkQueue queue, uint32_t count, const VkSubmitInfo2 *infos, VkFence fence)
{
    return submit_any(queue, count, infos, sizeof(*infos), from_submit2, fence);
}

static VkResult bind_sparse(VkQueue queue, uint32_t count, const VkBindSparseInfo *infos,
                            VkFence fence)
{
    return submit_any(queue, count, infos, sizeof(*infos), from_bind_sparse, fence);
}

static bool all_idle(struct queue *const *queues, uint32_t count)
{
    while (count > 0 && !queues[count - 1]->first)
        count--;
    return count == 0;
}

static VkResult wait_idle(struct device *device, struct queue *const *queues, uint32_t count)
{
    device->waits++;
    lock();
    while (!all_idle(queues, count))
        await_change(UINT64_MAX);
    unlock();
    return device->lost ? VK_ERROR_DEVICE_LOST : VK_SUCCESS;
}

static VkResult queue_wait_idle(VkQueue handle)
{
    struct queue *queue = (struct queue *)handle;

    return wait_idle(queue->device, &queue, 1);
}

static VkResult device_wait_idle(VkDevice handle)
{
    struct device *device = device_of(handle);

    return wait_idle(device, device->queues, device->queue_count);
}

static void get_queue2(VkDevice handle, const VkDeviceQueueInfo2 *info, VkQueue *out)
{
    const struct device *device = device_of(handle);

    for (uint32_t i = 0; i < device->queue_count; i++) {
        struct queue *queue = device->queues[i];
        if (queue->family == info->queueFamilyIndex && queue->index == info->queueIndex &&
            queue->flags == info->flags) {
            *out = (VkQueue)queue;
            return;
        }
    }
    fatal("family %u has no queue %u with flags %#x", info->queueFamilyIndex, info->queueIndex,
          info->flags);
}

static void get_queue(VkDevice handle, uint32_t family, uint32_t index, VkQueue *out)
{
    get_queue2(handle, &(VkDeviceQueueInfo2){.queueFamilyIndex = family, .queueIndex = index}, out);
}

void queues_create(struct device *device, const VkDeviceCreateInfo *info)
{
    sigset_t all, old;

    sigfillset(&all);
    pthread_sigmask(SIG_SETMASK, &all, &old);
    for (uint32_t i = 0; i < info->queueCreateInfoCount; i++) {
        const VkDeviceQueueCreateInfo *family = &info->pQueueCreateInfos[i];
        for (uint32_t index = 0; index < family->queueCount; index++) {
            struct queue *queue = allocate(1, sizeof(*queue));
            *queue = (struct queue){
                .loader_data.loaderMagic = ICD_LOADER_MAGIC,
                .device = device,
                .family = family->queueFamilyIndex,
                .index = index,
                .flags = family->flags,
            };
            if (device->queue_count == MAX_QUEUES ||
                pthread_create(&queue->worker, NULL, work, queue))
                fatal("cannot make another queue");
            device->queues[device->queue_count++] = queue;
        }
    }
    pthread_sigmask(SIG_SETMASK, &old, NULL);
}

void queues_destroy(struct device *device)
{
    for (uint32_t i = 0; i < device->queue_count; i++) {
        lock();
        device->queues[i]->stopping = true;
        announce_change();
        unlock();
        pthread_join(device->queues[i]->worker, NULL);
        free(device->queues[i]);
    }
}

const struct hook queue_hooks[] = {
    HOOK(GetDeviceQueue, get_queue),
    HOOK(GetDeviceQueue2, get_queue2),
    HOOK(QueueSubmit, submit),
    HOOK_KHR(QueueSubmit2, submit2),
    HOOK(QueueBindSparse, bind_sparse),
    HOOK(QueueWaitIdle, queue_wait_idle),
    HOOK(DeviceWaitIdle, device_wait_idle),
    {0},
};
