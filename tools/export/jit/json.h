/* What `qprof jit --json` prints. docs/reference/jit.md lists the fields. */
#pragma once

#include <stdio.h>

#include "report/jit.h"

/* With `only_listed`, it leaves out the code that has no listing. */
void jit_json_write(FILE *out, const struct jit *jit, const jit_summary_list *summaries,
                    bool only_listed);
