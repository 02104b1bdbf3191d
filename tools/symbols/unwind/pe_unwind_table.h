/* x86-64's .pdata and .xdata, which describe each function that has a frame. Only leaves that touch
 * neither the stack nor a saved register have no entry. */
#pragma once

#include "symbols/pe/pe_file.h"
#include "symbols/unwind/unwind_rule.h"

/* Where the function around `address` starts. Its cold parts can lie elsewhere. */
bool pe_function_start(const struct pe_file *file, uint64_t address, uint64_t *start);
/* Whether any function's entry covers a part of [first, last]. */
bool pe_has_function_in(const struct pe_file *file, uint64_t first, uint64_t last);

/* Decodes one rule, to be freed, or returns NULL. `is_caller` is as in struct unwind_frame. */
struct unwind_rule *pe_unwind_rule(const struct pe_file *file, uint64_t address, bool is_caller);
