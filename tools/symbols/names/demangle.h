#pragma once

/* A symbol as people read it: C++ and Rust demangled, without parameters, as perf shows them, and
 * without an ELF version. Free the result. NULL if memory ran out. */
char *demangle(const char *symbol);
