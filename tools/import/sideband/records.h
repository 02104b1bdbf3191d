#pragma once

#include "formats/sideband_walk.h"
#include "import/sideband/recording.h"

/* Returns false if the record makes no sense. One of an unknown type is passed over. */
bool recording_add_record(struct recording *recording, uint16_t type, const union body *body,
                          struct cursor tail);

static inline bool is_span(int64_t begin_ns, int64_t end_ns)
{
    return is_time(begin_ns) && is_time(end_ns) && begin_ns <= end_ns;
}
