/* The files that the user's inputs stand for, each open and with the reader that knows it. A zeroed
 * set is empty. */
#pragma once

#include "import/import.h"

struct source {
    char *path;
    struct input_file file;
    const struct reader *reader;
    size_t input;   /* index of the user's path that led here */
    bool is_repeat; /* as in `qprof convert cap cap/perf.data` */
};

struct sources {
    VEC(struct source) list;
    size_t input_count;
    struct map seen;        /* by inode */
    uint64_t unpack_budget; /* so `sources` must not move */
};

/* Adds a file, or those in a folder or an archive that qprof reads. Prints why and returns false if
 * there are none. */
bool sources_add(struct sources *sources, const char *path);
/* The same for each of the paths, also after one has failed. */
bool sources_add_all(struct sources *sources, const struct import_options *options);
/* Adds bytes that the caller owns, as a file of that name. Returns false if no reader knows them.
 */
bool sources_add_bytes(struct sources *sources, const char *name, const void *bytes, size_t size);
void sources_finish(struct sources *sources);
