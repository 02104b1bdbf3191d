/* A critical path as it is shown: earliest first, with the steps that read alike joined. */
#pragma once

#include "analysis/critical_path/path.h"

/* Replaces the contents of `segments`. A step shorter than `least_ns` joins a neighbour of its
 * executor, and many such in a row are one segment whatever their executors. A run is split where
 * its samples go from one function to another. */
void segments_of_path(segment_list *segments, struct analysis *analysis, const struct path *path,
                      int64_t least_ns);
/* The same for a timed frame, in as few segments as a person will read. */
void segments_of_frame(segment_list *segments, struct analysis *analysis,
                       const struct series *series, const struct frame_row *row,
                       enum measure measure);
