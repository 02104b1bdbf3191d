/* Writes files as a tar archive packed by gzip, which bug trackers take as an attachment. It holds
 * neither their owner nor where they were. */
#pragma once

#include "util/bytes.h"
#include "util/file.h"

struct archive_writer {
    const char *path, *folder;
    struct archive *archive;
    uint64_t member_written;
    byte_buffer pending; /* most additions are one small record */
    bool failed;         /* after which nothing more is written */
};

/* The files unpack into `folder`, which it borrows. */
void archive_writer_init(struct archive_writer *writer, const struct output_file *out,
                         const char *folder);
/* Prints why and returns false if anything failed. */
bool archive_writer_finish(struct archive_writer *writer);

/* Exactly `size` bytes must follow. */
void archive_writer_begin_file(struct archive_writer *writer, const char *name, uint64_t size);
void archive_writer_add(struct archive_writer *writer, const void *bytes, size_t size);
