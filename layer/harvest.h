/* Reads the timestamps of a queue's finished batches, in order, and records them. Any thread may
 * call. The results come from the driver, or from mapped memory if queue_copies_queries(). */
#pragma once

#include <stdbool.h>

struct device;
struct timer;

/* This can block only where harvest_may_block(). */
void harvest(struct timer *timer);
bool harvest_may_block(const struct timer *timer);

/* Call before the queries of any marks are used again, which loses what the driver holds. */
void harvest_marks(struct device *device);

/* For a device that is idle. The driver is asked for whatever did not reach mapped memory. */
void harvest_last(struct timer *timer);
