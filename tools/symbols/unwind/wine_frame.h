/* Windows code enters Wine's Unix side through a dispatcher, which saves the registers at the top
 * of another stack and goes on there. Its own unwind table leads to the Windows caller in Wine 8,
 * and past it in later ones, so the saved frame is read instead. For x86-64. */
#pragma once

#include "symbols/unwind/unwind_rule.h"

/* `address` is as the module's binary, which must be open, knows it. */
bool wine_is_dispatcher(const struct module *module, uint64_t address);

/* Replaces a dispatcher's registers with those of its caller, unless it fails. */
enum unwind_step wine_leave_dispatcher(const struct unwind_memory *memory, bool is_caller,
                                       struct unwind_registers *registers);
