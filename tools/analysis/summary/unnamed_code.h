/* Most games are stripped. This finds what else can be said of a culprit that has no name. */
#pragma once

#include "analysis/base/context.h"

/* Zeroed if the culprit has a name. */
struct unnamed_code unnamed_code_find(struct analysis *analysis, const struct hitch *hitch);
