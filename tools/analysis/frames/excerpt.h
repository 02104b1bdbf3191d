/* Plans the reading of a large capture in bounded memory. It is first surveyed, for its frames
 * alone, and those tell which spans to read in full. */
#pragma once

#include "analysis/base/selection.h"

#define EXCERPT_ADVICE "--around-hitches, --frames A-B or --time A-B takes a part"
#define EXCERPT_DEFAULT_BUDGET (UINT64_C(400) << 20)

struct read_plan {
    struct selection selection;
    uint64_t budget;              /* how many bytes of input to hold the events of */
    bool is_for_trace;            /* which, unlike a report, needs all that it shows */
    const struct read_plan *also; /* a second part that is to be read with it, or NULL */
    /* Unless this is 0, only `frame` is asked about, and this many bytes around it will do. */
    uint64_t frame_budget;
    uint64_t frame;
};

/* `size` is that of the inputs that can be read in part. */
bool excerpt_is_needed(const struct read_plan *plan, uint64_t size);

/* These fill an empty list, and leave it merged. */

/* Returns false if everything is to be read. */
bool excerpt_choose(const struct read_plan *plan, const struct timeline *survey, uint64_t size,
                    span_list *wanted);
/* What a trace is to hold. Prints why and returns false if that is nothing. */
bool excerpt_to_show(const struct selection *selection, const struct timeline *timeline,
                     struct scope scope, span_list *shown);
