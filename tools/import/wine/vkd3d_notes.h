/* What the slices of a queue profile mean, by vkd3d-proton's libs/vkd3d/queue_timeline.c. */
#pragma once

#include "import/wine/vkd3d_events.h"
#include "timeline/timeline.h"

enum vkd3d_kind {
    VKD3D_NONE,
    /* On a thread of the game. */
    VKD3D_PRESENT, /* the end of IDXGISwapChain::Present(), which waits for an earlier frame */
    VKD3D_LATENCY_SLEEP,
    VKD3D_PSO,
    VKD3D_CPU_SIGNAL,
    /* On a queue's submitting thread. */
    VKD3D_REGION,
    VKD3D_CALLBACK, /* the region that acquires, blits and presents */
    /* On the queue, one after another, each until a thread saw that it was done. */
    VKD3D_SUBMIT,
    VKD3D_BLIT,
    VKD3D_SIGNAL,
    VKD3D_WAIT,
    /* From SetEventOnCompletion() until the event was set. It does not say who waited. */
    VKD3D_EVENT,
};

struct vkd3d_note {
    enum vkd3d_kind kind;
    slice_id slice;
    int64_t begin_ns, end_ns;
    uint64_t fence, value;
    const struct vkd3d_note *signal; /* that ended a wait or an event, or NULL */
    slice_id batch;                  /* that stands for it on a `gpu` track, if there is one */
};

typedef VEC(struct vkd3d_note) vkd3d_note_list;

/* Adds nothing for an event that only needs to be shown. */
void vkd3d_notes_add(vkd3d_note_list *notes, const struct vkd3d_event *event, slice_id slice);
/* Once the slices have their final times: sorts the notes by those, and joins each signal of a
 * fence to the waits and events that it ended. */
void vkd3d_notes_join(vkd3d_note_list *notes, struct timeline *timeline);
