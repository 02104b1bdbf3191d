/* Tells the user, the trace and the later steps what is missing from the file. */
#include "import/sideband/recording.h"
#include "util/message.h"
#include "util/text.h"

static int compare_gaps(const void *a, const void *b)
{
    return COMPARE(((const struct sb_gap *)a)->begin_ns, ((const struct sb_gap *)b)->begin_ns);
}

static char *describe(const struct sb_gap *gap)
{
    if (gap->reason == SB_GAP_WRITE_FAILED)
        return xasprintf("the capture could not be written: %s", strerror(gap->write_errno));
    if (gap->reason != SB_GAP_RING_FULL)
        return xstrdup("part of the file is missing");
    return xstrdup(gap->stream == SB_STATE ? "the layer's buffer for objects was full"
                                           : "the layer's buffer was full");
}

static void warn(const struct recording *recording, enum sb_gap_reason reason, const char *advice)
{
    const struct sb_gap *example = NULL;
    uint64_t count = 0;

    vec_foreach (gap, &recording->gaps) {
        if (gap->reason == reason) {
            example = gap;
            count += gap->count;
        }
    }
    if (!example)
        return;

    char *why = describe(example);
    message("%s: %s events were lost, since %s%s", recording->file->path, text_count(count).text,
            why, advice);
    free(why);
}

static void show_abrupt_end(struct recording *recording)
{
    message("%s: the program was killed, crashed, called exec or is still running; up to 50 ms may "
            "be missing at the end",
            recording->file->path);
    recording->timeline->processes.items[recording->process].cut_off_ns = recording->end_ns;
    timeline_add_slice(recording->timeline,
                       (struct slice){
                           .begin_ns = recording->end_ns,
                           .track = timeline_track(recording->timeline, recording->process, 0,
                                                   TRACK_FLAT, "Capture"),
                           .name = strtab_add(&recording->timeline->strings, "ends abruptly"),
                           .category = CATEGORY_INFO,
                       });
}

/* The time before the first start and after the last stop is no part of the capture. */
static void show_omission(struct recording *recording, const struct sb_gap *gap)
{
    const char *path = recording->file->path;
    /* A gap begins with the first event that it lacks, which may be a while after the process. */
    bool is_first = gap->begin_ns <= recording->begin_ns || !recording->first_events_ns ||
                    gap->end_ns <= recording->first_events_ns;
    bool is_last = gap->end_ns >= recording->end_ns;
    struct process *process = &recording->timeline->processes.items[recording->process];

    if (gap->reason == SB_GAP_STOPPED && is_last)
        process->stopped_ns = gap->begin_ns;
    if (gap->reason == SB_GAP_SIZE_CAP)
        message(
            "%s: recording stopped at the cap on its size; QPROF_MAX_SIZE or --max-size raises it",
            path);
    if (gap->reason == SB_GAP_STOPPED && is_first && is_last)
        message("%s: holds no events, since recording was stopped all the time", path);
    if (gap->reason != SB_GAP_STOPPED || (!is_first && !is_last))
        timeline_add_omission(recording->timeline, recording->process, gap->begin_ns, gap->end_ns,
                              gap->reason == SB_GAP_STOPPED    ? OMITTED_STOPPED
                              : gap->reason == SB_GAP_NO_HITCH ? OMITTED_NO_HITCH
                                                               : OMITTED_SIZE_CAP);
}

static void show_gap(struct recording *recording, const struct sb_gap *gap)
{
    if (gap_is_deliberate(gap)) {
        show_omission(recording, gap);
        return;
    }

    char *why = describe(gap);
    timeline_add_loss(recording->timeline, recording->process, gap->begin_ns, gap->end_ns,
                      gap->count, why);
    free(why);
}

/* The other inputs lack all that is outside the excerpt, though a chunk may reach past its edge. */
static void show_unread(struct recording *recording)
{
    const span_list *excerpt = &recording->timeline->excerpt;

    for (size_t i = 0; i <= excerpt->count; i++) {
        int64_t begin_ns = MAX(i ? excerpt->items[i - 1].end_ns : 0, recording->begin_ns);
        int64_t end_ns =
            MIN(i < excerpt->count ? excerpt->items[i].begin_ns : NEVER, recording->end_ns);
        if (begin_ns < end_ns)
            timeline_add_omission(recording->timeline, recording->process, begin_ns, end_ns,
                                  OMITTED_UNREAD);
    }
}

void recording_show_losses(struct recording *recording)
{
    recording->state_lost_ns = NEVER;
    vec_sort(&recording->gaps, compare_gaps);

    vec_foreach (gap, &recording->gaps) {
        show_gap(recording, gap);
        if (gap->stream == SB_STATE)
            recording->state_lost_ns = MIN(recording->state_lost_ns, gap->begin_ns);
        else
            vec_push(&recording->unrecorded, (struct span){gap->begin_ns, gap->end_ns});
        if (gap->stream != SB_STATE && gap->reason != SB_GAP_NO_HITCH)
            vec_push(&recording->frame_holes, (struct span){gap->begin_ns, gap->end_ns});
    }

    if (recording->timeline->is_excerpt)
        show_unread(recording);
    vec_foreach (span, &recording->unread)
        vec_push(&recording->holes, *span);
    vec_foreach (span, &recording->unrecorded)
        vec_push(&recording->holes, *span);
    vec_append(&recording->frame_holes, recording->sifted.items, recording->sifted.count);
    spans_merge(&recording->holes, 0);
    spans_merge(&recording->unrecorded, 0);
    spans_merge(&recording->frame_holes, 0);

    warn(recording, SB_GAP_RING_FULL, "; QPROF_BUFFER_KB sets its size");
    warn(recording, SB_GAP_WRITE_FAILED, "");
    if (!recording->closed)
        show_abrupt_end(recording);
}
