/* What `qprof jit` prints for people. */
#pragma once

#include <stdio.h>

#include "report/jit.h"

struct jit_text_options {
    size_t most_rows; /* of each list */
    bool with_all;    /* also the interpreter's code and the stubs that were in no sample */
};

/* The totals, the warm-up, and the entries in the order that they have. */
void jit_text_write(FILE *out, const struct jit *jit, const struct jit_summary *summary,
                    const struct jit_text_options *options);
