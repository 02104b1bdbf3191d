/* Writes one frame for a terminal: its critical path, and the stack to blame if it is a hitch. */
#pragma once

#include <stdio.h>

#include "analysis/report.h"

void frame_text_write(FILE *out, struct report *report, struct found_frame frame);
