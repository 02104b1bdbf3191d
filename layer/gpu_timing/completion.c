#include "gpu_timing/completion.h"

#include <string.h>

#include "common/clock.h"
#include "gpu_timing/device_timing.h"

#define MIN_POSITIONS_PER_FENCE 8

/* The device's map holds, for each of the game's fences, 0 or the submission that it covers. */
#define POSITION_BITS 48
#define POSITION_MASK ((UINT64_C(1) << POSITION_BITS) - 1)

void completion_advance(struct completion *completion, uint64_t position)
{
    uint64_t known = completion->position;

    while (known < position &&
           !atomic_compare_exchange_weak(&completion->position, &known, position))
        continue;
}

static uint64_t exchange_claim(struct device *device, VkFence fence, uint64_t claim)
{
    _Atomic uint64_t *entry = handle_map_find(&device->timing->fences, HANDLE_BITS(fence));

    return entry && (claim || *entry) ? atomic_exchange(entry, claim) : 0;
}

void completion_fence_created(struct device *device, VkFence fence)
{
    handle_map_set(&device->timing->fences, HANDLE_BITS(fence), 0);
}

void completion_fences_done(struct device *device, uint32_t count, const VkFence *fences)
{
    for (uint32_t i = 0; i < count; i++) {
        uint64_t claim = exchange_claim(device, fences[i], 0);
        if (claim)
            completion_advance(device->queues[claim >> POSITION_BITS].completion,
                               claim & POSITION_MASK);
    }
}

void completion_fence_destroyed(struct device *device, VkFence fence)
{
    completion_fences_done(device, 1, &fence);
    handle_map_remove(&device->timing->fences, HANDLE_BITS(fence));
}

void completion_fence_shared(struct device *device, VkFence fence)
{
    exchange_claim(device, fence, 0);
}

/* The spacing grows with the work in flight, so that two dozen fences cover any amount. */
static bool needs_own_fence(const struct completion *completion, uint64_t position)
{
    uint64_t proven = completion->position, covered = proven;

    if (completion->in_flight_count &&
        completion->fences[completion->in_flight_count - 1].position > covered)
        covered = completion->fences[completion->in_flight_count - 1].position;
    return position >= covered + MIN_POSITIONS_PER_FENCE + (position - proven) / 2 &&
           completion->in_flight_count < COMPLETION_MAX_FENCES;
}

VkFence completion_watch_submit(struct queue *queue, VkFence fence, uint64_t position,
                                bool wants_proof)
{
    static const VkFenceCreateInfo info = {.sType = VK_STRUCTURE_TYPE_FENCE_CREATE_INFO};
    struct completion *completion = queue->completion;
    struct device *device = queue->device;

    if (fence) {
        exchange_claim(device, fence,
                       (uint64_t)(queue - device->queues) << POSITION_BITS | position);
        return fence;
    }
    if (!wants_proof || !needs_own_fence(completion, position) || device->lost)
        return VK_NULL_HANDLE;

    uint32_t index = completion->in_flight_count;
    if (index == completion->fence_count) {
        if (device->vk.CreateFence(device->handle, &info, NULL, &completion->fences[index].fence))
            return VK_NULL_HANDLE;
        completion->fence_count++;
    }
    completion->fences[index].position = position;
    completion->in_flight_count++;
    return completion->fences[index].fence;
}

void completion_submit_failed(struct queue *queue, VkFence fence)
{
    struct completion *completion = queue->completion;

    /* After device loss, the fence counts as submitted. */
    if (queue->device->lost)
        return;
    if (completion->in_flight_count &&
        completion->fences[completion->in_flight_count - 1].fence == fence)
        completion->in_flight_count--;
    else
        exchange_claim(queue->device, fence, 0);
}

void completion_poll(struct queue *queue, uint64_t limit)
{
    struct completion *completion = queue->completion;
    struct device *device = queue->device;

    while (completion->in_flight_count && completion->fences[0].position <= limit) {
        VkFence fence = completion->fences[0].fence;
        if (device_check(device, device->vk.GetFenceStatus(device->handle, fence)) != VK_SUCCESS)
            return;
        completion_advance(completion, completion->fences[0].position);
        if (device->vk.ResetFences(device->handle, 1, &fence) != VK_SUCCESS)
            return;

        completion->in_flight_count--;
        memmove(completion->fences, completion->fences + 1,
                completion->in_flight_count * sizeof(completion->fences[0]));
        completion->fences[completion->in_flight_count].fence = fence;
    }
}

/* The game has waited for its work, but perhaps by a semaphore, which signals before the fence.
 * The timeout is for a game that has not. */
void completion_wait(struct queue *queue)
{
    struct completion *completion = queue->completion;
    struct device *device = queue->device;
    VkFence fences[COMPLETION_MAX_FENCES];

    for (uint32_t i = 0; i < completion->in_flight_count; i++)
        fences[i] = completion->fences[i].fence;
    if (completion->in_flight_count)
        device_check(device, device->vk.WaitForFences(device->handle, completion->in_flight_count,
                                                      fences, VK_TRUE, NS_PER_S));
}

void completion_finish(struct queue *queue)
{
    struct device *device = queue->device;

    for (uint32_t i = 0; i < queue->completion->fence_count; i++)
        device->vk.DestroyFence(device->handle, queue->completion->fences[i].fence, NULL);
}
