/* A piece of JIT code as instructions, each with its samples. */
#pragma once

#include "report/jit.h"

void jit_listing_init(struct jit_listing *listing, struct jit *jit, jit_code_id id);
