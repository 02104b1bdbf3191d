/* Finds slices by time, among those that share a key such as a thread or a track. A zeroed one is
 * empty. Add all slices, sort, and then look up. */
#pragma once

#include "timeline/timeline.h"

struct indexed_slice {
    int64_t begin_ns, end_ns;
    uint32_t key;
    slice_id slice;
    uint32_t enclosing_distance; /* back to the nearest one that ends later; 0 if none does */
};

typedef VEC(struct indexed_slice) slice_index;

struct slice_range {
    const struct indexed_slice *items;
    size_t count;
};

void slice_index_add(slice_index *index, const struct timeline *timeline, uint32_t key,
                     slice_id slice);
void slice_index_sort(slice_index *index);

/* The innermost slice that is going on just before `time_ns`, or NULL. `since_ns` gets the time
 * from which that answer holds. */
const struct indexed_slice *slice_index_before(const slice_index *index, uint32_t key,
                                               int64_t time_ns, int64_t *since_ns);

/* The slices that begin in [begin_ns, end_ns), in order. */
struct slice_range slice_index_range(const slice_index *index, uint32_t key, int64_t begin_ns,
                                     int64_t end_ns);

static inline const struct indexed_slice *slice_index_enclosing(const struct indexed_slice *slice)
{
    return slice->enclosing_distance ? slice - slice->enclosing_distance : NULL;
}
