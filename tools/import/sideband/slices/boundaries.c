/* A frame for each end that the program marked with VK_EXT_frame_boundary, from the one before it.
 */
#include "import/sideband/slices/describe.h"

static int compare_boundaries(const void *a, const void *b)
{
    const struct sb_frame_boundary *left = a, *right = b;

    return left->device != right->device ? COMPARE(left->device, right->device)
                                         : COMPARE(left->number, right->number);
}

static bool has_presents(const struct recording *recording)
{
    vec_foreach (call, &recording->calls) {
        if (call->record.call == SB_CALL_QueuePresentKHR)
            return true;
    }
    return false;
}

static track_id find_track(struct recording *recording, enum track_kind kind, const char *title,
                           uint32_t device)
{
    char *name = device == recording->boundaries.items->device
                     ? xstrdup(title)
                     : xasprintf("%s (device %u)", title, device);
    track_id track = timeline_track(recording->timeline, recording->process, 0, kind, name);

    free(name);
    return track;
}

static bool follows_previous(const struct recording *recording, const struct sb_frame_boundary *end)
{
    return end > recording->boundaries.items && end[-1].device == end->device &&
           end[-1].number + 1 == end->number && end[-1].time_ns <= end->time_ns;
}

void recording_show_boundaries(struct recording *recording)
{
    struct timeline *timeline = recording->timeline;
    track_id frames = 0, times = 0;

    if (!recording->boundaries.count || has_presents(recording))
        return;
    vec_sort(&recording->boundaries, compare_boundaries);
    vec_foreach (end, &recording->boundaries) {
        if (!follows_previous(recording, end))
            continue;

        bool follows = follows_previous(recording, end - 1);
        if (!follows) {
            frames = find_track(recording, TRACK_FLAT, "Marked frames", end->device);
            times = find_track(recording, TRACK_COUNTER, "Marked frame time, ms", end->device);
        }

        struct slice slice = {end[-1].time_ns, end->time_ns, .track = frames};
        struct frame frame = {
            .thread = timeline_own_thread(timeline, recording->pid, end->tid),
            .number = end->number,
            .follows = follows,
        };
        timeline_add_frame(timeline, slice, frame);
        describe_value(recording, "frame_id", 0, ARG_UINT, end->frame_id);
        counter_add(timeline_counter(timeline, times, FRAME_TIME_COUNTER, "ms", COUNTER_LEVEL),
                    slice.begin_ns, (double)(slice.end_ns - slice.begin_ns) / NS_PER_MS);
    }
}
