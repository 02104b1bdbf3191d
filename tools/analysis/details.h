/* Gives frames of a report their `detail`, which is too much to keep for all of them. */
#pragma once

#include "analysis/base/context.h"

/* One frame's path, in as few segments as a person will read, and its costs. */
void details_add(struct analysis *analysis, struct found_frame frame);
/* The same for the slowest frames and hitches of each process's main series. */
void details_add_slowest(struct analysis *analysis);
/* Every frame's path in fine segments, and no costs. */
void details_add_paths(struct analysis *analysis);
