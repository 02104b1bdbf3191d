/* A file that the recorder writes into the capture. One thread at a time may call. */
#pragma once

#include "record/capture/folder.h"
#include "util/bytes.h"

struct folder_file {
    char *path;
    int fd;
    off_t size;          /* on the disk */
    byte_buffer pending; /* what comes after that */
    /* Set it for a file that is written all through the recording. What the disk refuses then stays
     * pending, and each flush tries again. Any other file is given up at its first failure. */
    bool outlasts_failures;
    int error; /* an errno, if the last attempt failed */
};

/* Prints why it failed; call finish either way. */
bool folder_file_init(struct folder_file *file, const struct folder *folder, const char *name);
/* These print the start and the end of a failure, and return false during it. */
bool folder_file_write(struct folder_file *file, const void *bytes, size_t size);
bool folder_file_flush(struct folder_file *file);
bool folder_file_finish(struct folder_file *file);
