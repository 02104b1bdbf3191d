/* Moves records from the rings into chunks of the capture file, as far as the gate wants them, and
 * accounts for those that are lost or left out. After init, only the writer thread may call. */
#pragma once

#include "common/settings.h"
#include "recorder/backlog.h"
#include "recorder/capture_file.h"
#include "recorder/frame_watch.h"
#include "recorder/preamble.h"

/* A gap that has a reason is one that the file does not tell of yet. */
struct writer_stream {
    struct ring ring;
    uint32_t sequence;
    struct sb_gap overflow;
    int64_t checked_ns;
};

struct writer {
    struct writer_stream state, events;
    struct backlog backlog;
    struct capture_file file;
    struct gate gate;
    struct frame_watch frames;
    struct calibrations calibrations;
    struct sb_gap unwritten, omitted;
    int64_t held_ns;         /* the end of the latest chunk in the backlog */
    struct sb_header status; /* as it is in the file */
    bool described;          /* the process has its record */
    bool is_full;
};

bool writer_init(struct writer *writer, const struct settings *settings, uint32_t state_ring_size);
void writer_reset_in_child(struct writer *writer);

/* With `last`, marks the file as complete, until the next flush. Returns whether a ring fills so
 * fast that the next should come early. */
bool writer_flush(struct writer *writer, bool last);
