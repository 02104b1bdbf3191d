/* A report's hitches, and the critical paths of the frames that have their detail, as slices. */
#pragma once

#include "report/report.h"

/* `timeline` is a trace's own, with the ids of the report's. */
void findings_show(struct timeline *timeline, const struct report *report);
