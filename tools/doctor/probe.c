#include "doctor/probe.h"

#include <sched.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <volk.h>

#include "import/sideband/clock_test.h"
#include "util/time.h"

#define MAX_GPUS 32
#define MAX_FAMILIES 16
/* They span several of the layer's readings of the GPU's clock. */
#define BURSTS 8
#define PAUSE_NS (80 * NS_PER_MS)
#define SPIN_NS (50 * NS_PER_MS)

#define CHECK(call) check(call, #call)

struct lane {
    VkQueue queue;
    VkCommandPool pool;
    VkCommandBuffer commands;
};

static void check(VkResult result, const char *call)
{
    if (result >= 0)
        return;
    fprintf(stderr, PROBE_ERROR_LINE "%.*s failed with VkResult %d\n", (int)strcspn(call, "("),
            call, result);
    exit(EXIT_FAILURE);
}

static void pause_briefly(void)
{
    nanosleep(&(struct timespec){.tv_nsec = PAUSE_NS}, NULL);
}

static VkInstance create_instance(void)
{
    VkInstance instance;

    if (volkInitialize() != VK_SUCCESS)
        exit(PROBE_NO_LOADER);

    uint32_t version = volkGetInstanceVersion();
    printf(PROBE_LOADER_LINE "%u.%u.%u\n", VK_API_VERSION_MAJOR(version),
           VK_API_VERSION_MINOR(version), VK_API_VERSION_PATCH(version));
    fflush(stdout);

    const VkApplicationInfo application = {
        .sType = VK_STRUCTURE_TYPE_APPLICATION_INFO,
        .pApplicationName = "qprof doctor",
        .apiVersion = version < VK_API_VERSION_1_1 ? VK_API_VERSION_1_0 : VK_API_VERSION_1_2,
    };
    const VkInstanceCreateInfo info = {
        .sType = VK_STRUCTURE_TYPE_INSTANCE_CREATE_INFO,
        .pApplicationInfo = &application,
    };
    VkResult result = vkCreateInstance(&info, NULL, &instance);
    if (result == VK_ERROR_INCOMPATIBLE_DRIVER)
        exit(PROBE_NO_DRIVER);
    check(result, "vkCreateInstance");
    volkLoadInstance(instance);
    return instance;
}

static void print_gpu(VkPhysicalDevice gpu)
{
    VkPhysicalDeviceProperties properties;

    vkGetPhysicalDeviceProperties(gpu, &properties);
    printf(PROBE_GPU_LINE "%s%s\n",
           properties.deviceType == VK_PHYSICAL_DEVICE_TYPE_CPU ? "software " : PROBE_HARDWARE,
           properties.deviceName);
}

static uint32_t choose_queues(VkPhysicalDevice gpu, VkDeviceQueueCreateInfo *queues)
{
    static const float priority = 1;
    VkQueueFamilyProperties families[MAX_FAMILIES];
    uint32_t family_count = MAX_FAMILIES, count = 0;

    vkGetPhysicalDeviceQueueFamilyProperties(gpu, &family_count, families);
    for (uint32_t i = 0; i < family_count; i++) {
        VkQueueFlags general = VK_QUEUE_GRAPHICS_BIT | VK_QUEUE_COMPUTE_BIT;
        VkQueueFlags copying = VK_QUEUE_TRANSFER_BIT | VK_QUEUE_SPARSE_BINDING_BIT;
        VkQueueFlags flags = families[i].queueFlags & ~(VkQueueFlags)VK_QUEUE_PROTECTED_BIT;

        /* Video and optical flow queues may take transfers too, but need their extensions. */
        if (flags & general || (flags & VK_QUEUE_TRANSFER_BIT && !(flags & ~copying)))
            queues[count++] = (VkDeviceQueueCreateInfo){
                .sType = VK_STRUCTURE_TYPE_DEVICE_QUEUE_CREATE_INFO,
                .queueFamilyIndex = i,
                .queueCount = 1,
                .pQueuePriorities = &priority,
            };
    }
    return count;
}

static void lane_init(struct lane *lane, VkDevice device, uint32_t family)
{
    const VkCommandPoolCreateInfo pool = {
        .sType = VK_STRUCTURE_TYPE_COMMAND_POOL_CREATE_INFO,
        .queueFamilyIndex = family,
    };
    const VkCommandBufferBeginInfo begin = {.sType = VK_STRUCTURE_TYPE_COMMAND_BUFFER_BEGIN_INFO};

    vkGetDeviceQueue(device, family, 0, &lane->queue);
    CHECK(vkCreateCommandPool(device, &pool, NULL, &lane->pool));

    const VkCommandBufferAllocateInfo allocation = {
        .sType = VK_STRUCTURE_TYPE_COMMAND_BUFFER_ALLOCATE_INFO,
        .commandPool = lane->pool,
        .commandBufferCount = 1,
    };
    CHECK(vkAllocateCommandBuffers(device, &allocation, &lane->commands));
    CHECK(vkBeginCommandBuffer(lane->commands, &begin));
    CHECK(vkEndCommandBuffer(lane->commands));
}

/* Polling sees a real GPU's fence sooner, and waiting leaves the CPU to a software one. */
static void submit_burst(VkDevice device, const struct lane *lane, VkFence fence)
{
    const VkSubmitInfo submit = {
        .sType = VK_STRUCTURE_TYPE_SUBMIT_INFO,
        .commandBufferCount = 1,
        .pCommandBuffers = &lane->commands,
    };

    for (int i = 0; i < CLOCK_TEST_BURST; i++) {
        CHECK(vkQueueSubmit(lane->queue, 1, &submit, fence));
        while (i % 2 && vkGetFenceStatus(device, fence) == VK_NOT_READY)
            sched_yield();
        CHECK(vkWaitForFences(device, 1, &fence, VK_TRUE, UINT64_MAX));
        CHECK(vkResetFences(device, 1, &fence));
    }
}

static void submit_bursts(VkPhysicalDevice gpu)
{
    VkDeviceQueueCreateInfo queues[MAX_FAMILIES];
    struct lane lanes[MAX_FAMILIES];
    uint32_t count = choose_queues(gpu, queues);
    const VkDeviceCreateInfo info = {
        .sType = VK_STRUCTURE_TYPE_DEVICE_CREATE_INFO,
        .queueCreateInfoCount = count,
        .pQueueCreateInfos = queues,
    };
    const VkFenceCreateInfo unsignalled = {.sType = VK_STRUCTURE_TYPE_FENCE_CREATE_INFO};
    VkDevice device;
    VkFence fence;

    CHECK(vkCreateDevice(gpu, &info, NULL, &device));
    CHECK(vkCreateFence(device, &unsignalled, NULL, &fence));
    for (uint32_t i = 0; i < count; i++)
        lane_init(&lanes[i], device, queues[i].queueFamilyIndex);

    for (int burst = 0; burst < BURSTS; burst++) {
        pause_briefly();
        for (uint32_t i = 0; i < count; i++)
            submit_burst(device, &lanes[i], fence);
    }

    for (uint32_t i = 0; i < count; i++)
        vkDestroyCommandPool(device, lanes[i].pool, NULL);
    vkDestroyFence(device, fence, NULL);
    vkDestroyDevice(device, NULL);
}

/* `chosen` is NULL to list the GPUs. */
static int use_vulkan(const char *chosen)
{
    VkInstance instance = create_instance();
    VkPhysicalDevice gpus[MAX_GPUS];
    uint32_t count = MAX_GPUS;
    unsigned long index = chosen ? strtoul(chosen, NULL, 10) : 0;

    /* Drivers that find no GPU of theirs make the loader fail this. */
    if (vkEnumeratePhysicalDevices(instance, &count, gpus) < 0)
        count = 0;
    for (uint32_t i = 0; !chosen && i < count; i++)
        print_gpu(gpus[i]);
    if (chosen && index < count)
        submit_bursts(gpus[index]);
    vkDestroyInstance(instance, NULL);
    return index < count ? EXIT_SUCCESS : PROBE_NO_DRIVER;
}

static int spin(void)
{
    int64_t end_ns = time_now_ns(CLOCK_THREAD_CPUTIME_ID) + SPIN_NS;

    /* That clock is a system call, and the kernel's time may have no samples. */
    while (time_now_ns(CLOCK_THREAD_CPUTIME_ID) < end_ns) {
        for (volatile int i = 0; i < 100000; i++)
            continue;
    }
    pause_briefly();
    return EXIT_SUCCESS;
}

int main(int argc, char **argv)
{
    if (argc == 2 && !strcmp(argv[1], "list"))
        return use_vulkan(NULL);
    if (argc == 3 && !strcmp(argv[1], "submit"))
        return use_vulkan(argv[2]);
    if (argc == 2 && !strcmp(argv[1], "spin"))
        return spin();
    fputs("This is a part of 'qprof doctor'.\n", stderr);
    return 2;
}
