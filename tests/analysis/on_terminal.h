#pragma once

#include "report/report.h"

/* The short report, as a terminal of that width receives it. */
const char *text_on_terminal(const struct report *report, unsigned short columns);
