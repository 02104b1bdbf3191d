/* The jitdumps and perf maps of an import. Each is read when samples first need it, since a
 * recording may know its process or its clock better, or else at the end. */
#pragma once

#include "timeline/timeline.h"
#include "util/file.h"

struct jit_input {
    char *path;
    struct input_file given; /* borrowed; empty for a file that the user did not name */
    int32_t pid;
    bool is_map, is_read;

    /* Of a dump, once it has been read. */
    int64_t start_ns; /* at or soon after its opening; 0 if it does not tell */
    int64_t good_ns;  /* of the last load before any damage */
    bool is_intact;
};

struct jit_inputs {
    struct timeline *timeline;
    VEC(struct jit_input) files;
};

/* What a recording knows of a dump. */
struct jitdump_clues {
    int32_t pid;
    int64_t opened_ns;  /* 0 if it is not known */
    double tsc_tick_ns; /* likewise */
};

/* Reads the files that are still unread, names JIT code in the stacks of sleeps, and says where
 * names are uncertain. */
void jit_inputs_finish(struct jit_inputs *inputs);

bool jit_file_is_dump(const struct input_file *file);
bool jit_file_is_map(const struct input_file *file);

/* Borrows the file's bytes. */
void jit_inputs_add(struct jit_inputs *inputs, struct input_file file, int32_t pid, bool as_map);
/* Takes note of a file that the user did not name. False, silently, unless it is of that kind. */
bool jit_inputs_offer_dump(struct jit_inputs *inputs, const char *path, int32_t pid);
bool jit_inputs_offer_map(struct jit_inputs *inputs, const char *path, int32_t pid);

/* The process's first file of that kind, which lasts until the next offer. Or NULL. */
const struct jit_input *jit_inputs_find(const struct jit_inputs *inputs, int32_t pid, bool as_map);

/* Reads the dumps that go by `pid`, as those of the process in `clues`. */
void jit_inputs_read_dumps(struct jit_inputs *inputs, int32_t pid,
                           const struct jitdump_clues *clues);
/* Reads all of a process's files. */
void jit_inputs_read_process(struct jit_inputs *inputs, int32_t pid);
