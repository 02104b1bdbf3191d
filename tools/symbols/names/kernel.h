/* The running kernel's identity and symbols. An address in the kernel is given as its distance from
 * the symbol _text, which does not change from one boot to the next. */
#pragma once

#include "formats/build_id.h"
#include "symbols/base/symbol_table.h"
#include "util/strtab.h"

struct kernel_symbols {
    symbol_table table; /* empty where the system hides the addresses */
    uint64_t text;      /* the address of _text in this boot */
    uint64_t text_size; /* loaded modules lie outside it, and move at each boot */
    struct strtab names;
};

struct build_id kernel_build_id(void);
/* 0 where the system hides it. */
uint64_t kernel_text_address(void);

void kernel_symbols_init(struct kernel_symbols *symbols);
void kernel_symbols_finish(struct kernel_symbols *symbols);
