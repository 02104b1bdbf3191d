/* Writes one frame for a terminal: its critical path, and the stack to blame if it is a hitch.
 * The frame needs its detail. */
#pragma once

#include <stdio.h>

#include "report/report.h"

void frame_text_write(FILE *out, const struct report *report, struct found_frame frame);
