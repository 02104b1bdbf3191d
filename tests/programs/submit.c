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

    gpu_run(&gpu, &gpu.queues[0], (unsigned)count, 5);
    gpu_finish(&gpu);
    return 0;
}
