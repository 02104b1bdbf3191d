/* Fences and semaphores. Their handles point to a struct sync. */
#include "internal.h"

#include <sys/mman.h>
#include <unistd.h>

/* A binary semaphore counts its signals, and its Nth wait is for the Nth of them. */
struct payload {
    uint64_t value, waits_issued, signals_issued;
    bool timeline;
    struct payload *next_exported;
    bool exported; /* then it is never freed, since nothing tells us that its fd was closed */
};

struct sync {
    struct payload *permanent, *temporary;
};

static struct payload *exported_payloads;

static struct payload *payload_of(void *handle)
{
    const struct sync *sync = handle;

    return sync->temporary ? sync->temporary : sync->permanent;
}

struct point semaphore_wait_point(VkSemaphore semaphore, uint64_t value)
{
    struct payload *payload = payload_of(semaphore);

    ((struct sync *)semaphore)->temporary = NULL;
    return (struct point){payload, payload->timeline ? value : ++payload->waits_issued};
}

struct point semaphore_signal_point(VkSemaphore semaphore, uint64_t value)
{
    if (!semaphore)
        return (struct point){0};

    struct payload *payload = payload_of(semaphore);
    return (struct point){payload, payload->timeline ? value : ++payload->signals_issued};
}

struct point fence_signal_point(VkFence fence)
{
    return (struct point){fence ? payload_of(fence) : NULL, 1};
}

void point_signal(struct point point)
{
    if (point.payload) {
        point.payload->value = point.value;
        announce_change();
    }
}

VkResult points_await(const struct device *device, const struct point *points, uint32_t count,
                      bool all, uint64_t deadline_ns)
{
    do {
        uint32_t reached = 0;
        if (device->lost)
            return VK_ERROR_DEVICE_LOST;
        for (uint32_t i = 0; i < count; i++)
            reached += !points[i].payload || points[i].payload->value >= points[i].value;
        if (all ? reached == count : reached > 0)
            return VK_SUCCESS;
    } while (await_change(deadline_ns));
    return VK_TIMEOUT;
}

static VkResult create_sync(VkDevice handle, const void *chain, struct payload initial, void **out)
{
    struct device *device = device_of(handle);
    if (allocation_fails(device, chain))
        return VK_ERROR_OUT_OF_HOST_MEMORY;

    struct sync *sync = allocate(1, sizeof(*sync));
    sync->permanent = allocate(1, sizeof(initial));
    *sync->permanent = initial;
    device->live_objects++;
    *out = sync;
    return VK_SUCCESS;
}

static void release(struct payload *payload)
{
    if (!payload->exported)
        free(payload);
}

static void destroy_sync(VkDevice handle, struct sync *sync, const VkAllocationCallbacks *allocator)
{
    if (sync) {
        device_of(handle)->live_objects--;
        release(sync->permanent);
        free(sync);
    }
}

static VkResult create_fence(VkDevice handle, const VkFenceCreateInfo *info,
                             const VkAllocationCallbacks *allocator, VkFence *out)
{
    const struct payload initial = {.value = info->flags & VK_FENCE_CREATE_SIGNALED_BIT};

    return create_sync(handle, info->pNext, initial, (void **)out);
}

static VkResult create_semaphore(VkDevice handle, const VkSemaphoreCreateInfo *info,
                                 const VkAllocationCallbacks *allocator, VkSemaphore *out)
{
    const VkSemaphoreTypeCreateInfo *type =
        chain_find(info->pNext, VK_STRUCTURE_TYPE_SEMAPHORE_TYPE_CREATE_INFO);
    const struct payload initial = {
        .value = type ? type->initialValue : 0,
        .timeline = type && type->semaphoreType == VK_SEMAPHORE_TYPE_TIMELINE,
    };

    return create_sync(handle, info->pNext, initial, (void **)out);
}

static VkResult reset_fences(VkDevice handle, uint32_t count, const VkFence *fences)
{
    lock();
    for (uint32_t i = 0; i < count; i++) {
        struct sync *sync = (struct sync *)fences[i];
        sync->temporary = NULL;
        sync->permanent->value = 0;
    }
    unlock();
    return VK_SUCCESS;
}

/* Without `values`, the handles are fences. */
static VkResult wait_on_host(VkDevice handle, void *const *syncs, const uint64_t *values,
                             uint32_t count, bool all, uint64_t timeout_ns)
{
    struct device *device = device_of(handle);
    struct point *points = allocate(count, sizeof(*points));

    if (timeout_ns)
        device->waits++;
    lock();
    for (uint32_t i = 0; i < count; i++)
        points[i] = (struct point){payload_of(syncs[i]), values ? values[i] : 1};
    VkResult result = points_await(device, points, count, all, deadline_after(timeout_ns));
    unlock();
    free(points);
    return result;
}

static VkResult wait_for_fences(VkDevice handle, uint32_t count, const VkFence *fences,
                                VkBool32 all, uint64_t timeout_ns)
{
    return wait_on_host(handle, (void *const *)fences, NULL, count, all, timeout_ns);
}

static VkResult get_fence_status(VkDevice handle, VkFence fence)
{
    VkResult result = wait_for_fences(handle, 1, &fence, VK_TRUE, 0);

    return result == VK_TIMEOUT ? VK_NOT_READY : result;
}

static VkResult wait_semaphores(VkDevice handle, const VkSemaphoreWaitInfo *info,
                                uint64_t timeout_ns)
{
    return wait_on_host(handle, (void *const *)info->pSemaphores, info->pValues,
                        info->semaphoreCount, !(info->flags & VK_SEMAPHORE_WAIT_ANY_BIT),
                        timeout_ns);
}

static VkResult signal_semaphore(VkDevice handle, const VkSemaphoreSignalInfo *info)
{
    lock();
    point_signal(semaphore_signal_point(info->semaphore, info->value));
    unlock();
    return VK_SUCCESS;
}

static VkResult get_counter(VkDevice handle, VkSemaphore semaphore, uint64_t *out)
{
    lock();
    *out = payload_of(semaphore)->value;
    unlock();
    return device_of(handle)->lost ? VK_ERROR_DEVICE_LOST : VK_SUCCESS;
}

/* The fd holds the payload's address, so it is good within this process only. */
static VkResult export_payload(void *sync, int *fd)
{
    lock();
    struct payload *payload = payload_of(sync);
    if (!payload->exported) {
        payload->exported = true;
        payload->next_exported = exported_payloads;
        exported_payloads = payload;
    }
    unlock();

    *fd = memfd_create("fake-gpu-payload", MFD_CLOEXEC);
    if (write(*fd, &payload, sizeof(payload)) != sizeof(payload))
        fatal("cannot export a payload");
    return VK_SUCCESS;
}

static VkResult import_payload(struct sync *sync, int fd, bool temporary)
{
    struct payload *payload;

    if (pread(fd, &payload, sizeof(payload), 0) != sizeof(payload))
        return VK_ERROR_INVALID_EXTERNAL_HANDLE;
    close(fd);
    lock();
    if (temporary) {
        sync->temporary = payload;
    } else {
        release(sync->permanent);
        sync->permanent = payload;
    }
    unlock();
    return VK_SUCCESS;
}

static VkResult export_semaphore(VkDevice handle, const VkSemaphoreGetFdInfoKHR *info, int *fd)
{
    return export_payload(info->semaphore, fd);
}

static VkResult export_fence(VkDevice handle, const VkFenceGetFdInfoKHR *info, int *fd)
{
    return export_payload(info->fence, fd);
}

static VkResult import_semaphore(VkDevice handle, const VkImportSemaphoreFdInfoKHR *info)
{
    return import_payload((struct sync *)info->semaphore, info->fd,
                          info->flags & VK_SEMAPHORE_IMPORT_TEMPORARY_BIT);
}

static VkResult import_fence(VkDevice handle, const VkImportFenceFdInfoKHR *info)
{
    return import_payload((struct sync *)info->fence, info->fd,
                          info->flags & VK_FENCE_IMPORT_TEMPORARY_BIT);
}

const struct hook sync_hooks[] = {
    HOOK(CreateFence, create_fence),
    HOOK(DestroyFence, destroy_sync),
    HOOK(ResetFences, reset_fences),
    HOOK(GetFenceStatus, get_fence_status),
    HOOK(WaitForFences, wait_for_fences),
    HOOK(CreateSemaphore, create_semaphore),
    HOOK(DestroySemaphore, destroy_sync),
    HOOK_KHR(WaitSemaphores, wait_semaphores),
    HOOK_KHR(SignalSemaphore, signal_semaphore),
    HOOK_KHR(GetSemaphoreCounterValue, get_counter),
    FAKE(GetSemaphoreFdKHR, export_semaphore, "VK_KHR_external_semaphore_fd"),
    FAKE(ImportSemaphoreFdKHR, import_semaphore, "VK_KHR_external_semaphore_fd"),
    FAKE(GetFenceFdKHR, export_fence, "VK_KHR_external_fence_fd"),
    FAKE(ImportFenceFdKHR, import_fence, "VK_KHR_external_fence_fd"),
    {0},
};
