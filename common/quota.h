/* The cap on a capture's size, which all who write to its folder share. */
#pragma once

#include <limits.h>
#include <stdbool.h>
#include <stdint.h>

#define QUOTA_DEFAULT_BYTES (UINT64_C(8) << 30)
#define QUOTA_RESERVE_BYTES (UINT64_C(1) << 30)

/* A zeroed one is never full. */
struct quota {
    char folder[PATH_MAX];
    uint64_t max_bytes;
    uint64_t measured_bytes, added_bytes; /* the folder's, and the caller's since then */
    int64_t measured_ns;
};

/* With `max_bytes` of 0, takes the default or half of the free space, whichever is less. */
void quota_init(struct quota *quota, const char *folder, uint64_t max_bytes);
void quota_add(struct quota *quota, uint64_t bytes, int64_t time_ns);

static inline bool quota_is_full(const struct quota *quota)
{
    return quota->max_bytes && quota->measured_bytes + quota->added_bytes >= quota->max_bytes;
}

/* Whether no more is left than what the flight recorder should have. */
static inline bool quota_is_low(const struct quota *quota)
{
    uint64_t half = quota->max_bytes / 2;
    uint64_t reserve = half < QUOTA_RESERVE_BYTES ? half : QUOTA_RESERVE_BYTES;

    return quota->max_bytes &&
           quota->measured_bytes + quota->added_bytes >= quota->max_bytes - reserve;
}
