#pragma once

#include "timeline/jit.h"

/* jit_add_code() for a name that may be mangled C++ or Rust. */
jit_code_id jit_add_mangled_code(struct jit *jit, struct jit_load load);
