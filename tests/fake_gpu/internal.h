/*
 * The fake GPU sits directly on lavapipe. Its queues, fences and semaphores exist on the host only.
 * Each queue has a worker, which waits for a batch's semaphores and then runs its command buffers
 * on lavapipe's one queue. So a queue that is held up holds up no other.
 *
 * One lock guards all state, and one condition variable tells of any change to it.
 */
#pragma once

#define VK_NO_PROTOTYPES
#include "fake_gpu.h"

#include <pthread.h>
#include <stdatomic.h>
#include <stdbool.h>
#include <stdlib.h>
#include <string.h>

#define MAX_FAMILIES 8
#define MAX_QUEUES 16
#define COUNT(array) (sizeof(array) / sizeof((array)[0]))

#define INSTANCE_CALLS(X)                                                                          \
    X(DestroyInstance)                                                                             \
    X(CreateDevice)                                                                                \
    X(EnumerateDeviceExtensionProperties)                                                          \
    X(GetPhysicalDeviceFeatures)                                                                   \
    X(GetPhysicalDeviceFeatures2)                                                                  \
    X(GetPhysicalDeviceMemoryProperties2)                                                          \
    X(GetPhysicalDeviceProperties)                                                                 \
    X(GetPhysicalDeviceProperties2)                                                                \
    X(GetPhysicalDeviceSurfaceCapabilities2KHR)                                                    \
    X(GetPhysicalDeviceSurfaceSupportKHR)

#define DEVICE_CALLS(X)                                                                            \
    X(AcquireNextImageKHR)                                                                         \
    X(AllocateCommandBuffers)                                                                      \
    X(AllocateMemory)                                                                              \
    X(BeginCommandBuffer)                                                                          \
    X(BindBufferMemory)                                                                            \
    X(CmdCopyQueryPoolResults)                                                                     \
    X(CmdWriteTimestamp)                                                                           \
    X(CmdFillBuffer)                                                                               \
    X(CreateBuffer)                                                                                \
    X(CreateCommandPool)                                                                           \
    X(CreateComputePipelines)                                                                      \
    X(CreateFence)                                                                                 \
    X(CreateGraphicsPipelines)                                                                     \
    X(CreateQueryPool)                                                                             \
    X(CreateShaderModule)                                                                          \
    X(CreateSwapchainKHR)                                                                          \
    X(DestroyBuffer)                                                                               \
    X(DestroyCommandPool)                                                                          \
    X(DestroyDevice)                                                                               \
    X(DestroyFence)                                                                                \
    X(DestroyQueryPool)                                                                            \
    X(DestroyShaderModule)                                                                         \
    X(DestroySwapchainKHR)                                                                         \
    X(EndCommandBuffer)                                                                            \
    X(FreeCommandBuffers)                                                                          \
    X(FreeMemory)                                                                                  \
    X(GetBufferMemoryRequirements)                                                                 \
    X(GetDeviceQueue)                                                                              \
    X(GetQueryPoolResults)                                                                         \
    X(MapMemory)                                                                                   \
    X(QueuePresentKHR)                                                                             \
    X(QueueSubmit)                                                                                 \
    X(QueueWaitIdle)                                                                               \
    X(WaitForFences)

/* Printed when a device is destroyed. */
#define COUNTERS(X)                                                                                \
    X(submits)                                                                                     \
    X(fenced)                                                                                      \
    X(batches)                                                                                     \
    X(waits)                                                                                       \
    X(simultaneous_use)                                                                            \
    X(timestamps)                                                                                  \
    X(early_timestamps)                                                                            \
    X(query_copies)                                                                                \
    X(calibrations)                                                                                \
    X(allocations)                                                                                 \
    X(live_objects)

/* settings.c */

struct settings {
    float period_ns;
    double drift_ppm, wrap_ms, skew_s, fill_us;
    uint64_t epoch_ticks, deviation_ns, fail_from, fail_only;
    uint32_t valid_bits, vendor;
    bool ext_calibration, khr_calibration, raw_clock_only, instant, exit_handler, refuse_extras;
    bool is_cpu, stage_clock, swapchain_clock;
    uint32_t family_count;
    VkQueueFamilyProperties families[MAX_FAMILIES];
};

extern struct settings settings;
void settings_read(void);

/* objects.c */

enum object_type {
    OBJECT_INSTANCE,
    OBJECT_DEVICE,
    OBJECT_BUFFER,
    OBJECT_MEMORY,
    OBJECT_COMMANDS,
    OBJECT_QUERY_POOL,
    OBJECT_SHADER,
    OBJECT_SWAPCHAIN,
};

/* The head of what we keep about one of lavapipe's objects, whose handles are all addresses. */
struct object {
    struct object *next;
    enum object_type type;
    const void *handle;
};

/* The lock is recursive, and these take it. */
void *object_create(enum object_type type, const void *handle, size_t size);
void *object_find(enum object_type type, const void *handle);
void object_destroy(void *object);

/* `visit` may destroy the object that it is given. */
void object_for_each(enum object_type type, void (*visit)(void *object, void *data), void *data);

void lock(void);
void unlock(void);
void announce_change(void);

/* With the lock held once. False when the deadline has passed. */
bool await_change(uint64_t deadline_ns);

/* Zeroed, and never NULL. */
void *allocate(size_t count, size_t size);
void *chain_find(const void *chain, VkStructureType type);
_Noreturn void fatal(const char *fmt, ...) __attribute__((format(printf, 1, 2)));

/* layer.c */

struct instance {
    struct object object;
    PFN_vkGetInstanceProcAddr get_proc;
#define X(name) PFN_vk##name name;
    INSTANCE_CALLS(X)
#undef X
};

struct device {
    struct object object;
    VkDevice handle;
    PFN_vkGetDeviceProcAddr get_proc;
#define X(name) PFN_vk##name name;
    DEVICE_CALLS(X)
#undef X
#define X(name) atomic_long name;
    COUNTERS(X)
#undef X
    char **extensions;
    uint32_t extension_count;
    struct queue *queues[MAX_QUEUES];
    uint32_t queue_count;
    pthread_mutex_t real_queue_lock; /* taken before the one lock, if with it */
    VkQueue real_queue;
    atomic_bool lost;
};

struct hook {
    const char *name;
    PFN_vkVoidFunction function;
    const char *extension; /* one that we fake; NULL if lavapipe has the call */
};

#define HOOK(name, function) FAKE(name, function, NULL)
#define HOOK_KHR(name, function) HOOK(name, function), HOOK(name##KHR, function)
#define FAKE(name, function, extension)                                                            \
    {                                                                                              \
        "vk" #name, (PFN_vkVoidFunction)(function), extension                                      \
    }

/* Each ends with a zeroed entry. */
extern const struct hook physical_device_hooks[], clock_hooks[], commands_hooks[], memory_hooks[],
    present_hooks[], query_hooks[], queue_hooks[], shader_hooks[], sync_hooks[];

struct instance *instance_of(const void *dispatchable);
struct device *device_of(const void *dispatchable);

/* physical_device.c */

bool extension_is_hidden(const char *name);

/* clock.c */

void clock_start(void);
uint64_t monotonic_ns(void);
uint64_t deadline_after(uint64_t timeout_ns);
uint64_t clock_ticks(uint64_t ns);
bool clock_offers(VkTimeDomainKHR domain);

/* A time of CLOCK_MONOTONIC in one of a swapchain's time domains. */
uint64_t clock_in_domain(uint64_t ns, VkTimeDomainKHR domain, VkPresentStageFlagsEXT stage);

/* memory.c */

/* Counts an allocation, and says whether the settings make it fail. */
bool allocation_fails(struct device *device, const void *chain);
uint64_t memory_in_use(void);
void *buffer_address(struct device *device, VkBuffer buffer);
void memory_scramble(struct device *device);

/* query.c */

/* A copy of timestamps. lavapipe makes it to a buffer of ours, and we deliver it converted. */
struct copy {
    struct copy *next;
    VkBuffer staging, target;
    VkDeviceMemory staging_memory;
    const uint64_t *staged;
    VkDeviceSize offset, stride;
    VkQueryResultFlags flags;
    uint32_t count;
};

void copy_deliver(struct device *device, const struct copy *copy);
void copy_destroy(struct device *device, struct copy *copy);

/* commands.c */

struct commands {
    struct object object;
    struct device *device;
    VkCommandPool pool;
    VkCommandBufferLevel level;
    VkCommandBufferUsageFlags usage;
    struct copy *copies;
    unsigned fills, pending;
    bool hangs, spared;
};

/* sync.c */

/* A value that a fence or a semaphore is to reach, or to be given. */
struct point {
    struct payload *payload;
    uint64_t value;
};

/* These need the lock. A null handle may be signalled, to no effect. */
struct point semaphore_wait_point(VkSemaphore semaphore, uint64_t value);
struct point semaphore_signal_point(VkSemaphore semaphore, uint64_t value);
struct point fence_signal_point(VkFence fence);
void point_signal(struct point point);
VkResult points_await(const struct device *device, const struct point *points, uint32_t count,
                      bool all, uint64_t deadline_ns);

/* queue.c */

void queues_create(struct device *device, const VkDeviceCreateInfo *info);
void queues_destroy(struct device *device);
struct device *queue_device(VkQueue queue);
