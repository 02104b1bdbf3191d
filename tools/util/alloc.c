#include "util/alloc.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "util/progress.h"
#include "util/text.h"

/* message() would need memory. */
void out_of_memory(size_t size)
{
    struct progress_label step = progress_label();

    flockfile(stderr);
    progress_erase();
    fputs(*step.text ? "qprof: out of memory while " : "qprof: out of memory", stderr);
    text_print_terminal(stderr, step.text);
    if (size)
        fprintf(stderr, ": no room for %s bytes more", text_count(size).text);
    putc('\n', stderr);
    funlockfile(stderr);
    exit(1);
}

static void *checked(void *memory, size_t size)
{
    if (!memory)
        out_of_memory(size);
    return memory;
}

void *xcalloc(size_t count, size_t size)
{
    return checked(calloc(MAX(count, 1), size), count * size);
}

void *xreallocarray(void *old, size_t count, size_t size)
{
    return checked(reallocarray(old, MAX(count, 1), size), count * size);
}

char *xstrdup(const char *text)
{
    return checked(strdup(text), strlen(text) + 1);
}

char *xvasprintf(const char *format, va_list args)
{
    char *text;

    return checked(vasprintf(&text, format, args) < 0 ? NULL : text, 0);
}

char *xasprintf(const char *format, ...)
{
    va_list args;

    va_start(args, format);
    char *text = xvasprintf(format, args);
    va_end(args);
    return text;
}
