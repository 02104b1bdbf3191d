/* The line records of a jitdump, as runtimes really write them. */
#pragma once

#include "jit/jitdump_record.h"
#include "timeline/jit.h"

/* How much too high the addresses in all of a dump's line records are. */
uint32_t jitdump_lines_bias(const struct jitdump_header *header, struct cursor records);

/* Adds a record's lines to the code that was added last. */
void jitdump_lines_add(struct jit *jit, struct cursor fields, uint32_t bias);
