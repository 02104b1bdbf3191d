/* Opening the files that a recording names. */
#pragma once

#include <stdbool.h>
#include <sys/stat.h>

#include "util/time.h"

/* Returns a descriptor, or -1. Paths come from strangers' captures, and opening a device can have
 * effects. */
int open_regular_file(const char *path);

/* Reading the mapping of a file that has shrunk ends the program. This is asked for each address,
 * so the kernel is asked once in each of its ticks. */
static inline bool is_unchanged(int fd, const struct stat *before, int64_t *checked_ns)
{
    int64_t now_ns = time_now_ns(CLOCK_MONOTONIC_COARSE);
    struct stat now;

    if (now_ns == *checked_ns)
        return true;
    if (fstat(fd, &now) || now.st_size != before->st_size ||
        now.st_mtim.tv_sec != before->st_mtim.tv_sec ||
        now.st_mtim.tv_nsec != before->st_mtim.tv_nsec)
        return false;
    *checked_ns = now_ns;
    return true;
}
