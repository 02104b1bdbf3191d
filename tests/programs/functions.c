/* Prints which of some functions a Vulkan 1.1 program with no device extension is given. */
#include "common/debug.h"

#include <stdio.h>

int main(void)
{
    /* Those that the layer turns on for itself, and some that it hooks. */
    static const char *const names[] = {
        "vkGetCalibratedTimestampsEXT",
        "vkGetCalibratedTimestampsKHR",
        "vkResetQueryPoolEXT",
        "vkQueueSubmit",
        "vkQueueSubmit2KHR",
        "vkQueuePresentKHR",
        "vkCmdBeginRenderingKHR",
        "vkCmdBeginDebugUtilsLabelEXT",
        "vkCreateDevice",
    };
    struct gpu gpu;

    gpu_init(&gpu, &(struct gpu_options){.api_version = VK_API_VERSION_1_1,
                                         .instance_extensions = DEBUG_UTILS});
    for (size_t i = 0; i < COUNT(names); i++)
        printf("%s %d\n", names[i], vkGetDeviceProcAddr(gpu.device, names[i]) != NULL);
    gpu_finish(&gpu);
    return 0;
}
