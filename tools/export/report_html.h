/* Writes the report as one page that needs no network. Its code is in html/. */
#pragma once

#include <stdio.h>

#include "analysis/report.h"

void report_html_write(FILE *out, struct report *report);
