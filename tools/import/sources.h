/* The files that the user's inputs stand for. A zeroed set is empty. */
#pragma once

#include "import/io/archive_reader.h"
#include "import/source.h"

struct sources {
    source_list list;
    struct unpack_totals unpacked;
};

/* Adds files, and those in folders and archives that qprof reads. One that holds nothing for qprof
 * costs only a warning. Prints why and returns false if one cannot be opened or is refused, or if
 * there are no sources at all. */
bool sources_add_all(struct sources *sources, const struct import_options *options);
/* The same for one path. */
bool sources_add(struct sources *sources, const char *path);
/* Adds bytes that the caller owns, as a file of that name. Returns false if no reader knows them.
 */
bool sources_add_bytes(struct sources *sources, const char *name, const void *bytes, size_t size);
void sources_finish(struct sources *sources);

/* The size of those that can be read in part. */
uint64_t sources_divisible_size(const struct sources *sources);
