/* 50 batches, on devices that are made in different ways. */
#include <stdlib.h>

#include "common/gpu.h"

static VkPhysicalDeviceVulkan12Features without_host_reset = {
    .sType = VK_STRUCTURE_TYPE_PHYSICAL_DEVICE_VULKAN_1_2_FEATURES,
};

static void run_with(const void *chain)
{
    struct gpu gpu;

    gpu_init(&gpu, &(struct gpu_options){.device_next = chain});
    gpu_run(&gpu, gpu.queues, 50, 1);
    gpu_finish(&gpu);
}

static void plain(void)
{
    run_with(NULL);
}

static void features(void)
{
    run_with(&(VkPhysicalDeviceMultiviewFeatures){
        VK_STRUCTURE_TYPE_PHYSICAL_DEVICE_MULTIVIEW_FEATURES, &without_host_reset});
}

static void unknown_structure(void)
{
    run_with(&(VkDevicePrivateDataCreateInfo){VK_STRUCTURE_TYPE_DEVICE_PRIVATE_DATA_CREATE_INFO,
                                              &without_host_reset});
}

/* Registered before the layer is loaded, so it runs after any handler of the layer's. The first
 * instance stays, and keeps the driver loaded. */
static void in_exit_handler(void)
{
    static struct gpu gpu;

    atexit(plain);
    gpu_init(&gpu, NULL);
    gpu_run(&gpu, gpu.queues, 50, 1);
}

int main(int argc, char **argv)
{
    static const struct scenario scenarios[] = {
        {"plain", plain},
        {"features", features},
        {"unknown-structure", unknown_structure},
        {"in-exit-handler", in_exit_handler},
    };

    return run_scenario(scenarios, COUNT(scenarios), argc, argv);
}
