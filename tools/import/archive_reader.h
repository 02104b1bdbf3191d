/* The files in a zip or a tar archive, the latter plain or packed by gzip or zstd. A member's path
 * is only ever a label: its bytes go to a temporary file without a name. */
#pragma once

#include "util/file.h"

#define ARCHIVE_MAX_MEMBERS 10000

bool archive_recognises(const struct input_file *file);

/* Takes over `member` and its path, which reads ARCHIVE/MEMBER. */
typedef void archive_member_handler(void *user, struct input_file *member, char *path);

/* Hands over each regular file, and of one that is cut off what there is. Prints what went wrong.
 * Returns false if the archive is past a limit, or there is no room to unpack it. */
bool archive_unpack(const struct input_file *file, archive_member_handler *handler, void *user);
