/* Gives frames of a report their `detail`, which is too much to keep for all of them. */
#pragma once

#include "analysis/base/context.h"

/* One frame's path, in as few segments as a person will read. */
void details_add(struct analysis *analysis, struct found_frame frame);
/* Every frame's path in fine segments. */
void details_add_paths(struct analysis *analysis);
