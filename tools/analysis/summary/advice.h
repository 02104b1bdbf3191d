/* What to do about a finding. All of qprof's advice is in this module's table. */
#pragma once

#include "analysis/base/context.h"

/* What can be wrong for a whole run. Users' scripts rely on these names. */
#define SETUP_FAULTS(X)                                                                            \
    X(NONE, NULL)                                                                                  \
    X(SOFTWARE_GPU, "software_gpu")                                                                \
    X(VALIDATION, "validation_layer")                                                              \
    X(OVERLAY, "overlay")                                                                          \
    X(LOGGING, "logging")                                                                          \
    X(CLOCK_SOURCE, "clock_source")                                                                \
    X(POWER_SAVING, "power_saving")                                                                \
    X(SPLIT_LOCK, "split_lock")

enum setup_id {
#define X(id, name) SETUP_##id,
    SETUP_FAULTS(X)
#undef X
};

/* NULL where the capture does not show the cause, or the answer is less than likely. */
const struct advice *advice_for_hitch(struct analysis *analysis, const struct hitch *hitch);
const struct advice *advice_for_freeze(const struct freeze *freeze);
/* `module` is an overlay's file, or else empty. */
const struct advice *advice_for_setup(enum setup_id id, const char *module);
