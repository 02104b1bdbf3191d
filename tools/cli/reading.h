/* Reads the part of the inputs that a command needs, in bounded memory where it can. A large
 * capture is first read for its frames alone, and those tell which spans to read in full. */
#pragma once

#include "analysis/selection.h"
#include "import/import.h"

#define READING_PART_ADVICE "--around-hitches, --frames A-B or --time A-B takes a part"

enum purpose {
    FOR_REPORT, /* which can do with an excerpt of a large capture */
    FOR_TRACE,
};

struct reading {
    enum purpose purpose;
    struct selection selection;
    uint64_t budget; /* how many bytes of input to hold the events of */

    /* Results. */
    struct scope scope;
    span_list shown; /* what a trace is to hold */
};

#define READING_DEFAULT_BUDGET (UINT64_C(400) << 20)

/* Fills an empty timeline. Prints why it failed. Call finish either way. */
bool reading_run(struct reading *reading, struct timeline *timeline,
                 const struct import_options *options);
void reading_finish(struct reading *reading);
