/* Aligns a queue profile whose times count from when its device was made. */
#pragma once

#include "import/wine/clock.h"

/* vkd3d-proton notes each present as it returns. Given those notes, this finds what to add to the
 * profile's times. If they match no process's presents it returns false, and gives the time of the
 * capture's first Vulkan call, or 0. Sorts `presents`. */
bool vkd3d_clock_find(const struct timeline *timeline, wine_sightings *presents,
                      int64_t *offset_ns);
