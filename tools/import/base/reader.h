/* The interface of an input format's reader. Readers meet only in the timeline and in what
 * `struct import_options` shares, and say what they need of it, so that none knows another. */
#pragma once

#include "timeline/timeline.h"
#include "util/file.h"

struct module;

struct import_options {
    const char *const *paths;
    size_t path_count;
    const char *const *symbol_folders; /* hold the user's own binaries and debug files */
    size_t symbol_folder_count;
    /* As in struct names. */
    void (*observe_address)(void *user, const struct module *module, uint64_t offset);
    void *observer;

    /* import_inputs() sets these, for the readers to share. */
    struct names *names;
    struct jit_inputs *jit;
    bool *refused; /* a reader sets it for a file past a limit, of which a part would mislead */
};

/* What one input can tell the reader of another. */
enum input_data {
    INPUT_CONTAINER_IDS = 1 << 0, /* what threads in a container are called outside it */
    INPUT_SYMBOLS = 1 << 1,       /* the names of addresses */
    INPUT_CLOCKS = 1 << 2,        /* readings of the host's clocks */
    INPUT_CALLS = 1 << 3,         /* Vulkan calls and frames */
    INPUT_JIT_CODE = 1 << 4,
    INPUT_THREADS = 1 << 5,  /* which process each thread is of */
    INPUT_SCHEDULE = 1 << 6, /* samples and switches; whoever needs it gets the threads' states */
    INPUT_WINE_IDS = 1 << 7,
    INPUT_FRAMES = 1 << 8, /* without the calls */
};

struct reader {
    bool (*recognises)(const struct input_file *file);
    /* Reads all that can be saved, and prints a message about the rest. Returns false if nothing
     * could be. */
    bool (*read)(struct timeline *timeline, const struct input_file *file,
                 const struct import_options *options);

    /* Masks of enum input_data. A file is read after all those that give what it needs, and
     * otherwise in any order. */
    unsigned needs, gives;

    /* The rest is optional. */
    bool reads_excerpts; /* it skips what the timeline does not want */
    bool is_text;        /* so a copy may have been saved in another form */
    size_t header_size;  /* which the recorder rewrites as it goes on */
    /* A time that no other run's file has, or 0. */
    int64_t (*start_ns)(const struct input_file *file);
    /* Whether the file was made from `other`, of any format, and so has the same events. */
    bool (*is_made_from)(const struct input_file *file, const struct input_file *other);
    /* For a format in which only the name tells two processes' files apart. */
    int32_t (*pid_in_name)(const char *path);
    /* For a file that it does not recognise: what that lacks if it is of this format, or NULL. */
    const char *(*flaw)(const struct input_file *file);
};
