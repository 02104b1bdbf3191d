#pragma once

#define CACHE_LINE 64

/* GCC takes a function that only prefetches to do nothing, and drops the calls to it. */
static inline void prefetch(const void *address)
{
    __builtin_prefetch(address);
    __asm__ volatile("");
}
