/* The demo has nothing to save, so any failure ends it with status 1. */
#pragma once

#include <errno.h>
#include <error.h>
#include <stdlib.h>
#include <volk.h>

#define die(...)                                                                                   \
    do {                                                                                           \
        error(0, 0, __VA_ARGS__);                                                                  \
        exit(EXIT_FAILURE);                                                                        \
    } while (0)

#define CHECK(call) check_result(call, #call)

static inline void check_result(VkResult result, const char *call)
{
    if (result < 0)
        die("%s: VkResult %d", call, result);
}
