#include "gpu_timing/timer_commands.h"

#include "gpu_timing/command_buffer.h"

bool timer_commands_allocate(struct timer *timer, struct timer_slot *slot)
{
    struct device *device = timer->queue->device;
    VkCommandBufferAllocateInfo info = {
        .sType = VK_STRUCTURE_TYPE_COMMAND_BUFFER_ALLOCATE_INFO,
        .commandPool = timer->command_pool,
        .commandBufferCount = 2,
    };
    VkCommandBuffer buffers[2];

    if (device->vk.AllocateCommandBuffers(device->handle, &info, buffers))
        return false;
    /* These never pass the loader, which would set the key that the layers below look up. */
    if (!device->SetDeviceLoaderData || device->SetDeviceLoaderData(device->handle, buffers[0]) ||
        device->SetDeviceLoaderData(device->handle, buffers[1])) {
        device->vk.FreeCommandBuffers(device->handle, timer->command_pool, 2, buffers);
        return false;
    }
    slot->begin = buffers[0];
    slot->end = buffers[1];
    return true;
}

/* Without WAIT, so that the GPU does not hang on a timestamp that is never written. */
static void copy_marks(struct timer *timer, const struct timer_slot *slot)
{
    struct device *device = timer->queue->device;
    uint32_t end = slot->first_mark + slot->mark_count;

    readback_cmd_await_timestamps(device, slot->end);
    for (uint32_t entry = slot->first_mark; entry < end;) {
        struct mark_run run = mark_queries_run(&device->timing->mark_queries,
                                               &timer->tables->mark_queries[entry], end - entry);
        readback_cmd_copy(&timer->marks, device, slot->end, run.pool, run.first, run.count, entry,
                          false);
        entry += run.count;
    }
    readback_cmd_release_to_host(&timer->marks, device, slot->end, slot->first_mark,
                                 slot->mark_count);
}

/* A semaphore wait holds back only its own stages and later ones, so even the first timestamp is
 * at the bottom of the pipe. That also puts it after the previous batch's work. */
bool timer_commands_record(struct timer *timer, struct timer_slot *slot, uint32_t index,
                           const VkCommandBuffer *buffers, uint32_t buffer_count)
{
    static const VkCommandBufferBeginInfo info = {
        .sType = VK_STRUCTURE_TYPE_COMMAND_BUFFER_BEGIN_INFO,
    };
    const VkPipelineStageFlagBits stage = VK_PIPELINE_STAGE_BOTTOM_OF_PIPE_BIT;
    struct device *device = timer->queue->device;
    const struct device_dispatch *vk = &device->vk;
    bool copies = queue_copies_queries(timer->queue);

    slot->recorded_plain = false;
    if (vk->BeginCommandBuffer(slot->begin, &info))
        return false;
    command_buffers_reset_queries(device, buffers, buffer_count, slot->begin);
    if (copies)
        vk->CmdResetQueryPool(slot->begin, timer->query_pool, 2 * index, 2);
    vk->CmdWriteTimestamp(slot->begin, stage, timer->query_pool, 2 * index);
    if (vk->EndCommandBuffer(slot->begin) || vk->BeginCommandBuffer(slot->end, &info))
        return false;

    vk->CmdWriteTimestamp(slot->end, stage, timer->query_pool, 2 * index + 1);
    if (copies) {
        /* The batch's own times come last, since they tell the host that all is there. */
        if (buffer_count && slot->mark_count)
            copy_marks(timer, slot);
        readback_cmd_copy(&timer->results, device, slot->end, timer->query_pool, 2 * index, 2,
                          2 * index, true);
        readback_cmd_release_to_host(&timer->results, device, slot->end, 2 * index, 2);
    }
    if (vk->EndCommandBuffer(slot->end))
        return false;
    slot->recorded_plain = !buffer_count;
    return true;
}
