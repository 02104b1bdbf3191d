/* Finds the hitches, freezes and slowdowns for the flight recorder, among the records that pass
 * through the writer. Only the writer thread may call. */
#pragma once

#include "common/gate.h"
#include "recorder/level_watch.h"
#include "recorder/ring.h"

#define FRAME_WATCH_SOURCES 8

/* A swapchain, or an ITT domain. */
struct frame_source {
    uint64_t key;
    int64_t begin_ns; /* of the frame in progress, or 0 */
    int64_t used_ns;
    struct frame_history history;
    struct level_watch level;

    /* A hitch that waits for the frames after it, or zeros. */
    struct gate_span hitch;
    uint64_t frames_since_hitch;
    int64_t kept_until_ns; /* the end of the latest hitch that was kept */
    int64_t displayed_ns;  /* of the latest frame that is known to have been shown, or 0 */
};

/* Zeroed, but for `hitch_ns`, which is that of the settings. */
struct frame_watch {
    int64_t hitch_ns;
    int64_t last_frame_ns, freeze_kept_ns;
    int64_t skipped_ns; /* 0 until the program has had a frame */
    struct frame_source sources[FRAME_WATCH_SOURCES];
};

/* Whether it is a present, a display time, a frame boundary, or an end of an ITT frame. */
bool frame_watch_wants(const struct sb_record *record);
/* Takes the records that it wants, in order. */
void frame_watch_add(struct frame_watch *watch, struct gate *gate, const struct sb_record *record);
/* Takes all records up to `time_ns` while stopped. Frames and freezes then count from there. */
void frame_watch_skip(struct frame_watch *watch, struct ring_span span, int64_t time_ns);
/* Call often, once the records up to `time_ns` are in. With `last`, no more may come. */
void frame_watch_tick(struct frame_watch *watch, struct gate *gate, int64_t time_ns, bool last);
