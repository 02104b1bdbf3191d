#include "starve.h"

#include <dlfcn.h>
#include <stdbool.h>
#include <stdlib.h>
#include <string.h>

/* A sanitizer's runtime allocates before it is ready for instrumented code. */
#define EARLY __attribute__((no_sanitize("address", "thread", "undefined")))
#define EXPORTED __attribute__((visibility("default")))

static _Thread_local enum starve starved;

void starve_layer(enum starve what)
{
    starved = what;
}

static bool is_in_layer(const void *code)
{
    Dl_info info;

    return dladdr(code, &info) && strstr(info.dli_fname, "libVkLayer_qprof.so");
}

EXPORTED EARLY void *calloc(size_t nmemb, size_t size)
{
    static void *(*next)(size_t, size_t);

    if (!next)
        next = dlsym(RTLD_NEXT, "calloc");
    if (starved == STARVE_CALLOC && is_in_layer(__builtin_return_address(0)))
        return NULL;
    return next(nmemb, size);
}

EXPORTED EARLY void *realloc(void *ptr, size_t size)
{
    static void *(*next)(void *, size_t);

    if (!next)
        next = dlsym(RTLD_NEXT, "realloc");
    if (starved == STARVE_REALLOC && is_in_layer(__builtin_return_address(0)))
        return NULL;
    return next(ptr, size);
}
