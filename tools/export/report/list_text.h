/* The lists that follow the first screen. With `all` they are whole, and otherwise they are short
 * and leave out what the findings have said. */
#pragma once

#include "export/report/finding_text.h"

/* A row with less would read "0.00 ms". */
#define LEAST_SHOWN_MS 0.005

/* The launch and the loading screens. */
void list_write_loads(struct screen *screen);
/* Every hitch and slowdown. */
void list_write_slow_frames(struct screen *screen);
/* What the time went to, and on which device. */
void list_write_costs(struct screen *screen);

/* "frame 812   96 ms (usual 6 ms)   cpu   ..." */
void list_write_hitch(struct terminal *terminal, struct words *words, const struct hitch *hitch);
