/* How much each frame of a series drew, and what it made. */
#pragma once

#include "link/index/lookup.h"
#include "report/frames.h"

/* Of what was submitted during one frame. */
struct scene {
    float draws; /* and dispatches; 0 if the capture does not count them */
    float vertices, texels_uploaded, gpu_ms;
    float ms;
    float cpu_ms; /* for which the presenting thread ran; only measured where there are no draws */
    bool creates; /* pipelines or device memory */
    bool is_unknown; /* some of its events or GPU times are missing */
};

/* One for each row of `all`. The caller frees them. */
struct scene *scenes_measure(const struct series *series, const struct lookup *lookup);
