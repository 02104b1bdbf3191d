/* Records one Vulkan call. It lives on the hook's stack:
 *
 *     call_begin(&call, device, SB_CALL_Example);
 *     result = device->vk.Example(...);
 *     if ((out = call_end(&call, result, operand_count))) {
 *         ...fill the operands...
 *         call_commit(&call);
 *     }
 */
#pragma once

#include "calls/thread.h"
#include "dispatch/device.h"

struct call {
    struct sb_call details;
    struct device *device;
    struct thread *thread;
    struct sb_call *record;
};

/* A wait or a poll for `count` objects of one kind. */
struct call_wait {
    enum sb_role role;
    uint32_t count;
    const void *handles;    /* non-dispatchable */
    const uint64_t *values; /* may be NULL */
    uint64_t timeout_ns;
    bool any;
};

void call_begin(struct call *call, struct device *device, enum sb_call_id id);

/* Returns zeroed room for the operands, or NULL if the record is dropped. Room that is left unused
 * reads as nothing. */
struct sb_operand *call_end(struct call *call, VkResult result, size_t operand_count);
void call_commit(struct call *call);

/* These end and commit in one, and return `result`. */
VkResult call_finish(struct call *call, VkResult result, struct sb_operand operand);
VkResult call_finish_all(struct call *call, VkResult result, const struct sb_operand *operands,
                         size_t count);
VkResult call_finish_wait(struct call *call, VkResult result, const struct call_wait *wait);

static inline struct sb_operand operand(enum sb_role role, uint64_t handle, uint64_t value)
{
    return (struct sb_operand){(uint16_t)role, 0, 0, handle, value};
}
