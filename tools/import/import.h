/* Fills a timeline from the user's inputs: capture folders, archives and files, told apart by
 * content. */
#pragma once

#include "import/base/reader.h"

/* Prints what went wrong and returns false if an input cannot be opened or is refused, or if none
 * gave anything. */
bool import_inputs(struct timeline *timeline, const struct import_options *options);
/* The same for files that are open already. It does not use the paths in `options`. */
struct sources;
bool import_sources(struct timeline *timeline, const struct sources *sources,
                    const struct import_options *options);

/* For the path of an output: prints why and returns false if any file but an earlier output is
 * there. */
bool import_may_replace(const char *path);
