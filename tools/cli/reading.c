#include "cli/reading.h"

#include "analysis/excerpt.h"
#include "import/perf_data.h"
#include "import/sideband/reader.h"
#include "import/sources.h"
#include "privacy/timeline_mask.h"
#include "util/alloc.h"
#include "util/message.h"
#include "util/text.h"

#define BYTES_PER_MB 1000000

/* Holds what a window's slices depend on, and the frames that its own are compared with. */
#define MARGIN_NS (5 * (int64_t)NS_PER_S)
/* For many hitches, whose own spans already hold the frames before and after. */
#define NARROW_MARGIN_NS (NS_PER_S / 2)

/* Of the inputs that can be read in part. */
static uint64_t divisible_size(const struct sources *sources)
{
    bool has_sideband = false;
    uint64_t size = 0;

    vec_foreach (source, &sources->list) {
        has_sideband |= source->reader == &sideband_reader;
        if (!source->is_repeat &&
            (source->reader == &sideband_reader || source->reader == &perf_data_reader))
            size += source->file.size;
    }
    return has_sideband ? size : 0;
}

static int64_t length_within(const span_list *spans, struct span extent)
{
    int64_t length_ns = 0;

    vec_foreach (span, spans)
        length_ns += MIN(span->end_ns, extent.end_ns) - MAX(span->begin_ns, extent.begin_ns);
    return length_ns;
}

/* Returns false if everything is to be read. */
static bool choose_spans(const struct reading *reading, struct timeline *survey, uint64_t size,
                         span_list *wanted)
{
    struct span extent = timeline_extent(survey);
    double share = (double)reading->budget / (double)MAX(size, reading->budget);
    int64_t budget_ns = (int64_t)(share * (double)(extent.end_ns - extent.begin_ns));
    struct scope scope;

    if (!selection_resolve(&reading->selection, survey, &scope))
        return false;
    if (reading->selection.around_hitches) {
        excerpt_hitches(wanted, survey, scope);
        bool is_narrow = wanted->count > 1 && (int64_t)wanted->count * 2 * MARGIN_NS > budget_ns;
        if (reading->purpose == FOR_TRACE)
            spans_merge(wanted, is_narrow ? NARROW_MARGIN_NS : MARGIN_NS);
    } else {
        vec_push(wanted, scope.window);
        spans_merge(wanted, MARGIN_NS);
    }

    if (reading->purpose == FOR_REPORT && length_within(wanted, extent) > budget_ns) {
        wanted->count = 0;
        excerpt_within(wanted, survey, scope, budget_ns);
    }
    return true;
}

static void plan(const struct reading *reading, struct timeline *timeline,
                 const struct sources *sources, const struct import_options *options)
{
    const struct selection *selection = &reading->selection;
    bool is_part = selection_has_window(selection);
    uint64_t size = divisible_size(sources);
    struct timeline survey;

    /* Said now, since the warning of the trace's size may be minutes away. */
    if (reading->purpose == FOR_TRACE && size > reading->budget && !is_part)
        message("reading all %s MB into memory; " READING_PART_ADVICE,
                text_count((size + BYTES_PER_MB - 1) / BYTES_PER_MB).text);
    if (reading->purpose == FOR_TRACE ? size <= reading->budget || !is_part
                                      : size <= reading->budget && !selection->around_hitches)
        return;

    /* The real reading will say all that there is to say. */
    message_mute(true);
    timeline_init(&survey);
    survey.is_excerpt = true;
    import_sources(&survey, sources, options);
    timeline->is_excerpt = choose_spans(reading, &survey, size, &timeline->excerpt);
    timeline_finish(&survey);
    message_mute(false);
}

static bool find_shown(struct reading *reading, struct timeline *timeline)
{
    if (!reading->selection.around_hitches) {
        vec_push(&reading->shown, reading->scope.window);
        return true;
    }

    const struct selection *selection = &reading->selection;
    bool is_narrowed = selection->has_frames || selection->has_time || selection->pid;
    excerpt_hitches(&reading->shown, timeline, reading->scope);
    if (!reading->shown.count)
        message("--around-hitches: there are no hitches%s",
                is_narrowed ? " in the chosen part" : "");
    return reading->shown.count;
}

bool reading_run(struct reading *reading, struct timeline *timeline,
                 const struct import_options *options)
{
    struct sources sources = {0};
    bool ok = sources_add_all(&sources, options);

    if (ok)
        plan(reading, timeline, &sources, options);
    ok = ok && import_sources(timeline, &sources, options);
    sources_finish(&sources);
    timeline_mask_users(timeline, options);
    return ok && selection_resolve(&reading->selection, timeline, &reading->scope) &&
           find_shown(reading, timeline);
}

void reading_finish(struct reading *reading)
{
    vec_finish(&reading->shown);
}
