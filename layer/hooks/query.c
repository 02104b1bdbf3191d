#include "calls/call.h"

VkResult qprof_GetQueryPoolResults(VkDevice handle, VkQueryPool pool, uint32_t first,
                                   uint32_t count, size_t size, void *data, VkDeviceSize stride,
                                   VkQueryResultFlags flags)
{
    struct device *device = device_from(handle);
    struct call_wait wait = {
        .role = SB_OP_QUERIES,
        .count = 1,
        .handles = &pool,
        .values = &(uint64_t){first},
        .timeout_ns = flags & VK_QUERY_RESULT_WAIT_BIT ? UINT64_MAX : 0,
    };
    struct call call;

    call_begin(&call, device, SB_CALL_GetQueryPoolResults);
    VkResult result =
        device->vk.GetQueryPoolResults(handle, pool, first, count, size, data, stride, flags);
    return call_finish_wait(&call, result, &wait);
}
