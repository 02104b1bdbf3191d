/* Writes the report for a terminal. */
#pragma once

#include <stdio.h>

#include "report/report.h"

/* The findings that matter most and a few figures, or with `all` everything. */
void report_text_write(FILE *out, const struct report *report, bool all);

/* The verdict and the worst findings, as messages. */
void report_text_summarise(const struct report *report);
