/* Measures what a timestamp costs before the game records anything, since a buffer that is recorded
 * once cannot wait for the probes in later frames. */
#pragma once

#include "dispatch/device.h"

/* Submits one small batch and waits for it, so call it before the game has the device. Any failure
 * leaves the budget with its assumption. */
void timestamp_cost_measure(struct device *device);
