/* Fetches files by build id from the servers in DEBUGINFOD_URLS. With none set, it does nothing.
 * Not thread-safe. */
#pragma once

#include "formats/build_id.h"

enum file_role {
    FILE_BINARY, /* has the code and its unwind tables */
    FILE_DEBUG,  /* has the names */
};

/* Returns the file's path in the user's cache, to be freed, or NULL. */
char *debuginfod_fetch(const struct build_id *id, enum file_role role);
