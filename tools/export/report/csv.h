/* Writes a row per frame, as RFC 4180 has it but for the line ends. */
#pragma once

#include <stdio.h>

#include "report/report.h"

void report_csv_write(FILE *out, const struct report *report);
