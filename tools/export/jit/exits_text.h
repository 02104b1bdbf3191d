/* Where the exits of a tracing JIT's code lead, for the terminal. */
#pragma once

#include <stdio.h>

#include "timeline/jit.h"

/* A line for each that is linked to other code. */
void jit_exits_text_write(FILE *out, const struct jit *jit, const struct jit_code *code);
