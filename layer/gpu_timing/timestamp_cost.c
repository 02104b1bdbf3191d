#include "gpu_timing/timestamp_cost.h"

#include "common/clock.h"
#include "dispatch/queue.h"
#include "gpu_timing/device_timing.h"
#include "recorder/frame_history.h"

#define TIMESTAMP_COUNT 16

static bool run_batch(const struct queue *queue, VkCommandPool pool, VkQueryPool queries)
{
    struct device *device = queue->device;
    const struct device_dispatch *vk = &device->vk;
    VkCommandBuffer commands;
    VkQueue handle;
    const VkCommandBufferAllocateInfo allocation = {
        .sType = VK_STRUCTURE_TYPE_COMMAND_BUFFER_ALLOCATE_INFO,
        .commandPool = pool,
        .commandBufferCount = 1,
    };
    const VkCommandBufferBeginInfo begin = {.sType = VK_STRUCTURE_TYPE_COMMAND_BUFFER_BEGIN_INFO};
    const VkSubmitInfo submit = {
        .sType = VK_STRUCTURE_TYPE_SUBMIT_INFO,
        .commandBufferCount = 1,
        .pCommandBuffers = &commands,
    };

    /* Neither handle passes the loader, which would set the key that the layers below look up. */
    vk->GetDeviceQueue(device->handle, queue->family, queue->index, &handle);
    if (device->SetDeviceLoaderData(device->handle, handle) ||
        vk->AllocateCommandBuffers(device->handle, &allocation, &commands) ||
        device->SetDeviceLoaderData(device->handle, commands) ||
        vk->BeginCommandBuffer(commands, &begin))
        return false;

    vk->CmdResetQueryPool(commands, queries, 0, TIMESTAMP_COUNT);
    for (uint32_t i = 0; i < TIMESTAMP_COUNT; i++)
        vk->CmdWriteTimestamp(commands, VK_PIPELINE_STAGE_BOTTOM_OF_PIPE_BIT, queries, i);
    return !vk->EndCommandBuffer(commands) &&
           !device_check(device, vk->QueueSubmit(handle, 1, &submit, VK_NULL_HANDLE)) &&
           !device_check(device, vk->QueueWaitIdle(handle));
}

static void read_cost(const struct queue *queue, VkQueryPool queries)
{
    struct device *device = queue->device;
    uint64_t ticks[TIMESTAMP_COUNT];
    int64_t gaps_ns[TIMESTAMP_COUNT - 1];

    if (device->vk.GetQueryPoolResults(device->handle, queries, 0, TIMESTAMP_COUNT, sizeof(ticks),
                                       ticks, sizeof(*ticks), VK_QUERY_RESULT_64_BIT))
        return;
    for (size_t i = 0; i < ARRAY_SIZE(gaps_ns); i++) {
        double gap_ns = (double)queue_ticks_between(queue, ticks[i], ticks[i + 1]) *
                        device->timestamp_period_ns;
        gaps_ns[i] = gap_ns < NS_PER_S ? (int64_t)gap_ns : NS_PER_S;
    }

    struct quartiles gaps = quartiles_of(gaps_ns, ARRAY_SIZE(gaps_ns));
    budget_measured_first(&device->timing->budget, (double)gaps.median_ns);
}

static void measure_on(const struct queue *queue)
{
    const struct device *device = queue->device;
    const VkCommandPoolCreateInfo pool_info = {
        .sType = VK_STRUCTURE_TYPE_COMMAND_POOL_CREATE_INFO,
        .queueFamilyIndex = queue->family,
    };
    const VkQueryPoolCreateInfo queries_info = {
        .sType = VK_STRUCTURE_TYPE_QUERY_POOL_CREATE_INFO,
        .queryType = VK_QUERY_TYPE_TIMESTAMP,
        .queryCount = TIMESTAMP_COUNT,
    };
    VkCommandPool pool;
    VkQueryPool queries;

    if (device->vk.CreateQueryPool(device->handle, &queries_info, NULL, &queries))
        return;
    if (!device->vk.CreateCommandPool(device->handle, &pool_info, NULL, &pool)) {
        if (run_batch(queue, pool, queries))
            read_cost(queue, queries);
        device->vk.DestroyCommandPool(device->handle, pool, NULL);
    }
    device->vk.DestroyQueryPool(device->handle, queries, NULL);
}

void timestamp_cost_measure(struct device *device)
{
    const struct settings *settings = &device->instance->settings;
    bool times_regions = settings->render_passes || (device->has_marks && settings->labels);

    if (!times_regions || !settings->budget_ppm || device->has_performance_queries ||
        !device->SetDeviceLoaderData)
        return;
    queue_foreach (queue, device) {
        /* VUID-vkGetDeviceQueue-flags-01841 */
        if (!queue->create_flags && queue_has_query_commands(queue) &&
            queue_timing(queue) == SB_TIMED) {
            measure_on(queue);
            return;
        }
    }
}
