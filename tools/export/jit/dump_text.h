/* What `qprof jit --dump` prints for people. */
#pragma once

#include <stdio.h>

#include "report/jit.h"

/* The text of source lines comes from the files on this machine, where they exist. */
void jit_dump_text_write(FILE *out, const struct jit *jit, const struct jit_summary *summary,
                         const struct jit_entry *entry);
