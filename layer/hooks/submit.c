/* vkQueueSubmit(), vkQueueSubmit2() and vkQueueBindSparse(), in terms of submission.h. */
#include "gpu_timing/submission.h"
#include "hooks/frame_boundary.h"

/* Enough for any valid chain of a batch's structures that chain.c knows. */
#define CHAIN_SIZE 512

static struct sb_operand *put_semaphores(struct sb_operand *out, enum sb_role role, uint32_t count,
                                         const VkSemaphore *semaphores, const void *chain)
{
    const VkTimelineSemaphoreSubmitInfo *timeline =
        count ? chain_find(chain, VK_STRUCTURE_TYPE_TIMELINE_SEMAPHORE_SUBMIT_INFO) : NULL;
    const uint64_t *values = NULL;
    uint32_t value_count = 0;

    if (timeline && role == SB_OP_WAIT_SEMAPHORE) {
        values = timeline->pWaitSemaphoreValues;
        value_count = timeline->waitSemaphoreValueCount;
    } else if (timeline) {
        values = timeline->pSignalSemaphoreValues;
        value_count = timeline->signalSemaphoreValueCount;
    }
    for (uint32_t i = 0; i < count; i++)
        *out++ =
            operand(role, HANDLE_BITS(semaphores[i]), values && i < value_count ? values[i] : 0);
    return out;
}

static void bracket_batch(struct submission *submission, uint32_t index, VkSubmitInfo *info)
{
    const VkProtectedSubmitInfo *protection =
        chain_find(info->pNext, VK_STRUCTURE_TYPE_PROTECTED_SUBMIT_INFO);
    const void *group = chain_find(info->pNext, VK_STRUCTURE_TYPE_DEVICE_GROUP_SUBMIT_INFO);
    VkDeviceGroupSubmitInfo *own_group = NULL;
    void *own_chain = NULL;
    enum sb_timing obstacle = SB_TIMED;
    struct bracketed bracketed;

    /* VUID-VkDeviceGroupSubmitInfo-commandBufferCount-00083: it has a mask for each buffer. */
    if (group) {
        own_chain = submission_take(submission, CHAIN_SIZE);
        own_group = chain_copy_through(info->pNext, group, own_chain, CHAIN_SIZE);
        obstacle = own_group ? SB_TIMED : SB_UNTIMED_DEVICE_GROUP;
    }
    /* VUID-VkSubmitInfo-pNext-04148: a protected batch takes only protected buffers. */
    if (protection && protection->protectedSubmit)
        obstacle = SB_UNTIMED_PROTECTED;
    if (!submission_add_batch(submission, index, info->pCommandBuffers, info->commandBufferCount,
                              obstacle, &bracketed))
        return;

    info->pCommandBuffers = bracketed.buffers;
    info->commandBufferCount = bracketed.count;
    if (own_group) {
        uint32_t *masks = bracketed.origins;
        for (uint32_t i = 0; i < bracketed.count; i++)
            masks[i] = masks[i] < own_group->commandBufferCount
                           ? own_group->pCommandBufferDeviceMasks[masks[i]]
                           : 1;
        own_group->pCommandBufferDeviceMasks = masks;
        own_group->commandBufferCount = bracketed.count;
        info->pNext = own_chain;
    }
}

VkResult qprof_QueueSubmit(VkQueue queue, uint32_t count, const VkSubmitInfo *infos, VkFence fence)
{
    size_t buffer_count = 0, semaphore_count = 0, scratch_size = SB_ALIGN(count * sizeof(*infos));
    const VkSubmitInfo *passed = infos;
    struct submission submission;

    for (uint32_t i = 0; i < count; i++) {
        buffer_count += infos[i].commandBufferCount;
        semaphore_count += (size_t)infos[i].waitSemaphoreCount + infos[i].signalSemaphoreCount;
        if (chain_find(infos[i].pNext, VK_STRUCTURE_TYPE_DEVICE_GROUP_SUBMIT_INFO))
            scratch_size += CHAIN_SIZE;
    }

    submission_begin(&submission, queue, SB_CALL_QueueSubmit, count, buffer_count, scratch_size);
    if (submission.queue) {
        VkSubmitInfo *own = submission_take(&submission, count * sizeof(*own));
        passed = own;
        for (uint32_t i = 0; i < count; i++) {
            own[i] = infos[i];
            bracket_batch(&submission, i, &own[i]);
        }
    } else {
        for (uint32_t i = 0; i < count; i++)
            submission_skip_buffers(&submission, infos[i].pCommandBuffers,
                                    infos[i].commandBufferCount);
    }

    VkResult result = submission.call.device->vk.QueueSubmit(queue, count, passed,
                                                             submission_fence(&submission, fence));
    struct sb_operand *out = submission_end(&submission, result, buffer_count + semaphore_count);
    for (uint32_t i = 0; out && i < count; i++) {
        const VkSubmitInfo *info = &infos[i];
        submission_put_batch(&submission, i, out++);
        out = put_semaphores(out, SB_OP_WAIT_SEMAPHORE, info->waitSemaphoreCount,
                             info->pWaitSemaphores, info->pNext);
        for (uint32_t j = 0; j < info->commandBufferCount; j++)
            *out++ = operand(SB_OP_COMMAND_BUFFER, POINTER_BITS(info->pCommandBuffers[j]), 0);
        out = put_semaphores(out, SB_OP_SIGNAL_SEMAPHORE, info->signalSemaphoreCount,
                             info->pSignalSemaphores, info->pNext);
    }
    submission_commit(&submission, out);
    for (uint32_t i = 0; i < count; i++)
        frame_boundary_record(&submission.call, infos[i].pNext);
    return result;
}

static struct sb_operand *put_semaphores2(struct sb_operand *out, enum sb_role role, uint32_t count,
                                          const VkSemaphoreSubmitInfo *infos)
{
    const VkPipelineStageFlags2 whole_batch =
        VK_PIPELINE_STAGE_2_ALL_COMMANDS_BIT | VK_PIPELINE_STAGE_2_BOTTOM_OF_PIPE_BIT;

    for (uint32_t i = 0; i < count; i++, out++) {
        *out = operand(role, HANDLE_BITS(infos[i].semaphore), infos[i].value);
        if (role == SB_OP_SIGNAL_SEMAPHORE && !(infos[i].stageMask & whole_batch))
            out->flags = SB_SYNC_EARLY;
    }
    return out;
}

static void bracket_batch2(struct submission *submission, uint32_t index, VkSubmitInfo2 *info)
{
    uint32_t count = info->commandBufferInfoCount;
    VkCommandBuffer *buffers = submission_take(submission, count * sizeof(*buffers));
    /* VUID-VkSubmitInfo2-flags-03886: a protected batch takes only protected buffers. */
    enum sb_timing obstacle =
        info->flags & VK_SUBMIT_PROTECTED_BIT ? SB_UNTIMED_PROTECTED : SB_TIMED;
    struct bracketed bracketed;

    for (uint32_t i = 0; i < count; i++)
        buffers[i] = info->pCommandBufferInfos[i].commandBuffer;
    if (!submission_add_batch(submission, index, buffers, count, obstacle, &bracketed))
        return;

    VkCommandBufferSubmitInfo *own = submission_take(submission, bracketed.count * sizeof(*own));
    for (uint32_t i = 0; i < bracketed.count; i++) {
        if (bracketed.origins[i] == BRACKET_OWN)
            own[i] = (VkCommandBufferSubmitInfo){VK_STRUCTURE_TYPE_COMMAND_BUFFER_SUBMIT_INFO,
                                                 .commandBuffer = bracketed.buffers[i]};
        else
            own[i] = info->pCommandBufferInfos[bracketed.origins[i]];
    }
    info->pCommandBufferInfos = own;
    info->commandBufferInfoCount = bracketed.count;
}

static VkResult submit2(VkQueue queue, enum sb_call_id id, uint32_t count,
                        const VkSubmitInfo2 *infos, VkFence fence)
{
    size_t buffer_count = 0, semaphore_count = 0, scratch_size = SB_ALIGN(count * sizeof(*infos));
    const VkSubmitInfo2 *passed = infos;
    struct submission submission;

    for (uint32_t i = 0; i < count; i++) {
        size_t buffers = infos[i].commandBufferInfoCount;
        buffer_count += buffers;
        semaphore_count +=
            (size_t)infos[i].waitSemaphoreInfoCount + infos[i].signalSemaphoreInfoCount;
        scratch_size +=
            SB_ALIGN(buffers * sizeof(VkCommandBuffer)) +
            SB_ALIGN(submission_max_buffers(buffers) * sizeof(VkCommandBufferSubmitInfo));
    }

    submission_begin(&submission, queue, id, count, buffer_count, scratch_size);
    if (submission.queue) {
        VkSubmitInfo2 *own = submission_take(&submission, count * sizeof(*own));
        passed = own;
        for (uint32_t i = 0; i < count; i++) {
            own[i] = infos[i];
            bracket_batch2(&submission, i, &own[i]);
        }
    } else {
        for (uint32_t i = 0; i < count; i++) {
            for (uint32_t j = 0; j < infos[i].commandBufferInfoCount; j++)
                submission_skip_buffers(&submission, &infos[i].pCommandBufferInfos[j].commandBuffer,
                                        1);
        }
    }

    const struct device_dispatch *vk = &submission.call.device->vk;
    PFN_vkQueueSubmit2 next = id == SB_CALL_QueueSubmit2 ? vk->QueueSubmit2 : vk->QueueSubmit2KHR;
    VkResult result = next(queue, count, passed, submission_fence(&submission, fence));
    struct sb_operand *out = submission_end(&submission, result, buffer_count + semaphore_count);
    for (uint32_t i = 0; out && i < count; i++) {
        const VkSubmitInfo2 *info = &infos[i];
        submission_put_batch(&submission, i, out++);
        out = put_semaphores2(out, SB_OP_WAIT_SEMAPHORE, info->waitSemaphoreInfoCount,
                              info->pWaitSemaphoreInfos);
        for (uint32_t j = 0; j < info->commandBufferInfoCount; j++)
            *out++ = operand(SB_OP_COMMAND_BUFFER,
                             POINTER_BITS(info->pCommandBufferInfos[j].commandBuffer), 0);
        out = put_semaphores2(out, SB_OP_SIGNAL_SEMAPHORE, info->signalSemaphoreInfoCount,
                              info->pSignalSemaphoreInfos);
    }
    submission_commit(&submission, out);
    for (uint32_t i = 0; i < count; i++)
        frame_boundary_record(&submission.call, infos[i].pNext);
    return result;
}

VkResult qprof_QueueSubmit2(VkQueue queue, uint32_t count, const VkSubmitInfo2 *infos,
                            VkFence fence)
{
    return submit2(queue, SB_CALL_QueueSubmit2, count, infos, fence);
}

VkResult qprof_QueueSubmit2KHR(VkQueue queue, uint32_t count, const VkSubmitInfo2 *infos,
                               VkFence fence)
{
    return submit2(queue, SB_CALL_QueueSubmit2KHR, count, infos, fence);
}

/* Binds are not ordered with command buffers, so their fence proves nothing about the timer. */
VkResult qprof_QueueBindSparse(VkQueue queue, uint32_t count, const VkBindSparseInfo *infos,
                               VkFence fence)
{
    size_t semaphore_count = 0;
    struct submission submission;

    submission_begin(&submission, queue, SB_CALL_QueueBindSparse, count, 0, 0);
    for (uint32_t i = 0; i < count; i++) {
        semaphore_count += infos[i].waitSemaphoreCount + infos[i].signalSemaphoreCount;
        if (submission.queue)
            submission_add_batch(&submission, i, NULL, 0, SB_UNTIMED_SPARSE, NULL);
    }
    submission.game_fence = fence;
    VkResult result = submission.call.device->vk.QueueBindSparse(queue, count, infos, fence);

    struct sb_operand *out = submission_end(&submission, result, semaphore_count);
    for (uint32_t i = 0; out && i < count; i++) {
        const VkBindSparseInfo *info = &infos[i];
        submission_put_batch(&submission, i, out++);
        out = put_semaphores(out, SB_OP_WAIT_SEMAPHORE, info->waitSemaphoreCount,
                             info->pWaitSemaphores, info->pNext);
        out = put_semaphores(out, SB_OP_SIGNAL_SEMAPHORE, info->signalSemaphoreCount,
                             info->pSignalSemaphores, info->pNext);
    }
    submission_commit(&submission, out);
    for (uint32_t i = 0; i < count; i++)
        frame_boundary_record(&submission.call, infos[i].pNext);
    return result;
}
