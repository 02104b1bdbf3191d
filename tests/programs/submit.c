/* submit COUNT [MINOR]: runs COUNT batches, one at a time, as a Vulkan 1.MINOR program. */
#include "common/gpu.h"

#include <stdio.h>
#include <stdlib.h>

int main(int argc, char **argv)
{
    struct gpu gpu;

    REQUIRE(argc >= 2);
    long count = strtol(argv[1], NULL, 10), minor = argc > 2 ? strtol(argv[2], NULL, 10) : 3;
    gpu_init(&gpu, &(struct gpu_options){.api_version = VK_MAKE_API_VERSION(0, 1, minor, 0)});

    uint32_t loader_version;
    CHECK(vkEnumerateInstanceVersion(&loader_version));
    printf("loader 1.%u, driver 1.%u\n", VK_API_VERSION_MINOR(loader_version),
           VK_API_VERSION_MINOR(gpu.properties.apiVersion));

    VkCommandBuffer commands = gpu_commands(&gpu.queues[0], 5);
    VkFence fence = gpu_fence(&gpu);
    for (long i = 0; i < count; i++) {
        gpu_submit(&gpu.queues[0], commands, fence);
        gpu_wait(&gpu, fence);
    }
    vkDestroyFence(gpu.device, fence, NULL);
    gpu_finish(&gpu);
    return 0;
}
