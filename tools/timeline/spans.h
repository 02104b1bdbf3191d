/* Stretches of time. */
#pragma once

#include <stdbool.h>
#include <stdint.h>

#include "util/time.h"
#include "util/vec.h"

struct span {
    int64_t begin_ns, end_ns;
};

#define ALL_TIME ((struct span){0, MAX_TIME_NS})

typedef VEC(struct span) span_list;

/* Widens each by `margin_ns` at both ends, and leaves them in order and apart. */
void spans_merge(span_list *spans, int64_t margin_ns);

/* Whether any of the merged spans has a moment in common with [begin_ns, end_ns]. */
bool spans_touch(const span_list *spans, int64_t begin_ns, int64_t end_ns);
