#include "link/index/slice_index.h"

void slice_index_add(slice_index *index, const struct timeline *timeline, uint32_t key, slice_id id)
{
    const struct slice *slice = &timeline->slices.items[id];

    vec_push(index, (struct indexed_slice){slice->begin_ns, slice->end_ns, key, id, 0});
}

static int compare_slices(const void *a, const void *b)
{
    const struct indexed_slice *left = a, *right = b;

    if (left->key != right->key)
        return COMPARE(left->key, right->key);
    if (left->begin_ns != right->begin_ns)
        return COMPARE(left->begin_ns, right->begin_ns);
    return left->end_ns != right->end_ns ? COMPARE(right->end_ns, left->end_ns)
                                         : COMPARE(left->slice, right->slice);
}

void slice_index_sort(slice_index *index)
{
    vec_sort(index, compare_slices);
    for (size_t i = 1; i < index->count; i++) {
        struct indexed_slice *slice = &index->items[i];
        const struct indexed_slice *outer = slice[-1].key == slice->key ? slice - 1 : NULL;

        while (outer && (outer->end_ns < slice->end_ns || outer->end_ns <= slice->begin_ns))
            outer = slice_index_enclosing(outer);
        slice->enclosing_distance = outer ? (uint32_t)(slice - outer) : 0;
    }
}

static size_t first_from(const slice_index *index, uint32_t key, int64_t time_ns)
{
    size_t at;

    vec_partition_keyed(at, index, key, slice,
                        slice->key != key ? slice->key < key : slice->begin_ns < time_ns);
    return at;
}

const struct indexed_slice *slice_index_before(const slice_index *index, uint32_t key,
                                               int64_t time_ns, int64_t *since_ns)
{
    size_t after = first_from(index, key, time_ns);

    *since_ns = INT64_MIN;
    if (!after || index->items[after - 1].key != key)
        return NULL;

    const struct indexed_slice *slice = &index->items[after - 1];
    for (*since_ns = slice->begin_ns; slice && slice->end_ns < time_ns;
         slice = slice_index_enclosing(slice))
        *since_ns = slice->end_ns;
    return slice;
}

struct slice_range slice_index_range(const slice_index *index, uint32_t key, int64_t begin_ns,
                                     int64_t end_ns)
{
    size_t first = first_from(index, key, begin_ns), end = first_from(index, key, end_ns);

    return first < end ? (struct slice_range){&index->items[first], end - first}
                       : (struct slice_range){0};
}
