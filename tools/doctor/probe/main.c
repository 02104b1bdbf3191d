/* The probe, which does what protocol.h describes. */
#include <dlfcn.h>
#include <limits.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "doctor/probe/protocol.h"
#include "doctor/probe/rig.h"
#include "import/sideband/clock_test.h"
#include "util/time.h"

#define MAX_GPUS 32
#define SPIN_NS (50 * NS_PER_MS)

static void pause_briefly(void)
{
    nanosleep(&(struct timespec){.tv_nsec = PROBE_PAUSE_NS}, NULL);
}

/* Once it is loaded, volk's search for that name finds it. */
static void load_given_loader(void)
{
    const char *folder = getenv(PROBE_LOADER_VARIABLE);
    char path[PATH_MAX];

    if (!folder)
        return;
    snprintf(path, sizeof(path), "%s/libvulkan.so.1", folder);
    if (!dlopen(path, RTLD_NOW))
        exit(PROBE_NO_LOADER);
}

static VkInstance create_instance(bool with_labels)
{
    VkInstance instance;

    load_given_loader();
    if (volkInitialize() != VK_SUCCESS)
        exit(PROBE_NO_LOADER);

    uint32_t version = volkGetInstanceVersion();
    printf(PROBE_LOADER_LINE "%u.%u.%u\n", VK_API_VERSION_MAJOR(version),
           VK_API_VERSION_MINOR(version), VK_API_VERSION_PATCH(version));

    const VkApplicationInfo application = {
        .sType = VK_STRUCTURE_TYPE_APPLICATION_INFO,
        .pApplicationName = "qprof doctor",
        .apiVersion = version < VK_API_VERSION_1_1 ? VK_API_VERSION_1_0 : VK_API_VERSION_1_2,
    };
    const VkInstanceCreateInfo info = {
        .sType = VK_STRUCTURE_TYPE_INSTANCE_CREATE_INFO,
        .pApplicationInfo = &application,
        .enabledExtensionCount = with_labels,
        .ppEnabledExtensionNames = &(const char *){VK_EXT_DEBUG_UTILS_EXTENSION_NAME},
    };
    VkResult result = vkCreateInstance(&info, NULL, &instance);
    if (result == VK_ERROR_INCOMPATIBLE_DRIVER)
        exit(PROBE_NO_DRIVER);
    probe_check(result, "vkCreateInstance");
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

static void submit_bursts(VkPhysicalDevice gpu)
{
    VkDeviceQueueCreateInfo queues[MAX_FAMILIES];
    struct rig rigs[MAX_FAMILIES];
    uint32_t count = choose_queues(gpu, queues);
    const VkDeviceCreateInfo info = {
        .sType = VK_STRUCTURE_TYPE_DEVICE_CREATE_INFO,
        .queueCreateInfoCount = count,
        .pQueueCreateInfos = queues,
    };
    VkDevice device;

    CHECK(vkCreateDevice(gpu, &info, NULL, &device));
    for (uint32_t i = 0; i < count; i++) {
        rigs[i] = (struct rig){.device = device};
        rig_init_queue(&rigs[i], queues[i].queueFamilyIndex);
        rig_begin(rigs[i].commands[0], 0);
        CHECK(vkEndCommandBuffer(rigs[i].commands[0]));
    }

    for (int burst = 0; burst < PROBE_BURSTS; burst++) {
        pause_briefly();
        for (const struct rig *rig = rigs; rig < rigs + count; rig++) {
            for (int i = 0; i < CLOCK_TEST_BURST; i++) {
                rig_submit(rig, rig->commands[0], rig->fence);
                rig_wait(rig, i % 2);
            }
        }
    }

    for (uint32_t i = 0; i < count; i++)
        rig_finish_queue(&rigs[i]);
    vkDestroyDevice(device, NULL);
}

static void print_driver(VkPhysicalDevice gpu)
{
    VkPhysicalDeviceDriverProperties driver = {
        .sType = VK_STRUCTURE_TYPE_PHYSICAL_DEVICE_DRIVER_PROPERTIES,
    };
    VkPhysicalDeviceProperties2 all = {
        .sType = VK_STRUCTURE_TYPE_PHYSICAL_DEVICE_PROPERTIES_2,
        .pNext = &driver,
    };
    const VkPhysicalDeviceProperties *properties = &all.properties;

    vkGetPhysicalDeviceProperties(gpu, &all.properties);
    if (properties->apiVersion >= VK_API_VERSION_1_2 && vkGetPhysicalDeviceProperties2) {
        vkGetPhysicalDeviceProperties2(gpu, &all);
        printf(PROBE_DRIVER_LINE "%s %s", driver.driverName, driver.driverInfo);
    } else {
        printf(PROBE_DRIVER_LINE "version %#x", properties->driverVersion);
    }
    printf(", Vulkan %u.%u, device %04x:%04x\n", VK_API_VERSION_MAJOR(properties->apiVersion),
           VK_API_VERSION_MINOR(properties->apiVersion), properties->vendorID,
           properties->deviceID);
}

static void describe(VkPhysicalDevice gpu)
{
    VkDeviceQueueCreateInfo queues[MAX_FAMILIES];
    VkQueueFamilyProperties families[MAX_FAMILIES];
    uint32_t count = choose_queues(gpu, queues);

    print_driver(gpu);
    vkGetPhysicalDeviceQueueFamilyProperties(gpu, &(uint32_t){MAX_FAMILIES}, families);
    for (uint32_t i = 0; i < count; i++) {
        uint32_t family = queues[i].queueFamilyIndex;
        printf(PROBE_QUEUE_LINE "%u (%s)\n", family, probe_queue_kind(families[family].queueFlags));
    }
}

static void use_queue(VkPhysicalDevice gpu, const char *chosen, void (*action)(const struct rig *))
{
    const char *family = strchr(chosen, '.');
    struct rig rig;

    rig_init(&rig, gpu, family ? (uint32_t)strtoul(family + 1, NULL, 10) % MAX_FAMILIES : 0);
    action(&rig);
    rig_finish(&rig);
}

struct action {
    const char *name;
    void (*on_gpu)(VkPhysicalDevice gpu);
    void (*on_queue)(const struct rig *rig);
};

/* Both are NULL to list the GPUs. */
static int use_vulkan(const struct action *action, const char *chosen)
{
    VkInstance instance = create_instance(action && action->on_queue);
    VkPhysicalDevice gpus[MAX_GPUS];
    uint32_t count = MAX_GPUS;
    unsigned long index = chosen ? strtoul(chosen, NULL, 10) : 0;

    /* Drivers that find no GPU of theirs make the loader fail this. */
    if (vkEnumeratePhysicalDevices(instance, &count, gpus) < 0)
        count = 0;
    for (uint32_t i = 0; !chosen && i < count; i++)
        print_gpu(gpus[i]);
    if (action && index < count && action->on_gpu)
        action->on_gpu(gpus[index]);
    else if (action && index < count)
        use_queue(gpus[index], chosen, action->on_queue);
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
    static const struct action actions[] = {
        {"submit", .on_gpu = submit_bursts},
        {"describe", .on_gpu = describe},
        {"times", .on_queue = probe_times},
        {"costs", .on_queue = probe_costs},
    };

    /* A driver's messages go to the same file, and must not land inside a line. */
    setvbuf(stdout, NULL, _IOLBF, 0);
    for (size_t i = 0; argc == 3 && i < sizeof(actions) / sizeof(*actions); i++) {
        if (!strcmp(argv[1], actions[i].name))
            return use_vulkan(&actions[i], argv[2]);
    }
    if (argc == 2 && !strcmp(argv[1], "list"))
        return use_vulkan(NULL, NULL);
    if (argc == 2 && !strcmp(argv[1], "spin"))
        return spin();
    fputs("This is a part of 'qprof doctor'.\n", stderr);
    return 2;
}
