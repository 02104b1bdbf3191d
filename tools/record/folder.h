/* The folder that a capture goes into. */
#pragma once

#include <stdbool.h>
#include <stdio.h>

#define SIDEBAND_SUFFIX ".qprof"

struct folder {
    char *name; /* as the user gave it */
    char *path; /* absolute */
    bool made;  /* it did not exist before */
};

/* Makes the folder, or takes one that holds no capture but for the file named `expected`, which
 * may be NULL. With no `name` it picks a new one after `program`. Prints why it failed. */
bool folder_init(struct folder *folder, const char *name, const char *program,
                 const char *expected);
void folder_finish(struct folder *folder);

/* Removes what the recorder itself wrote, for a recording that never began. */
void folder_discard(const struct folder *folder);

/* A file of the capture. */
struct folder_file {
    char *path;
    FILE *stream;
    bool failed;
};

/* Makes a new file that only its owner can read. Prints why it failed; call finish either way. */
bool folder_file_init(struct folder_file *file, const struct folder *folder, const char *name);
/* After the first failure, which they print, these do nothing and return false. */
bool folder_file_write(struct folder_file *file, const void *bytes, size_t size);
bool folder_file_flush(struct folder_file *file);
bool folder_file_finish(struct folder_file *file);

bool is_sideband_name(const char *name);
