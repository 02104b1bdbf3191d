/* Finds the last stretch in which every frame was recorded, where the report looks for a freeze. */
#include "import/sideband/recording.h"

/* Whether one was made by the span's beginning, and lived to its end. */
static bool has_swapchain(const struct recording *recording, struct span span)
{
    vec_foreach (object, &recording->objects.lives) {
        if (object->key.type == VK_OBJECT_TYPE_SWAPCHAIN_KHR && object->begin_ns <= span.begin_ns &&
            object->end_ns >= span.end_ns)
            return true;
    }
    return false;
}

static enum frame_source_kind frame_source(const struct recording *recording)
{
    if (has_swapchain(recording, (struct span){NEVER, 0}))
        return FRAMES_FROM_SWAPCHAIN;
    if (recording->boundaries.count)
        return FRAMES_FROM_BOUNDARIES;
    return recording->itt_records.count ? FRAMES_FROM_ITT : FRAMES_FROM_NOTHING;
}

void recording_find_last_watch(struct recording *recording)
{
    struct last_watch *known = &recording->timeline->processes.items[recording->process].last_watch;
    struct last_watch watch = {frame_source(recording),
                               .span = {recording->begin_ns, recording->end_ns}};

    vec_foreach (gap, &recording->gaps) {
        if (gap->reason == SB_GAP_NO_HITCH)
            watch.span.end_ns = MAX(watch.span.end_ns, gap->end_ns);
    }
    vec_foreach (hole, &recording->frame_holes) {
        if (hole->end_ns < watch.span.end_ns) {
            watch.span.begin_ns = hole->end_ns;
        } else {
            watch.span.end_ns = MIN(watch.span.end_ns, hole->begin_ns);
            watch.was_stopped = true;
        }
    }
    watch.events_end_ns = MIN(recording->end_ns, watch.span.end_ns);
    watch.has_swapchain = has_swapchain(recording, watch.span);

    struct span end = {watch.span.end_ns, watch.span.end_ns};
    if ((recording->closed && !watch.was_stopped) ||
        (watch.source == FRAMES_FROM_SWAPCHAIN && !has_swapchain(recording, end)))
        watch.span = (struct span){0};
    /* The layer and the ITT collector have a file each, and the one with the frames counts. */
    if (watch.source != known->source ? watch.source > known->source
                                      : watch.events_end_ns > known->events_end_ns)
        *known = watch;
}
