/* Reads the timestamps of a queue's finished batches, in order, and records them. Any thread may
 * call. The results come from the driver, or from mapped memory if queue_copies_queries(). */
#pragma once

#include "gpu_timing/timer_slots.h"

/* This can block only where timer_collect_may_block(). */
void timer_collect(struct timer *timer);
bool timer_collect_may_block(const struct timer *timer);

/* Call before the queries of any marks are used again, which loses what the driver holds. */
void timers_collect_marks(struct device *device);

/* For a device that is idle. The driver is asked for whatever did not reach mapped memory. */
void timer_collect_last(struct timer *timer);
