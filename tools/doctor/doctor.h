/* Checks the machine by making real captures, and says how to mend what it finds. It changes
 * nothing, and leaves nothing behind. */
#pragma once

#include <stdbool.h>
#include <stdio.h>

/* Returns whether a Vulkan capture could be made. Call before making any thread. */
bool doctor_run(FILE *out);
