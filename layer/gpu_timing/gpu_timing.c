#include "gpu_timing/gpu_timing.h"

#include <stdlib.h>

#include "common/clock.h"
#include "gpu_timing/command_buffer.h"
#include "gpu_timing/completion.h"
#include "gpu_timing/monitor.h"
#include "gpu_timing/timer.h"

bool gpu_timing_init(struct device *device)
{
    device->timing = calloc(1, sizeof(*device->timing));
    if (!device->timing)
        return false;
    mark_queries_init(&device->timing->mark_queries, device);
    budget_init(&device->timing->budget, (double)device->instance->settings.budget_ppm / 1e6,
                device->is_cpu, now_ns());

    queue_foreach (queue, device) {
        queue->timer = malloc(sizeof(*queue->timer));
        queue->completion = calloc(1, sizeof(*queue->completion));
        if (!queue->timer || !queue->completion)
            return false;
        timer_init(queue->timer, queue);
    }
    return true;
}

bool gpu_timing_wants_host_reset(const struct device *device)
{
    queue_foreach (queue, device) {
        if (queue_timing(queue) == SB_UNTIMED_NO_HOST_RESET)
            return true;
    }
    return !device->is_cpu;
}

void gpu_timing_stop(struct device *device)
{
    queue_foreach (queue, device)
        completion_wait(queue);
    monitor_remove(device);
    queue_foreach (queue, device) {
        timer_finish(queue->timer);
        completion_finish(queue);
        array_finish(&queue->scratch);
    }
    mark_queries_finish(&device->timing->mark_queries);
    command_pools_finish(device);
}

void gpu_timing_free(struct device *device)
{
    if (!device->timing)
        return;
    queue_foreach (queue, device) {
        free(queue->timer);
        free(queue->completion);
    }
    handle_map_finish(&device->timing->fences);
    handle_map_finish(&device->timing->command_pools);
    handle_map_finish(&device->timing->command_buffers);
    handle_map_finish(&device->timing->multiview_passes);
    handle_map_finish(&device->timing->pass_formats);
    handle_map_finish(&device->timing->view_formats);
    handle_map_finish(&device->timing->image_formats);
    free(device->timing);
}
