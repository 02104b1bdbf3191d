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
    timeline_add_slice(recording->timeline,
                       (struct slice){
                           .begin_ns = recording->end_ns,
                           .track = timeline_track(recording->timeline, recording->process, 0,
                                                   TRACK_FLAT, "Capture"),
                           .name = strtab_add(&recording->timeline->strings, "ends abruptly"),
                           .category = CATEGORY_INFO,
                       });
}

void recording_show_losses(struct recording *recording)
{
    recording->state_lost_ns = NEVER;
    vec_sort(&recording->gaps, compare_gaps);

    vec_foreach (gap, &recording->gaps) {
        char *why = describe(gap);
        timeline_add_loss(recording->timeline, recording->process, gap->begin_ns, gap->end_ns,
                          gap->count, why);
        free(why);

        if (gap->stream == SB_STATE)
            recording->state_lost_ns = MIN(recording->state_lost_ns, gap->begin_ns);
        else if (recording->holes.count && vec_last(&recording->holes)->end_ns >= gap->begin_ns)
            vec_last(&recording->holes)->end_ns =
                MAX(vec_last(&recording->holes)->end_ns, gap->end_ns);
        else
            vec_push(&recording->holes, (struct span){gap->begin_ns, gap->end_ns});
    }

    warn(recording, SB_GAP_RING_FULL, "; QPROF_BUFFER_KB sets its size");
    warn(recording, SB_GAP_WRITE_FAILED, "");
    if (!recording->closed)
        show_abrupt_end(recording);
}
