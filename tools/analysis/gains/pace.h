/* The frame time below which a limiter or vsync lets no frame go. */
#pragma once

#include "analysis/base/context.h"

/* A zeroed one holds nothing back. */
struct pace {
    enum pacer pacer;
    double period_ms;
};

/* A limiter that the frames were too slow for all along is not seen. The process has frames. */
struct pace pace_find(struct analysis *analysis, const struct process_report *process);

/* Whether a frame of that length waits for the pacer. */
bool pace_holds(struct pace pace, double ms);
/* What a frame that took `recorded_ms` takes with only `work_ms` to do. */
double pace_apply(struct pace pace, double recorded_ms, double work_ms);
