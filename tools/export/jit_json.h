/* What `qprof jit --json` prints. docs/jit.md lists the fields. */
#pragma once

#include <stdio.h>

#include "analysis/jit_summary.h"

/* With a `pattern`, only the code that matches is listed, and with its instructions. */
void jit_json_write(FILE *out, struct jit *jit, const jit_summary_list *summaries,
                    const char *pattern);
