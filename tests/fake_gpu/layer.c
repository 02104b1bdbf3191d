/* The loader's interface, instances and devices. */
#include "internal.h"

#include <stdio.h>
#include <unistd.h>
#include <vulkan/vk_layer.h>

/* Longer than any period at which a layer above may be polling. */
#define EXIT_HANDLER_US 300000

static _Atomic bool torn_down;

static void tear_down(void)
{
    torn_down = true;
    usleep(EXIT_HANDLER_US);
}

static const void *dispatch_key(const void *dispatchable)
{
    return *(const void *const *)dispatchable;
}

struct instance *instance_of(const void *dispatchable)
{
    return object_find(OBJECT_INSTANCE, dispatch_key(dispatchable));
}

struct device *device_of(const void *dispatchable)
{
    if (torn_down)
        fatal("a call came after the driver's exit handler");
    return object_find(OBJECT_DEVICE, dispatch_key(dispatchable));
}

static bool refuses(uint32_t extension_count)
{
    return settings.refuse_extras && extension_count;
}

static VkResult create_instance(const VkInstanceCreateInfo *info,
                                const VkAllocationCallbacks *allocator, VkInstance *handle)
{
    static pthread_once_t once = PTHREAD_ONCE_INIT;
    const VkStructureType type = VK_STRUCTURE_TYPE_LOADER_INSTANCE_CREATE_INFO;
    VkLayerInstanceCreateInfo *link = chain_find(info->pNext, type);

    pthread_once(&once, settings_read);
    if (settings.exit_handler)
        atexit(tear_down);
    while (link->function != VK_LAYER_LINK_INFO)
        link = chain_find(link->pNext, type);
    if (link->u.pLayerInfo->pNext)
        fatal("another layer is chained below this one");
    if (refuses(info->enabledExtensionCount)) {
        *handle = VK_NULL_HANDLE;
        return VK_ERROR_EXTENSION_NOT_PRESENT;
    }

    /* The calls that we make ourselves are core in 1.1. */
    VkInstanceCreateInfo raised = *info;
    VkApplicationInfo application = {.sType = VK_STRUCTURE_TYPE_APPLICATION_INFO};
    if (info->pApplicationInfo)
        application = *info->pApplicationInfo;
    if (application.apiVersion < VK_API_VERSION_1_1)
        application.apiVersion = VK_API_VERSION_1_1;
    raised.pApplicationInfo = &application;

    PFN_vkGetInstanceProcAddr get_proc = link->u.pLayerInfo->pfnNextGetInstanceProcAddr;
    VkResult result =
        ((PFN_vkCreateInstance)get_proc(NULL, "vkCreateInstance"))(&raised, allocator, handle);
    if (result != VK_SUCCESS)
        return result;

    struct instance *instance =
        object_create(OBJECT_INSTANCE, dispatch_key(*handle), sizeof(*instance));
    instance->get_proc = get_proc;
#define X(name) instance->name = (PFN_vk##name)get_proc(*handle, "vk" #name);
    INSTANCE_CALLS(X)
#undef X
    return VK_SUCCESS;
}

static void destroy_instance(VkInstance handle, const VkAllocationCallbacks *allocator)
{
    struct instance *instance = instance_of(handle);

    instance->DestroyInstance(handle, allocator);
    object_destroy(instance);
}

static void init_device(struct device *device, const VkDeviceCreateInfo *info)
{
#define X(name) device->name = (PFN_vk##name)device->get_proc(device->handle, "vk" #name);
    DEVICE_CALLS(X)
#undef X
    device->extension_count = info->enabledExtensionCount;
    device->extensions = allocate(device->extension_count, sizeof(char *));
    for (uint32_t i = 0; i < device->extension_count; i++)
        device->extensions[i] = strdup(info->ppEnabledExtensionNames[i]);
    pthread_mutex_init(&device->real_queue_lock, NULL);
    device->GetDeviceQueue(device->handle, 0, 0, &device->real_queue);
    queues_create(device, info);
    clock_start();
}

static VkResult create_device(VkPhysicalDevice physical, const VkDeviceCreateInfo *info,
                              const VkAllocationCallbacks *allocator, VkDevice *handle)
{
    const VkStructureType type = VK_STRUCTURE_TYPE_LOADER_DEVICE_CREATE_INFO;
    VkLayerDeviceCreateInfo *link = chain_find(info->pNext, type);

    while (link->function != VK_LAYER_LINK_INFO)
        link = chain_find(link->pNext, type);
    if (refuses(info->enabledExtensionCount)) {
        *handle = VK_NULL_HANDLE;
        return VK_ERROR_EXTENSION_NOT_PRESENT;
    }
    for (uint32_t i = 0; i < info->enabledExtensionCount; i++) {
        if (extension_is_hidden(info->ppEnabledExtensionNames[i]))
            return VK_ERROR_EXTENSION_NOT_PRESENT;
    }

    /*
     * lavapipe would refuse the features that we fake, and its own work without being asked for.
     * The loader takes out the extensions that lavapipe lacks.
     */
    const VkDeviceQueueCreateInfo one_queue = {
        .sType = VK_STRUCTURE_TYPE_DEVICE_QUEUE_CREATE_INFO,
        .queueCount = 1,
        .pQueuePriorities = &(const float){1},
    };
    VkDeviceCreateInfo real = *info;
    real.pNext = NULL;
    real.pEnabledFeatures = NULL;
    real.queueCreateInfoCount = 1;
    real.pQueueCreateInfos = &one_queue;
    VkResult result = instance_of(physical)->CreateDevice(physical, &real, allocator, handle);
    if (result != VK_SUCCESS)
        return result;

    struct device *device = object_create(OBJECT_DEVICE, dispatch_key(*handle), sizeof(*device));
    device->handle = *handle;
    device->get_proc = link->u.pLayerInfo->pfnNextGetDeviceProcAddr;
    init_device(device, info);
    return VK_SUCCESS;
}

static void destroy_device(VkDevice handle, const VkAllocationCallbacks *allocator)
{
    struct device *device = device_of(handle);
    PFN_vkDestroyDevice destroy = device->DestroyDevice;

    queues_destroy(device);
#define X(name) " " #name "=%ld"
    static const char format[] = "fake-gpu:" COUNTERS(X) "\n";
#undef X
#define X(name) , (long)device->name
    fprintf(stderr, format COUNTERS(X));
#undef X
    for (uint32_t i = 0; i < device->extension_count; i++)
        free(device->extensions[i]);
    free(device->extensions);
    object_destroy(device);
    destroy(handle, allocator);
}

/* lavapipe would take our queues, fences and semaphores for its own. */
static VkResult ignore_debug_call(void)
{
    return VK_SUCCESS;
}

static PFN_vkVoidFunction get_instance_proc(VkInstance handle, const char *name);
static PFN_vkVoidFunction get_device_proc(VkDevice handle, const char *name);

static const struct hook instance_hooks[] = {
    HOOK(DestroyInstance, destroy_instance),
    HOOK(CreateDevice, create_device),
    {0},
};

static const struct hook device_hooks[] = {
    HOOK(GetDeviceProcAddr, get_device_proc),
    HOOK(DestroyDevice, destroy_device),
    HOOK(SetDebugUtilsObjectNameEXT, ignore_debug_call),
    HOOK(SetDebugUtilsObjectTagEXT, ignore_debug_call),
    HOOK(QueueBeginDebugUtilsLabelEXT, ignore_debug_call),
    HOOK(QueueEndDebugUtilsLabelEXT, ignore_debug_call),
    HOOK(QueueInsertDebugUtilsLabelEXT, ignore_debug_call),
    {0},
};

static const struct hook *find_hook(const char *name)
{
    static const struct hook *const tables[] = {
        instance_hooks, physical_device_hooks, device_hooks,  clock_hooks,
        commands_hooks, memory_hooks,          present_hooks, query_hooks,
        queue_hooks,    shader_hooks,          sync_hooks,
    };

    for (size_t i = 0; i < COUNT(tables); i++) {
        for (const struct hook *hook = tables[i]; hook->name; hook++) {
            if (strcmp(hook->name, name) == 0)
                return hook;
        }
    }
    return NULL;
}

static PFN_vkVoidFunction get_instance_proc(VkInstance handle, const char *name)
{
    if (strcmp(name, "vkGetInstanceProcAddr") == 0)
        return (PFN_vkVoidFunction)get_instance_proc;
    if (strcmp(name, "vkCreateInstance") == 0)
        return (PFN_vkVoidFunction)create_instance;
    /* Mesa's overlay asks for this one without an instance. */
    if (!handle)
        return strcmp(name, "vkCreateDevice") == 0 ? (PFN_vkVoidFunction)create_device : NULL;

    const struct hook *hook = find_hook(name);
    if (hook)
        return hook->extension && extension_is_hidden(hook->extension) ? NULL : hook->function;
    return instance_of(handle)->get_proc(handle, name);
}

static PFN_vkVoidFunction get_device_proc(VkDevice handle, const char *name)
{
    const struct device *device = device_of(handle);
    const struct hook *hook = find_hook(name);

    if (!hook || !hook->extension) {
        PFN_vkVoidFunction real = device->get_proc(handle, name);
        return hook && real ? hook->function : real;
    }
    for (uint32_t i = 0; i < device->extension_count; i++) {
        if (strcmp(device->extensions[i], hook->extension) == 0)
            return hook->function;
    }
    return NULL;
}

__attribute__((visibility("default"))) VkResult
vkNegotiateLoaderLayerInterfaceVersion(VkNegotiateLayerInterface *pVersionStruct)
{
    pVersionStruct->loaderLayerInterfaceVersion = 2;
    pVersionStruct->pfnGetInstanceProcAddr = get_instance_proc;
    pVersionStruct->pfnGetDeviceProcAddr = get_device_proc;
    pVersionStruct->pfnGetPhysicalDeviceProcAddr = NULL;
    return VK_SUCCESS;
}
