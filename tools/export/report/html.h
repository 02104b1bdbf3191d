/* Writes the report as one page that needs no network. Its code is in page/. Frames that
 * have their detail get a path and a flame graph. */
#pragma once

#include <stdio.h>

#include "report/report.h"

void report_html_write(FILE *out, const struct report *report);
