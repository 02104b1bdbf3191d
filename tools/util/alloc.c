#include "util/alloc.h"

#include <malloc.h>
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <unistd.h>

/* From this size on, glibc always gives an allocation a mapping of its own. */
#define OWN_MAPPING_SIZE (32 << 20)
#define HUGE_PAGE_SIZE ((size_t)2 << 20)
#define GROWTH_ROOM 8

static void *checked(void *memory)
{
    if (!memory) {
        fputs("qprof: out of memory\n", stderr);
        exit(1);
    }
    return memory;
}

/* This saves a long conversion most of its page faults. The advice must cover the whole mapping, or
 * realloc() could no longer move it without a copy. */
static void *with_huge_pages(void *memory, size_t size)
{
    if (size >= OWN_MAPPING_SIZE) {
        size_t offset = (uintptr_t)memory % (size_t)sysconf(_SC_PAGESIZE);
        madvise((char *)memory - offset, offset + malloc_usable_size(memory), MADV_HUGEPAGE);
    }
    return memory;
}

void *xcalloc(size_t count, size_t size)
{
    return with_huge_pages(checked(calloc(MAX(count, 1), size)), count * size);
}

/* A block of a few megabytes would hold few whole huge pages where it happened to lie. Copying it
 * costs less than faulting small ones in. One that grows gets room to go on, since a page costs
 * nothing until it is touched, and each further copy would touch new ones. */
static void *move_to_huge_pages(void *old, size_t size)
{
    size_t room = old ? MIN(size * GROWTH_ROOM, OWN_MAPPING_SIZE) : size;
    size_t whole = (room + HUGE_PAGE_SIZE - 1) & ~(HUGE_PAGE_SIZE - 1);

    if (size <= malloc_usable_size(old))
        return old;

    void *memory = checked(aligned_alloc(HUGE_PAGE_SIZE, whole));
    madvise(memory, whole, MADV_HUGEPAGE);
    if (old)
        memcpy(memory, old, malloc_usable_size(old));
    free(old);
    return memory;
}

void *xreallocarray(void *old, size_t count, size_t size)
{
    size_t total;

    if (!__builtin_mul_overflow(count, size, &total) && total >= HUGE_PAGE_SIZE &&
        total < OWN_MAPPING_SIZE)
        return move_to_huge_pages(old, total);
    return with_huge_pages(checked(reallocarray(old, MAX(count, 1), size)), count * size);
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
