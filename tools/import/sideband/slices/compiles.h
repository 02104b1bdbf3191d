/* Names and describes the pipelines and shaders that calls made. */
#pragma once

#include "import/sideband/recording.h"

struct compiles {
    struct recording *recording;
    struct map identifiers; /* from an identifier's hash to its record, plus one */
    size_t next_unread;
};

void compiles_init(struct compiles *compiles, struct recording *recording);
void compiles_finish(struct compiles *compiles);

/* Call right after adding the call's slice, and in order of time: a link is named after its
 * libraries. Adds the slice's arguments and the timeline's compile spans. */
void compiles_describe(struct compiles *compiles, const struct call *call, thread_id thread);
/* Names what was made up to that time by calls that an excerpt leaves out. */
void compiles_name_unread(struct compiles *compiles, int64_t until_ns);
