#include "calls/call.h"
#include "calls/object.h"

VkResult qprof_AllocateMemory(VkDevice handle, const VkMemoryAllocateInfo *info,
                              const VkAllocationCallbacks *allocator, VkDeviceMemory *memory)
{
    struct device *device = device_from(handle);
    struct sb_operand made = operand(SB_OP_MEMORY, 0, info->allocationSize);
    struct call call;

    if (info->memoryTypeIndex < device->memory.memoryTypeCount)
        made.index = device->memory.memoryTypes[info->memoryTypeIndex].heapIndex;

    call_begin(&call, device, SB_CALL_AllocateMemory);
    VkResult result = device->vk.AllocateMemory(handle, info, allocator, memory);
    if (result == VK_SUCCESS) {
        made.handle = HANDLE_BITS(*memory);
        object_created(device, VK_OBJECT_TYPE_DEVICE_MEMORY, made.handle,
                       (struct sb_object){.value = made.value, .detail = made.index});
    }
    return call_finish(&call, result, made);
}

void qprof_FreeMemory(VkDevice handle, VkDeviceMemory memory,
                      const VkAllocationCallbacks *allocator)
{
    struct device *device = device_from(handle);
    struct call call;

    call_begin(&call, device, SB_CALL_FreeMemory);
    object_event(device, VK_OBJECT_TYPE_DEVICE_MEMORY, HANDLE_BITS(memory), SB_OBJECT_DESTROYED);
    device->vk.FreeMemory(handle, memory, allocator);
    call_finish(&call, VK_SUCCESS, operand(SB_OP_MEMORY, HANDLE_BITS(memory), 0));
}

static struct sb_operand mapping(VkDeviceMemory memory, VkDeviceSize offset, VkDeviceSize size)
{
    bool to_the_end = size == VK_WHOLE_SIZE;

    return (struct sb_operand){SB_OP_MAPPING, to_the_end, 0, HANDLE_BITS(memory),
                               to_the_end ? offset : size};
}

VkResult qprof_MapMemory(VkDevice handle, VkDeviceMemory memory, VkDeviceSize offset,
                         VkDeviceSize size, VkMemoryMapFlags flags, void **data)
{
    struct device *device = device_from(handle);
    struct call call;

    call_begin(&call, device, SB_CALL_MapMemory);
    return call_finish(&call, device->vk.MapMemory(handle, memory, offset, size, flags, data),
                       mapping(memory, offset, size));
}

#define MAP_MEMORY_2(name)                                                                         \
    VkResult qprof_##name(VkDevice handle, const VkMemoryMapInfoKHR *info, void **data)            \
    {                                                                                              \
        struct device *device = device_from(handle);                                               \
        struct call call;                                                                          \
                                                                                                   \
        call_begin(&call, device, SB_CALL_##name);                                                 \
        return call_finish(&call, device->vk.name(handle, info, data),                             \
                           mapping(info->memory, info->offset, info->size));                       \
    }
MAP_MEMORY_2(MapMemory2)
MAP_MEMORY_2(MapMemory2KHR)
