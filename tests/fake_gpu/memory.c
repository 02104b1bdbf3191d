/* Memory and buffers, and allocations that fail. */
#include "internal.h"

#include <unistd.h>

#define SCRAMBLE_US 50000

struct memory {
    struct object object;
    struct device *device;
    VkDeviceSize size;
    bool mapped;
};

struct buffer {
    struct object object;
    VkDeviceMemory memory;
    VkDeviceSize offset;
};

static _Atomic uint64_t bytes_in_use;

bool allocation_fails(struct device *device, const void *chain)
{
    if (chain_find(chain, FAKE_GPU_STRUCTURE_TYPE_SPARE))
        return false;

    uint64_t number = (uint64_t)++device->allocations;
    return number == settings.fail_only || (settings.fail_from && number >= settings.fail_from);
}

uint64_t memory_in_use(void)
{
    return bytes_in_use;
}

/* To lavapipe, mapping is only asking for the address, so it does not matter who else has. */
static void *memory_address(struct device *device, VkDeviceMemory memory)
{
    void *address;

    if (device->MapMemory(device->handle, memory, 0, VK_WHOLE_SIZE, 0, &address) != VK_SUCCESS)
        fatal("cannot map memory");
    return address;
}

void *buffer_address(struct device *device, VkBuffer handle)
{
    const struct buffer *buffer = object_find(OBJECT_BUFFER, handle);

    object_find(OBJECT_MEMORY, buffer->memory);
    return (char *)memory_address(device, buffer->memory) + buffer->offset;
}

static void scramble(void *object, void *device)
{
    const struct memory *memory = object;

    if (memory->device != device || !memory->mapped)
        return;

    /* In two steps, so that whoever polls the memory meets it half gone. */
    void *address = memory_address(device, (VkDeviceMemory)memory->object.handle);
    memset(address, 0xa5, memory->size / 2);
    usleep(SCRAMBLE_US);
    memset(address, 0xa5, memory->size);
}

void memory_scramble(struct device *device)
{
    object_for_each(OBJECT_MEMORY, scramble, device);
}

static VkResult allocate_memory(VkDevice handle, const VkMemoryAllocateInfo *info,
                                const VkAllocationCallbacks *allocator, VkDeviceMemory *out)
{
    struct device *device = device_of(handle);
    VkResult result = allocation_fails(device, info->pNext)
                          ? VK_ERROR_OUT_OF_DEVICE_MEMORY
                          : device->AllocateMemory(handle, info, allocator, out);
    if (result != VK_SUCCESS)
        return result;

    struct memory *memory = object_create(OBJECT_MEMORY, *out, sizeof(*memory));
    memory->device = device;
    memory->size = info->allocationSize;
    bytes_in_use += memory->size;
    device->live_objects++;
    return VK_SUCCESS;
}

static void free_memory(VkDevice handle, VkDeviceMemory freed,
                        const VkAllocationCallbacks *allocator)
{
    if (!freed)
        return;

    struct device *device = device_of(handle);
    struct memory *memory = object_find(OBJECT_MEMORY, freed);
    bytes_in_use -= memory->size;
    device->live_objects--;
    object_destroy(memory);
    device->FreeMemory(handle, freed, allocator);
}

static VkResult map_memory(VkDevice handle, VkDeviceMemory mapped, VkDeviceSize offset,
                           VkDeviceSize size, VkMemoryMapFlags flags, void **out)
{
    struct device *device = device_of(handle);
    struct memory *memory = object_find(OBJECT_MEMORY, mapped);

    if (allocation_fails(device, NULL))
        return VK_ERROR_MEMORY_MAP_FAILED;
    memory->mapped = true;
    return device->MapMemory(handle, mapped, offset, size, flags, out);
}

static VkResult create_buffer(VkDevice handle, const VkBufferCreateInfo *info,
                              const VkAllocationCallbacks *allocator, VkBuffer *out)
{
    struct device *device = device_of(handle);
    VkResult result = allocation_fails(device, info->pNext)
                          ? VK_ERROR_OUT_OF_HOST_MEMORY
                          : device->CreateBuffer(handle, info, allocator, out);

    if (result == VK_SUCCESS) {
        object_create(OBJECT_BUFFER, *out, sizeof(struct buffer));
        device->live_objects++;
    }
    return result;
}

static void destroy_buffer(VkDevice handle, VkBuffer buffer, const VkAllocationCallbacks *allocator)
{
    if (!buffer)
        return;

    struct device *device = device_of(handle);
    device->live_objects--;
    object_destroy(object_find(OBJECT_BUFFER, buffer));
    device->DestroyBuffer(handle, buffer, allocator);
}

static VkResult bind_buffer(VkDevice handle, VkBuffer bound, VkDeviceMemory memory,
                            VkDeviceSize offset)
{
    struct device *device = device_of(handle);
    struct buffer *buffer = object_find(OBJECT_BUFFER, bound);

    if (allocation_fails(device, NULL))
        return VK_ERROR_OUT_OF_DEVICE_MEMORY;
    buffer->memory = memory;
    buffer->offset = offset;
    return device->BindBufferMemory(handle, bound, memory, offset);
}

static VkResult bind_buffers(VkDevice handle, uint32_t count, const VkBindBufferMemoryInfo *infos)
{
    VkResult result = VK_SUCCESS;

    for (uint32_t i = 0; i < count && result == VK_SUCCESS; i++)
        result = bind_buffer(handle, infos[i].buffer, infos[i].memory, infos[i].memoryOffset);
    return result;
}

const struct hook memory_hooks[] = {
    HOOK(AllocateMemory, allocate_memory),
    HOOK(FreeMemory, free_memory),
    HOOK(MapMemory, map_memory),
    HOOK(CreateBuffer, create_buffer),
    HOOK(DestroyBuffer, destroy_buffer),
    HOOK(BindBufferMemory, bind_buffer),
    HOOK_KHR(BindBufferMemory2, bind_buffers),
    {0},
};
