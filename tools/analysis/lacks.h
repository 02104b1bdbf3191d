/* What a capture cannot tell, and how to get that next time. */
#pragma once

#include "analysis/report.h"

void lacks_find(struct report *report);
