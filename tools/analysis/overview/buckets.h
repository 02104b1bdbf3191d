/* Sums the paths of a series' frames in buckets, so that any range can be compared with the rest.
 */
#pragma once

#include "analysis/overview/call_tree.h"
#include "report/overview.h"

/* Makes at most about `most`. The slowest hitches get one each, so as not to blur a range. */
void buckets_add(struct series_overview *overview, struct call_trees *trees, size_t most);
