/*
 * Vulkan set-up for the test programs. Any failure ends the program with status 1. Calls go through
 * volk's globals, which hold the loader's trampolines and so serve any instance or device.
 */
#pragma once

#include <stdbool.h>
#include <stdint.h>
#include <unistd.h>
#include <volk.h>

#define GPU_MAX_QUEUES 16
#define NAMES(...) ((const char *const[]){__VA_ARGS__, NULL})
#define COUNT(array) (sizeof(array) / sizeof((array)[0]))

#define EXPECT(call, wanted) gpu_expect(call, wanted, #call, __FILE__, __LINE__)
#define CHECK(call) EXPECT(call, VK_SUCCESS)
#define REQUIRE(condition)                                                                         \
    ((condition) ? (void)0 : die("%s:%d: %s is false", __FILE__, __LINE__, #condition))

struct gpu_options {
    uint32_t api_version;                   /* 1.3 if 0 */
    const char *const *instance_extensions; /* NAMES(...) */
    const char *const *device_extensions;
    const void *instance_next;
    const void *device_next; /* without it, 1.3 gets timeline semaphores and synchronization2 */
    const VkPhysicalDeviceFeatures *features;
    bool all_queues; /* of every family, rather than the first queue alone */
    VkDeviceQueueCreateFlags queue_flags;
};

/* One thread at a time may use a queue and the command buffers made for it. */
struct gpu_queue {
    VkDevice device;
    VkQueue handle;
    uint32_t family;
    VkQueueFamilyProperties properties;
    VkCommandPool pool; /* its command buffers can be begun again */
    VkBuffer buffer;    /* what gpu_work() fills */
    VkDeviceMemory memory;
};

struct gpu {
    VkInstance instance;
    VkPhysicalDevice physical;
    VkPhysicalDeviceProperties properties;
    VkDevice device;
    struct gpu_queue queues[GPU_MAX_QUEUES];
    uint32_t queue_count;
};

/* `options` may be NULL. gpu_init() is the next two in a row. */
void gpu_init(struct gpu *gpu, const struct gpu_options *options);
void gpu_init_instance(struct gpu *gpu, const struct gpu_options *options);
void gpu_init_device(struct gpu *gpu, const struct gpu_options *options);

/* The device must be idle or lost. gpu_finish() destroys the instance as well. */
void gpu_finish(struct gpu *gpu);
void gpu_finish_device(struct gpu *gpu);

bool gpu_has_extension(const struct gpu *gpu, const char *name);

/* Host-visible and coherent. */
VkDeviceMemory gpu_memory(const struct gpu *gpu, VkMemoryRequirements requirements);
VkBuffer gpu_buffer(const struct gpu *gpu, VkDeviceSize size, VkDeviceMemory *memory);

/* The caller destroys these. */
VkFence gpu_fence(const struct gpu *gpu);
VkSemaphore gpu_semaphore(const struct gpu *gpu);
VkSemaphore gpu_timeline(const struct gpu *gpu, uint64_t value);

/* A primary command buffer, begun. It goes with the queue's pool. */
VkCommandBuffer gpu_begin(struct gpu_queue *queue, VkCommandBufferUsageFlags usage);

/* Records transfers that any queue can run. A unit takes lavapipe roughly 0.1 ms. */
void gpu_work(struct gpu_queue *queue, VkCommandBuffer commands, unsigned units);

/* A finished command buffer that holds gpu_work(). */
VkCommandBuffer gpu_commands(struct gpu_queue *queue, unsigned units);

void gpu_submit(struct gpu_queue *queue, VkCommandBuffer commands, VkFence fence);

/* The batch waits until the timeline semaphore reaches 1, as gpu_release() makes it. */
void gpu_submit_held(struct gpu_queue *queue, VkCommandBuffer commands, VkSemaphore timeline,
                     VkFence fence);
void gpu_release(const struct gpu *gpu, VkSemaphore timeline);

/* Has `count` empty batches in flight at once, and then waits for the queue. */
void gpu_pile_up(const struct gpu *gpu, struct gpu_queue *queue, unsigned count);

/* Runs `count` batches of gpu_work(), one at a time. */
void gpu_run(const struct gpu *gpu, struct gpu_queue *queue, unsigned count, unsigned units);

/* Waits for the fence, and resets it. */
void gpu_wait(const struct gpu *gpu, VkFence fence);

/* CLOCK_MONOTONIC. */
uint64_t now_ns(void);
void sleep_ms(unsigned ms);

struct scenario {
    const char *name;
    void (*run)(void);
};

/* The whole of main() for a program whose one argument names what it does. */
int run_scenario(const struct scenario *scenarios, size_t count, int argc, char **argv);

_Noreturn void die(const char *fmt, ...) __attribute__((format(printf, 1, 2)));
void gpu_expect(VkResult result, VkResult wanted, const char *call, const char *file, int line);

/* gcc 12's ASan leaves its allocator locked in the child if another thread was in it. The
 * recorder's threads allocate only as they start and end, so this lets them get past that. */
static inline pid_t fork_when_quiet(void)
{
#ifdef __SANITIZE_ADDRESS__
    usleep(300000);
#endif
    return fork();
}
