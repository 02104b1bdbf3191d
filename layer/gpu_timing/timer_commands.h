/* The two command buffers of a timer slot. Call with the queue's lock. */
#pragma once

#include "gpu_timing/timer_slots.h"

bool timer_commands_allocate(struct timer *timer, struct timer_slot *slot);
/* `buffers` are the game's, if any of them has marks to copy or queries to reset. With a count of 0
 * the slot can be submitted again as it is. */
bool timer_commands_record(struct timer *timer, struct timer_slot *slot, uint32_t index,
                           const VkCommandBuffer *buffers, uint32_t buffer_count);
