/* The two command buffers of a timer slot. Call with the queue's lock. */
#pragma once

#include "timer.h"

bool timer_commands_allocate(struct timer *timer, struct timer_slot *slot);
bool timer_commands_record(struct timer *timer, struct timer_slot *slot, uint32_t index,
                           const struct timer_part *part);
