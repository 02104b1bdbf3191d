#include "analysis/frames/vicinity.h"

#include "analysis/frames/series.h"

/* On each side. They tell what is usual, and whether the frames are paced. */
#define JUDGED_FRAMES 1500
/* On each side: the calm frames that a hitch is compared with, and those in flight before them. */
#define LEAST_NEIGHBOURS 16
#define MOST_NEIGHBOURS 110
/* A slow frame unsettles two on each side. */
#define FRAMES_PER_SLOW 5
/* The evidence for a wait's end reaches this far. */
#define EVIDENCE_NS (200 * (int64_t)NS_PER_MS)

static const struct slice *slice_of(const struct timeline *timeline, const struct frame *frame)
{
    return &timeline->slices.items[frame->slice];
}

bool vicinity_narrow(const struct timeline *glimpses, uint64_t number, struct span *span)
{
    const struct frame *highest = NULL;

    vec_foreach (frame, &glimpses->graphics.frames)
        highest = highest && highest->number >= frame->number ? highest : frame;
    if (!highest || glimpses->sieve.is_unsound)
        return false;

    *span = ALL_TIME;
    vec_foreach (frame, &glimpses->graphics.frames) {
        const struct slice *slice = slice_of(glimpses, frame);

        if (slice->track != slice_of(glimpses, highest)->track) {
            if (frame->number >= number)
                return false;
        } else if (frame->number + JUDGED_FRAMES < number) {
            span->begin_ns = MAX(span->begin_ns, slice->end_ns);
        } else if (frame->number > number + JUDGED_FRAMES) {
            span->end_ns = MIN(span->end_ns, slice->end_ns);
        }
    }
    return true;
}

static const struct frame_row *farthest_neighbour(const row_list *rows, const struct frame_row *row,
                                                  int direction)
{
    const struct frame_row *edge = direction < 0 ? rows->items : vec_last(rows);

    for (size_t count = 0, needed = LEAST_NEIGHBOURS;
         row != edge && count < MIN(needed, MOST_NEIGHBOURS); count++) {
        row += direction;
        needed += row->slow ? FRAMES_PER_SLOW : 0;
    }
    return row;
}

static void add_frames(span_list *wanted, const struct series *series, uint64_t number,
                       int64_t margin_ns)
{
    vec_foreach (row, &series->all) {
        if (row->frame->number != number)
            continue;

        int64_t begin_ns = farthest_neighbour(&series->all, row, -1)->begin_ns - EVIDENCE_NS;
        int64_t end_ns = farthest_neighbour(&series->all, row, +1)->end_ns + EVIDENCE_NS;
        vec_push(wanted, (struct span){MIN(begin_ns, row->begin_ns - margin_ns),
                                       MAX(end_ns, row->end_ns + margin_ns)});
    }
}

/* As in the report, the process with the most frames comes first. */
process_id vicinity_choose(const struct timeline *survey, struct scope scope, uint64_t number,
                           double share, span_list *wanted)
{
    struct span extent = timeline_extent(survey);
    int64_t margin_ns = (int64_t)(share * (double)(extent.end_ns - extent.begin_ns) / 2);
    process_id best = 0;
    size_t most = 0;
    struct lookup lookup;

    lookup_init(&lookup, survey);
    for (process_id id = 1; id < survey->processes.count; id++) {
        series_list all = {0};
        span_list own = {0};

        if (scope_has_process(scope, survey, id))
            series_list_build(&all, &lookup, scope, id);
        vec_foreach (series, &all)
            add_frames(&own, series, number, margin_ns);
        if (own.count && all.items->rows.count > most) {
            best = id;
            most = all.items->rows.count;
            wanted->count = 0;
            vec_append(wanted, own.items, own.count);
        }
        vec_finish(&own);
        series_list_finish(&all);
    }
    lookup_finish(&lookup);
    vec_foreach (span, wanted)
        span->begin_ns = MAX(span->begin_ns, 0);
    spans_merge(wanted, 0);
    return best;
}
