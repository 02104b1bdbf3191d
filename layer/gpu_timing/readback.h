/* Host-visible memory that a queue copies timestamps into, for devices whose driver cannot be asked
 * for them: see queue_copies_queries().
 *
 * The host never writes to it once it is in use. A capture layer below gives out a shadow of the
 * memory and writes changed pages back whole, over what the GPU has put there since. So an entry
 * keeps its old value until a new one comes, and the reader must tell the two apart. */
#pragma once

#include "dispatch/device.h"

struct readback {
    VkBuffer buffer;
    VkDeviceMemory memory;
    volatile uint64_t *entries; /* at first 0 */
    uint32_t count;
};

bool readback_init(struct readback *readback, struct device *device, uint32_t count);
/* Also takes one that is zeroed. */
void readback_finish(struct readback *readback, struct device *device);

/* Without `wait`, a copy needs readback_cmd_await_timestamps() before it. */
void readback_cmd_await_timestamps(struct device *device, VkCommandBuffer commands);
void readback_cmd_copy(const struct readback *readback, struct device *device,
                       VkCommandBuffer commands, VkQueryPool pool, uint32_t first_query,
                       uint32_t count, uint32_t first_entry, bool wait);
/* Makes copies visible to the host, before any that follow. */
void readback_cmd_release_to_host(const struct readback *readback, struct device *device,
                                  VkCommandBuffer commands, uint32_t first, uint32_t count);

/* Returns false if the memory has lost its contents. */
bool readback_read(const struct readback *readback, uint32_t first, uint32_t count,
                   uint64_t *ticks);
