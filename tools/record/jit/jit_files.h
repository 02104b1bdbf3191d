/* Finds the jitdumps and perf maps of the recorded processes, and puts them in the capture. One
 * thread at a time may call. */
#pragma once

#include <sys/stat.h>

#include "formats/perf_record.h"
#include "jit/tsc.h"
#include "record/capture/folder.h"
#include "symbols/modules/module.h"

struct jit_dump_file {
    int32_t pid;
    int fd;
    char *path;
    struct stat status; /* when it was opened */
};

struct jit_files {
    const struct folder *folder;
    bool moves;    /* the runtimes write them only because qprof asked, so none is left behind */
    time_t oldest; /* a map that was last written before this is of an earlier process */
    struct tsc_clock start;
    VEC(struct jit_dump_file) dumps;
    VEC(struct map_owner) owners;
    struct map owner_numbers;
};

/* Borrows `folder`. */
void jit_files_init(struct jit_files *files, const struct folder *folder, bool attached,
                    bool moves);
/* Copies the files, as far as they have been written. */
void jit_files_finish(struct jit_files *files);

/* Takes any record, with the module that it mapped or NULL, while its process may still run. */
void jit_files_apply(struct jit_files *files, const struct perf_record *record,
                     const struct module *module);
