/* The folder that a capture goes into. */
#pragma once

#include <stdbool.h>
#include <stdio.h>

#define SIDEBAND_SUFFIX ".qprof"
#define WINE_LOG_NAME "wine.log"
#define VKD3D_PROFILE_NAME "vkd3d-queue.json"

struct folder {
    char *name;   /* as the user gave it */
    char *path;   /* absolute */
    bool made;    /* it did not exist before */
    int notes_fd; /* of the notes file, which is made with the folder, for the notes writer to take
                   */
};

/* Makes the folder, or takes one that holds no capture but for the file named `expected`, which
 * may be NULL. With no `name`, or one that will not do, it picks a new one after `program`, and
 * says so. Fails only if no place can be written, and prints why. */
bool folder_init(struct folder *folder, const char *name, const char *program,
                 const char *expected);
void folder_finish(struct folder *folder);

/* Removes what the recorder itself wrote, for a recording that never began. */
void folder_discard(const struct folder *folder);

/* Takes from the logs that the program's side has written all rights but their owner's. */
void folder_protect_logs(const struct folder *folder);

bool folder_has_sideband(const char *path);

/* Makes a new file that only its owner can read. Returns a descriptor, or -1 with errno set. */
int folder_create_file(const char *path);

bool is_sideband_name(const char *name);
