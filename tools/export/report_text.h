/* Writes the report for a terminal. */
#pragma once

#include "analysis/report.h"
#include "export/terminal.h"

/* One screen, or with `all` every hitch and longer lists. */
void report_text_write(FILE *out, const struct report *report, bool all);

/* The verdict and the worst hitch, as messages. */
void report_text_summarise(const struct report *report);

/* "frame 812   96 ms (usual 6 ms)   cpu   ..." */
void report_text_write_hitch(struct terminal *terminal, const struct report *report,
                             const struct hitch *hitch);
