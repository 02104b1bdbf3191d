/* flood COUNT [label]: submits a command buffer, empty or with a label, COUNT times, and prints
 * what a submit costs this thread. It waits, untimed, after each burst. The first few only warm up,
 * and are twice as long, so that whatever a layer keeps for each batch in flight has been made. */
#include "programs/common/debug.h"
#include "timed_work.h"

#include <stdlib.h>

#define BURST 500
#define WARM_UP_SUBMITS 2000

int main(int argc, char **argv)
{
    struct gpu gpu;
    double cpu_ns = 0;

    REQUIRE(argc == 2 || argc == 3);
    long count = strtol(argv[1], NULL, 10);
    REQUIRE(count > WARM_UP_SUBMITS && count % BURST == 0);
    bool has_label = argc == 3;
    gpu_init(&gpu, has_label ? &(struct gpu_options){.instance_extensions = DEBUG_UTILS} : NULL);

    struct gpu_queue *queue = &gpu.queues[0];
    VkFence fence = gpu_fence(&gpu);
    VkCommandBuffer commands = gpu_begin(queue, VK_COMMAND_BUFFER_USAGE_SIMULTANEOUS_USE_BIT);
    if (has_label) {
        vkCmdBeginDebugUtilsLabelEXT(commands, LABEL("flood"));
        vkCmdEndDebugUtilsLabelEXT(commands);
    }
    CHECK(vkEndCommandBuffer(commands));

    for (long done = 0, burst; done < count; done += burst) {
        if (done == WARM_UP_SUBMITS)
            say_begin();

        burst = done < WARM_UP_SUBMITS ? 2 * BURST : BURST;
        double begin_ns = clock_ns(CLOCK_THREAD_CPUTIME_ID);
        for (long i = 1; i <= burst; i++)
            gpu_submit(queue, commands, i == burst ? fence : VK_NULL_HANDLE);
        if (done >= WARM_UP_SUBMITS)
            cpu_ns += clock_ns(CLOCK_THREAD_CPUTIME_ID) - begin_ns;
        gpu_wait(&gpu, fence);
    }

    say_end("submit_cpu_ns", cpu_ns / (double)(count - WARM_UP_SUBMITS));
    vkDestroyFence(gpu.device, fence, NULL);
    gpu_finish(&gpu);
    return 0;
}
