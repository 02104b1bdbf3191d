/* The fields of a Perfetto TrackEvent, and the tables that it interns its strings in. */
#pragma once

#include "export/perfetto/protobuf.h"

enum {
    PACKET_TRACK_EVENT = 11,

    EVENT_CATEGORY_IID = 3,
    EVENT_ANNOTATION = 4,
    EVENT_TYPE = 9,
    EVENT_NAME_IID = 10,
    EVENT_TRACK = 11,
    EVENT_DOUBLE_COUNTER = 44,
    EVENT_FLOW = 47,
    EVENT_TERMINATING_FLOW = 48,
    TYPE_BEGIN = 1,
    TYPE_END = 2,
    TYPE_INSTANT = 3,
    TYPE_COUNTER = 4,

    ANNOTATION_NAME_IID = 1,
    ANNOTATION_BOOL = 2,
    ANNOTATION_UINT = 3,
    ANNOTATION_INT = 4,
    ANNOTATION_POINTER = 7,
    ANNOTATION_STRING_IID = 17,

    INTERNED_CATEGORIES = 1,
    INTERNED_EVENT_NAMES = 2,
    INTERNED_ANNOTATION_NAMES = 3,
    INTERNED_ANNOTATION_STRINGS = 29,
};

/* Interning ids for names that are not in the timeline's string table. */
#define ID_INFERRED (UINT32_MAX - 1)
#define ID_UNFINISHED (UINT32_MAX - 2)
#define ID_SAMPLES (UINT32_MAX - 3)

PB_INLINE uint8_t *perfetto_put_annotation(uint8_t *out, uint64_t name_iid, uint32_t field,
                                           uint64_t value)
{
    uint8_t *annotation = pb_put_begin(out, EVENT_ANNOTATION);

    out = pb_put_uint(pb_put_uint(annotation, ANNOTATION_NAME_IID, name_iid), field, value);
    pb_put_end(annotation, out);
    return out;
}
