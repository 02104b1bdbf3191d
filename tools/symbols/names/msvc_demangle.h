/* MSVC's C++ names, which llvm-undname reads. A zeroed one starts that on first use. Not
 * thread-safe. */
#pragma once

#include "symbols/base/coprocess.h"

struct msvc_demangler {
    struct coprocess undname;
    bool tried;
};

static inline bool is_msvc_name(const char *symbol)
{
    return *symbol == '?';
}

void msvc_demangler_finish(struct msvc_demangler *demangler);

/* The name without parameters, until the next call, or else `symbol` itself. */
const char *msvc_demangle(struct msvc_demangler *demangler, const char *symbol);
