#include "calls/call.h"
#include "calls/object.h"

VkResult qprof_CreateSemaphore(VkDevice handle, const VkSemaphoreCreateInfo *info,
                               const VkAllocationCallbacks *allocator, VkSemaphore *semaphore)
{
    struct device *device = device_from(handle);
    const VkSemaphoreTypeCreateInfo *type =
        chain_find(info->pNext, VK_STRUCTURE_TYPE_SEMAPHORE_TYPE_CREATE_INFO);
    struct sb_object details = {0};
    VkResult result = device->vk.CreateSemaphore(handle, info, allocator, semaphore);

    if (type && type->semaphoreType == VK_SEMAPHORE_TYPE_TIMELINE)
        details = (struct sb_object){.value = type->initialValue, .flags = SB_OBJECT_TIMELINE};
    if (result == VK_SUCCESS)
        object_created(device, VK_OBJECT_TYPE_SEMAPHORE, HANDLE_BITS(*semaphore), details);
    return result;
}

DESTROY_HOOK(Semaphore, VK_OBJECT_TYPE_SEMAPHORE)

static VkResult wait_semaphores(struct device *device, PFN_vkWaitSemaphores next,
                                enum sb_call_id id, const VkSemaphoreWaitInfo *info,
                                uint64_t timeout_ns)
{
    struct call_wait wait = {
        .role = SB_OP_WAIT_SEMAPHORE,
        .count = info->semaphoreCount,
        .handles = info->pSemaphores,
        .values = info->pValues,
        .timeout_ns = timeout_ns,
        .any = info->flags & VK_SEMAPHORE_WAIT_ANY_BIT && info->semaphoreCount > 1,
    };
    struct call call;

    call_begin(&call, device, id);
    return call_finish_wait(&call, next(device->handle, info, timeout_ns), &wait);
}

#define WAIT_SEMAPHORES(name)                                                                      \
    VkResult qprof_##name(VkDevice handle, const VkSemaphoreWaitInfo *info, uint64_t timeout_ns)   \
    {                                                                                              \
        struct device *device = device_from(handle);                                               \
        return wait_semaphores(device, device->vk.name, SB_CALL_##name, info, timeout_ns);         \
    }
WAIT_SEMAPHORES(WaitSemaphores)
WAIT_SEMAPHORES(WaitSemaphoresKHR)

static VkResult signal_semaphore(struct device *device, PFN_vkSignalSemaphore next,
                                 enum sb_call_id id, const VkSemaphoreSignalInfo *info)
{
    struct sb_operand signal =
        operand(SB_OP_SIGNAL_SEMAPHORE, HANDLE_BITS(info->semaphore), info->value);
    struct call call;

    call_begin(&call, device, id);
    return call_finish(&call, next(device->handle, info), signal);
}

#define SIGNAL_SEMAPHORE(name)                                                                     \
    VkResult qprof_##name(VkDevice handle, const VkSemaphoreSignalInfo *info)                      \
    {                                                                                              \
        struct device *device = device_from(handle);                                               \
        return signal_semaphore(device, device->vk.name, SB_CALL_##name, info);                    \
    }
SIGNAL_SEMAPHORE(SignalSemaphore)
SIGNAL_SEMAPHORE(SignalSemaphoreKHR)

static VkResult read_counter(struct device *device, PFN_vkGetSemaphoreCounterValue next,
                             enum sb_call_id id, VkSemaphore semaphore, uint64_t *value)
{
    struct call_wait wait = {.role = SB_OP_READ_SEMAPHORE, .count = 1, .handles = &semaphore};
    struct call call;

    call_begin(&call, device, id);
    VkResult result = next(device->handle, semaphore, value);
    wait.values = result == VK_SUCCESS ? value : NULL;
    return call_finish_wait(&call, result, &wait);
}

#define READ_COUNTER(name)                                                                         \
    VkResult qprof_##name(VkDevice handle, VkSemaphore semaphore, uint64_t *value)                 \
    {                                                                                              \
        struct device *device = device_from(handle);                                               \
        return read_counter(device, device->vk.name, SB_CALL_##name, semaphore, value);            \
    }
READ_COUNTER(GetSemaphoreCounterValue)
READ_COUNTER(GetSemaphoreCounterValueKHR)

VkResult qprof_ImportSemaphoreFdKHR(VkDevice handle, const VkImportSemaphoreFdInfoKHR *info)
{
    struct device *device = device_from(handle);
    struct call call;

    call_begin(&call, device, SB_CALL_ImportSemaphoreFdKHR);
    return object_finish_sharing(&call, device->vk.ImportSemaphoreFdKHR(handle, info), SB_OP_IMPORT,
                                 VK_OBJECT_TYPE_SEMAPHORE, HANDLE_BITS(info->semaphore),
                                 info->flags & VK_SEMAPHORE_IMPORT_TEMPORARY_BIT);
}

VkResult qprof_GetSemaphoreFdKHR(VkDevice handle, const VkSemaphoreGetFdInfoKHR *info, int *fd)
{
    struct device *device = device_from(handle);
    struct call call;

    call_begin(&call, device, SB_CALL_GetSemaphoreFdKHR);
    return object_finish_sharing(&call, device->vk.GetSemaphoreFdKHR(handle, info, fd),
                                 SB_OP_EXPORT, VK_OBJECT_TYPE_SEMAPHORE,
                                 HANDLE_BITS(info->semaphore),
                                 info->handleType == VK_EXTERNAL_SEMAPHORE_HANDLE_TYPE_SYNC_FD_BIT);
}
