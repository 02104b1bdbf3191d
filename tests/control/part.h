/* Reads a capture in part, with no margin. It is apart from the test, since the timeline's names
 * clash with those of support/. */
#pragma once

#include "timeline/spans.h"

/* With no spans it reads everything. */
struct timeline *part_create(const char *capture, const struct span *spans, size_t count);
void part_destroy(struct timeline *part);

int64_t part_first_frame_ns(const struct timeline *part);
size_t part_slice_count(const struct timeline *part);
/* A line for each call, ITT task and sleep that overlaps the span, for free(). */
char *part_describe(const struct timeline *part, struct span span);
