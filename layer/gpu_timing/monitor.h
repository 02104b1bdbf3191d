/* The thread that watches the GPUs: it reads clocks and memory budgets, and fetches the timestamps
 * that only the driver can give. It is not the writer's thread, so a slow driver and a slow disk do
 * not hold each other up. Any thread may call. */
#pragma once

#include "dispatch/device.h"

/* Each takes a reading on the caller's thread, so that the readings enclose all GPU work, even of
 * a device that lives in an exit handler. The device must be idle. */
void monitor_add(struct device *device);
void monitor_remove(struct device *device);

/* Collects the timestamps that are in mapped memory. It calls no driver and waits for nothing, so
 * the writer's thread does this, and the monitor's can sleep. */
void monitor_collect(void);

/* Stops watching the devices that the game left alive when it destroyed their instance. */
void monitor_forget_instance(const struct instance *instance);

/* Call once the drivers and layers below are loaded. Exit handlers run in reverse order, so the
 * monitor then stops before theirs run. */
void monitor_stop_at_exit(void);
