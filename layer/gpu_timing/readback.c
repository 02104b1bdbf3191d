#include "gpu_timing/readback.h"

#include <string.h>

/* One more entry at each end holds this. */
#define GUARD 0x71707266a5c3e1d2ull

static bool find_memory_type(const struct device *device, uint32_t allowed, uint32_t *type)
{
    const VkMemoryPropertyFlags needed =
        VK_MEMORY_PROPERTY_HOST_VISIBLE_BIT | VK_MEMORY_PROPERTY_HOST_COHERENT_BIT;
    const VkMemoryPropertyFlags choices[] = {needed | VK_MEMORY_PROPERTY_HOST_CACHED_BIT, needed};

    for (size_t choice = 0; choice < ARRAY_SIZE(choices); choice++) {
        for (*type = 0; *type < device->memory.memoryTypeCount; (*type)++) {
            VkMemoryPropertyFlags flags = device->memory.memoryTypes[*type].propertyFlags;
            /* VUID-vkAllocateMemory-deviceCoherentMemory-02790: that kind needs a feature. */
            if (allowed & 1u << *type && (flags & choices[choice]) == choices[choice] &&
                !(flags & VK_MEMORY_PROPERTY_DEVICE_COHERENT_BIT_AMD))
                return true;
        }
    }
    return false;
}

bool readback_init(struct readback *readback, struct device *device, uint32_t count)
{
    const struct device_dispatch *vk = &device->vk;
    VkBufferCreateInfo buffer_info = {
        .sType = VK_STRUCTURE_TYPE_BUFFER_CREATE_INFO,
        .size = (count + 2) * sizeof(uint64_t),
        .usage = VK_BUFFER_USAGE_TRANSFER_DST_BIT,
    };
    VkMemoryAllocateInfo memory_info = {.sType = VK_STRUCTURE_TYPE_MEMORY_ALLOCATE_INFO};
    VkMemoryRequirements needs;
    VkDeviceMemory memory;
    VkBuffer buffer;
    void *mapped;

    if (vk->CreateBuffer(device->handle, &buffer_info, NULL, &buffer))
        return false;
    vk->GetBufferMemoryRequirements(device->handle, buffer, &needs);
    memory_info.allocationSize = needs.size;
    if (!find_memory_type(device, needs.memoryTypeBits, &memory_info.memoryTypeIndex) ||
        vk->AllocateMemory(device->handle, &memory_info, NULL, &memory))
        goto destroy_buffer;
    if (vk->BindBufferMemory(device->handle, buffer, memory, 0) ||
        vk->MapMemory(device->handle, memory, 0, VK_WHOLE_SIZE, 0, &mapped))
        goto free_memory;

    memset(mapped, 0, (size_t)buffer_info.size);
    *readback = (struct readback){buffer, memory, (uint64_t *)mapped + 1, count};
    readback->entries[-1] = readback->entries[count] = GUARD;
    return true;

free_memory:
    vk->FreeMemory(device->handle, memory, NULL);
destroy_buffer:
    vk->DestroyBuffer(device->handle, buffer, NULL);
    return false;
}

void readback_finish(struct readback *readback, struct device *device)
{
    if (!readback->entries)
        return;
    device->vk.DestroyBuffer(device->handle, readback->buffer, NULL);
    device->vk.FreeMemory(device->handle, readback->memory, NULL);
    *readback = (struct readback){0};
}

/* A copy without WAIT is ordered after resets, but not after the commands that write the queries.
 */
void readback_cmd_await_timestamps(struct device *device, VkCommandBuffer commands)
{
    device->vk.CmdPipelineBarrier(commands, VK_PIPELINE_STAGE_BOTTOM_OF_PIPE_BIT,
                                  VK_PIPELINE_STAGE_TRANSFER_BIT, 0, 0, NULL, 0, NULL, 0, NULL);
}

void readback_cmd_copy(const struct readback *readback, struct device *device,
                       VkCommandBuffer commands, VkQueryPool pool, uint32_t first_query,
                       uint32_t count, uint32_t first_entry, bool wait)
{
    VkQueryResultFlags flags = VK_QUERY_RESULT_64_BIT | (wait ? VK_QUERY_RESULT_WAIT_BIT : 0);

    device->vk.CmdCopyQueryPoolResults(commands, pool, first_query, count, readback->buffer,
                                       (first_entry + 1) * sizeof(uint64_t), sizeof(uint64_t),
                                       flags);
}

/* Not a global barrier, which could hide one that the game forgot. */
void readback_cmd_release_to_host(const struct readback *readback, struct device *device,
                                  VkCommandBuffer commands, uint32_t first, uint32_t count)
{
    VkBufferMemoryBarrier barrier = {
        .sType = VK_STRUCTURE_TYPE_BUFFER_MEMORY_BARRIER,
        .srcAccessMask = VK_ACCESS_TRANSFER_WRITE_BIT,
        .dstAccessMask = VK_ACCESS_HOST_READ_BIT | VK_ACCESS_TRANSFER_WRITE_BIT,
        .srcQueueFamilyIndex = VK_QUEUE_FAMILY_IGNORED,
        .dstQueueFamilyIndex = VK_QUEUE_FAMILY_IGNORED,
        .buffer = readback->buffer,
        .offset = (first + 1) * sizeof(uint64_t),
        .size = count * sizeof(uint64_t),
    };

    device->vk.CmdPipelineBarrier(commands, VK_PIPELINE_STAGE_TRANSFER_BIT,
                                  VK_PIPELINE_STAGE_HOST_BIT | VK_PIPELINE_STAGE_TRANSFER_BIT, 0, 0,
                                  NULL, 1, &barrier, 0, NULL);
}

/* This races with the GPU by design, and a software GPU is a thread that TSan can see. */
__attribute__((no_sanitize("thread"))) bool
readback_read(const struct readback *readback, uint32_t first, uint32_t count, uint64_t *ticks)
{
    for (uint32_t i = 0; i < count; i++)
        ticks[i] = readback->entries[first + i];
    /* After device loss the memory is undefined, and the loss may not have been reported yet. */
    return readback->entries[-1] == GUARD && readback->entries[readback->count] == GUARD;
}
