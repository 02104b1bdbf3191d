/* What the unwinder can tell from x86 machine code, where registers and tables are not enough. */
#pragma once

#include "symbols/unwind/unwind_rule.h"

/* False if the code before `address` can be read, and does not end in a call. */
bool x86_may_be_return_address(const struct address_space *space, uint64_t address);

/* Whether the code before `address` can be read, and ends in a call. */
bool x86_is_return_address(const struct address_space *space, uint64_t address);

/* Whether nothing at `pc` moves the stack pointer before a return. */
bool x86_is_about_to_return(const struct address_space *space, uint64_t pc);

/* /proc gives a sleeping thread's stack pointer but not its frame pointer. This finds it for the
 * function at `frame`, whose `rule` needs it, on x86-64. */
bool x86_find_frame_pointer(const struct address_space *space, const struct unwind_frame *frame,
                            const struct unwind_rule *rule, const struct unwind_memory *memory,
                            uint64_t sp, uint64_t *fp);
