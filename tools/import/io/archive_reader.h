/* Unpacks a tar, zip or 7z archive, or one file that is packed by gzip, zstd, xz or the like. A
 * member's path is only ever a label: its bytes go to a temporary file without a name. */
#pragma once

#include "util/file.h"

/* Inputs may unpack to this many times their size, or to UNPACK_ANY_RATIO_SIZE if that is more.
 * Logs shrink to about a fiftieth. */
#define UNPACK_MAX_RATIO 500
#define UNPACK_ANY_RATIO_SIZE (256 << 20)
#define UNPACK_MAX_MEMBERS 10000

#define UNPACK_TOO_TIGHT "packed more tightly than any real file"

enum packing {
    PACKING_NONE,
    PACKING_ONE_FILE,
    PACKING_ARCHIVE,
};

enum packing archive_packing(const struct input_file *file);

/* Bytes so far. All inputs share the limit, so that many small files cannot fill the disk either.
 */
struct unpack_totals {
    uint64_t packed, unpacked;
};

struct archive_reader;

/* Borrows both. */
struct archive_reader *archive_reader_create(const struct input_file *file,
                                             struct unpack_totals *totals);
void archive_reader_destroy(struct archive_reader *reader);

/* Gives the next regular file, and of one that is cut off what there is. The caller finishes it and
 * frees `path`, which reads ARCHIVE/MEMBER, or is the packed file's own. Returns false at the end,
 * and then prints what went wrong. */
bool archive_reader_next(struct archive_reader *reader, struct input_file *member, char **path);
/* Whether it has passed a limit, or found no room to unpack. */
bool archive_reader_refuses(const struct archive_reader *reader);
