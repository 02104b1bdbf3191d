/* Moves records from the rings into chunks of the capture file, and accounts for those that are
 * lost. After init, only the writer thread may call. */
#pragma once

#include "recorder/capture_file.h"
#include "recorder/ring.h"
#include "settings.h"

/* A chunk repeats the calibration of this many devices. Any more rely on their own records. */
#define WRITER_MAX_CALIBRATIONS 16

struct writer_stream {
    struct ring ring;
    uint32_t sequence;
    struct sb_gap overflow; /* not yet written, if its count is set */
    int64_t checked_ns;
};

struct writer {
    struct writer_stream state, events;
    struct capture_file file;
    struct sb_gap unwritten;
    struct sb_calibration calibrations[WRITER_MAX_CALIBRATIONS];
    bool header_is_blank;
    bool described; /* the process has its record */
};

bool writer_init(struct writer *writer, const struct settings *settings, uint32_t state_ring_size);
void writer_reset_in_child(struct writer *writer);

/* With `last`, marks the file as complete, until the next flush. */
void writer_flush(struct writer *writer, bool last);
