#include "util/alloc.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

static void *checked(void *memory)
{
    if (!memory) {
        fputs("qprof: out of memory\n", stderr);
        exit(1);
    }
    return memory;
}

void *xcalloc(size_t count, size_t size)
{
    return checked(calloc(MAX(count, 1), size));
}

void *xreallocarray(void *old, size_t count, size_t size)
{
    return checked(reallocarray(old, MAX(count, 1), size));
}

char *xstrdup(const char *text)
{
    return checked(strdup(text));
}

char *xvasprintf(const char *format, va_list args)
{
    char *text;

    return checked(vasprintf(&text, format, args) < 0 ? NULL : text);
}

char *xasprintf(const char *format, ...)
{
    va_list args;

    va_start(args, format);
    char *text = xvasprintf(format, args);
    va_end(args);
    return text;
}
