/* Allocation for the tools. Running out of memory ends the program with a message, so none of
 * these returns NULL. The layer must survive a failed allocation and does not use them. */
#pragma once

#include <stdarg.h>
#include <stddef.h>

#define ARRAY_SIZE(array) (sizeof(array) / sizeof((array)[0]))
#define MIN(a, b) ((a) < (b) ? (a) : (b))
#define MAX(a, b) ((a) > (b) ? (a) : (b))

/* libiberty, which demangles, defines the same symbols. */
#define xcalloc qprof_xcalloc
#define xstrdup qprof_xstrdup
#define xasprintf qprof_xasprintf
#define xvasprintf qprof_xvasprintf

/* Names the step of the work that is under way, and `size` unless it is 0. */
_Noreturn void out_of_memory(size_t size);

void *xcalloc(size_t count, size_t size) __attribute__((returns_nonnull));
void *xreallocarray(void *old, size_t count, size_t size) __attribute__((returns_nonnull));
char *xstrdup(const char *text) __attribute__((returns_nonnull));
char *xasprintf(const char *format, ...) __attribute__((format(printf, 1, 2), returns_nonnull));
char *xvasprintf(const char *format, va_list args)
    __attribute__((format(printf, 1, 0), returns_nonnull));
