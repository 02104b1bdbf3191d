/* Host-visible memory that the GPU copies query results into. Reading it needs no call into the
 * driver, which matters because vkGetQueryPoolResults() can block even when asked not to. */
#pragma once

#include <stdbool.h>

#include "vulkan_compat.h"

struct device;

struct readback {
    VkBuffer buffer;
    VkDeviceMemory memory;
    volatile struct readback_entry *entries;
    uint32_t count;
};

enum readback_state {
    READBACK_PENDING,
    READBACK_UNAVAILABLE,
    READBACK_READY,
};

bool readback_init(struct readback *readback, struct device *device, uint32_t count);
/* Also takes one that is zeroed. */
void readback_finish(struct readback *readback, struct device *device);

void readback_prefetch(const struct readback *readback, uint32_t index);
/* Call before submitting the copies into these entries. */
void readback_clear(struct readback *readback, uint32_t first, uint32_t count);
void readback_cmd_copy(const struct readback *readback, struct device *device,
                       VkCommandBuffer commands, VkQueryPool pool, uint32_t first_query,
                       uint32_t count, uint32_t first_entry, bool wait);
void readback_cmd_release_to_host(const struct readback *readback, struct device *device,
                                  VkCommandBuffer commands, uint32_t first, uint32_t count);

enum readback_state readback_read(const struct readback *readback, uint32_t index, uint64_t *ticks);
