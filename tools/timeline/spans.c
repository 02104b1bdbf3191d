#include "timeline/spans.h"

#include "util/alloc.h"

static int compare_spans(const void *a, const void *b)
{
    return COMPARE(((const struct span *)a)->begin_ns, ((const struct span *)b)->begin_ns);
}

void spans_merge(span_list *spans, int64_t margin_ns)
{
    size_t count = 0;

    vec_sort(spans, compare_spans);
    vec_foreach (span, spans) {
        struct span wide = {span->begin_ns - margin_ns, span->end_ns + margin_ns};
        struct span *last = count ? &spans->items[count - 1] : NULL;

        if (last && wide.begin_ns <= last->end_ns)
            last->end_ns = MAX(last->end_ns, wide.end_ns);
        else
            spans->items[count++] = wide;
    }
    spans->count = count;
}

bool spans_touch(const span_list *spans, int64_t begin_ns, int64_t end_ns)
{
    size_t at;

    vec_partition(at, spans, span, span->end_ns < begin_ns);
    return at < spans->count && spans->items[at].begin_ns <= end_ns;
}
