/* Fills a timeline from the user's inputs: capture folders, archives and files, told apart by
 * content. */
#pragma once

#include <stdbool.h>
#include <stddef.h>

#include "timeline/timeline.h"
#include "util/file.h"

struct module;

struct import_options {
    const char *const *paths;
    size_t path_count;
    const char *const *symbol_folders; /* hold the user's own binaries and debug files */
    size_t symbol_folder_count;
    /* As in struct names. */
    void (*observe_place)(void *user, const struct module *module, uint64_t offset);
    void *observer;

    /* import_inputs() sets these, for the readers to share. */
    struct names *names;
    struct jit_inputs *jit;
    bool *refused; /* a reader sets it for a file past a limit, of which a part would mislead */
};

/* One input format. */
struct reader {
    bool (*recognises)(const struct input_file *file);
    /* Reads all that can be saved, and prints a message about the rest. Returns false if nothing
     * could be. */
    bool (*read)(struct timeline *timeline, const struct input_file *file,
                 const struct import_options *options);
};

/* Prints what went wrong and returns false if an input cannot be opened or is refused, or if none
 * gave anything. */
bool import_inputs(struct timeline *timeline, const struct import_options *options);
/* The same for files that are open already. It does not use the paths in `options`. */
struct sources;
bool import_sources(struct timeline *timeline, const struct sources *sources,
                    const struct import_options *options);

/* NULL if no reader knows the file. */
const struct reader *import_find_reader(const struct input_file *file);

/* For the path of an output: prints why and returns false if any file but an earlier output is
 * there. */
bool import_may_replace(const char *path);
