/* Opening the files that a recording names. */
#pragma once

#include <fcntl.h>
#include <stdbool.h>
#include <sys/stat.h>

/* Returns a descriptor, or -1. Paths come from strangers' captures, and opening a device can have
 * effects. */
static inline int open_regular_file(const char *path)
{
    struct stat status;

    if (stat(path, &status) || !S_ISREG(status.st_mode))
        return -1;
    return open(path, O_RDONLY | O_CLOEXEC | O_NONBLOCK | O_NOCTTY);
}

/* Reading the mapping of a file that has shrunk ends the program. */
static inline bool is_unchanged(int fd, const struct stat *before)
{
    struct stat now;

    return !fstat(fd, &now) && now.st_size == before->st_size &&
           now.st_mtim.tv_sec == before->st_mtim.tv_sec &&
           now.st_mtim.tv_nsec == before->st_mtim.tv_nsec;
}
