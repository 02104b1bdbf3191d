/* A file that qprof holds open inside the game. Some programs close every descriptor, and its
 * number may by then be a file of theirs, so it is checked before each use. One thread at a time
 * may call. All leave errno set when they fail. */
#pragma once

#include <limits.h>
#include <stdbool.h>
#include <stdint.h>

struct owned_file {
    char path[PATH_MAX];
    int fd, flags;
    uint64_t device, inode;
    bool is_known; /* it has been open */
};

/* Fills `path`, or fails if the result is too long. */
bool format_path(char path[static PATH_MAX], const char *format, ...)
    __attribute__((format(printf, 2, 3)));

/* Opens `file->path`, which must be a regular file of the user's own, and no link. A new one is
 * private to the user. */
bool owned_file_open(struct owned_file *file, int flags);
bool owned_file_is_open(const struct owned_file *file);
/* Fails if the path leads to another file by now. */
bool owned_file_reopen(struct owned_file *file);
/* Also takes one that is zeroed. */
void owned_file_close(struct owned_file *file);
