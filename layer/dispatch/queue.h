/* The layer's side of a VkQueue. All of a device's are made with it. */
#pragma once

#include <pthread.h>

#include "dispatch/device.h"
#include "util/array.h"

struct queue {
    struct device *device;
    _Atomic(VkQueue) handle; /* NULL until the game fetches it */
    uint32_t id;
    uint32_t family, index;
    VkDeviceQueueCreateFlags create_flags;
    VkQueueFlags capabilities;
    uint32_t timestamp_bits;
    _Atomic uint64_t batch_count;

    /* Held across a submit, and never across a wait or a present. Only an internally synchronized
     * queue sees contention, and there the driver would make the threads take turns anyway. */
    pthread_mutex_t mutex;
    struct array scratch;
    struct timer *timer;
    struct completion *completion;
};

#define queue_foreach(each, device)                                                                \
    for (struct queue * (each) = (device)->queues;                                                 \
         (each) < (device)->queues + (device)->queue_count; (each)++)

/* Before the device exists. */
bool queues_init(struct device *device, const VkDeviceCreateInfo *info);

/* NULL for a queue that was fetched past the layer. */
struct queue *queue_from(struct device *device, VkQueue handle);

/* An SB_OP_QUEUE, or a blank if `queue` is NULL. */
struct sb_operand queue_operand(const struct queue *queue);

/* SB_TIMED, or why this queue's batches cannot be. */
enum sb_timing queue_timing(const struct queue *queue);

/* The counter wraps at its width. */
static inline uint64_t queue_ticks_between(const struct queue *queue, uint64_t begin, uint64_t end)
{
    return (end - begin) & (UINT64_MAX >> (64 - queue->timestamp_bits));
}

/* Transfer and video queues can write timestamps, but can neither reset nor copy them. */
static inline bool queue_has_query_commands(const struct queue *queue)
{
    return queue->capabilities & (VK_QUEUE_GRAPHICS_BIT | VK_QUEUE_COMPUTE_BIT);
}

/* Queries are read and reset on the host where that can be done. On a GPU it only touches memory,
 * while a copy on the queue flushes caches (RADV) or stalls the command streamer (ANV). But
 * lavapipe waits in vkGetQueryPoolResults() for the device to idle, even when asked not to wait. */
static inline bool queue_copies_queries(const struct queue *queue)
{
    return queue_has_query_commands(queue) &&
           (queue->device->is_cpu || !queue->device->ResetQueryPool);
}
