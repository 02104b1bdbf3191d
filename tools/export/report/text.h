/* Writes the report for a terminal. */
#pragma once

#include "export/report/terminal.h"
#include "export/report/words.h"

/* One screen, or with `all` every hitch and longer lists. */
void report_text_write(FILE *out, const struct report *report, bool all);

/* The verdict and the worst hitch, as messages. */
void report_text_summarise(const struct report *report);

/* "frame 812   96 ms (usual 6 ms)   cpu   ..." */
void report_text_write_hitch(struct terminal *terminal, struct words *words,
                             const struct hitch *hitch);
