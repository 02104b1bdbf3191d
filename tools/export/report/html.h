/* Writes the report as one page that needs no network. Its code is in page/. */
#pragma once

#include <stdio.h>

#include "export/report/html_data.h"

void report_html_write(FILE *out, const struct overview *overview, struct page_inputs inputs);
