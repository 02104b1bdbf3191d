/* Under Wine a queue profile has Wine's thread ids, and a perf.data has Linux's. Where nothing else
 * pairs them, this goes by when each thread was running. */
#pragma once

#include "import/wine/clock.h"

/* Each sighting is a moment at which that thread ran, on the timeline's clock. Returns whether one
 * thread of the timeline fits them clearly, and then binds it. */
bool vkd3d_thread_bind(struct timeline *timeline, const wine_sightings *sightings);
