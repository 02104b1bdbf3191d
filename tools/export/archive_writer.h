/* Writes files as a tar archive packed by gzip, which bug trackers take as an attachment. It holds
 * neither their owner nor where they were. */
#pragma once

#include "util/file.h"

struct archive_member {
    const char *name;
    const struct input_file *file;
};

/* They unpack into `folder`. Prints why it failed. */
bool archive_write_files(const struct output_file *out, const char *folder,
                         const struct archive_member *members, size_t count);
