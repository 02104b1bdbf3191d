/* Runs batches for two seconds, each between two timestamps of its own, and prints for each the
 * true times of both and the ticks of the first. */
#include "common/gpu.h"
#include "fake_gpu/fake_gpu.h"

#include <inttypes.h>
#include <stdio.h>

#define BATCHES 100
#define PAUSE_MS 20

static void read_timestamps(const struct gpu *gpu, VkQueryPool pool, VkQueryResultFlags flags,
                            uint64_t out[2])
{
    CHECK(vkGetQueryPoolResults(gpu->device, pool, 0, 2, 2 * sizeof(*out), out, sizeof(*out),
                                VK_QUERY_RESULT_64_BIT | flags));
}

int main(void)
{
    const VkQueryPoolCreateInfo info = {
        .sType = VK_STRUCTURE_TYPE_QUERY_POOL_CREATE_INFO,
        .queryType = VK_QUERY_TYPE_TIMESTAMP,
        .queryCount = 2,
    };
    struct gpu gpu;
    VkQueryPool pool;

    gpu_init(&gpu, NULL);
    CHECK(vkCreateQueryPool(gpu.device, &info, NULL, &pool));

    VkFence fence = gpu_fence(&gpu);
    VkCommandBuffer commands = gpu_begin(&gpu.queues[0], 0);
    vkCmdResetQueryPool(commands, pool, 0, 2);
    vkCmdWriteTimestamp(commands, VK_PIPELINE_STAGE_TOP_OF_PIPE_BIT, pool, 0);
    gpu_work(&gpu.queues[0], commands, 10);
    vkCmdWriteTimestamp(commands, VK_PIPELINE_STAGE_BOTTOM_OF_PIPE_BIT, pool, 1);
    CHECK(vkEndCommandBuffer(commands));

    for (int i = 0; i < BATCHES; i++) {
        uint64_t true_ns[2], ticks[2];

        gpu_submit(&gpu.queues[0], commands, fence);
        gpu_wait(&gpu, fence);
        read_timestamps(&gpu, pool, FAKE_GPU_QUERY_RESULT_TRUE_NS, true_ns);
        read_timestamps(&gpu, pool, 0, ticks);
        printf("%" PRIu64 " %" PRIu64 " %" PRIu64 "\n", true_ns[0], true_ns[1], ticks[0]);
        sleep_ms(PAUSE_MS);
    }
    vkDestroyFence(gpu.device, fence, NULL);
    vkDestroyQueryPool(gpu.device, pool, NULL);
    gpu_finish(&gpu);
    return 0;
}
