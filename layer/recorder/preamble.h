/* What each chunk of events starts with, so that it decodes without the others. Only the writer
 * thread may call. */
#pragma once

#include <stddef.h>

#include "recorder/ring.h"

/* A chunk repeats the calibration of this many devices. Any more rely on their own records. */
#define PREAMBLE_MAX_CALIBRATIONS 16

/* The latest of each device. */
struct calibrations {
    struct sb_calibration items[PREAMBLE_MAX_CALIBRATIONS];
};

struct preamble {
    _Alignas(8) uint8_t bytes[(3 + PREAMBLE_MAX_CALIBRATIONS) *
                              (sizeof(struct sb_record) + sizeof(struct sb_calibration))];
    size_t size;
};

void calibrations_remember(struct calibrations *calibrations, struct ring_span span);

/* Once for a preamble. */
void preamble_add_clocks(struct preamble *preamble, const struct calibrations *calibrations);
/* At most twice. Does nothing unless the gap has a reason. */
void preamble_add_gap(struct preamble *preamble, const struct sb_gap *gap);
