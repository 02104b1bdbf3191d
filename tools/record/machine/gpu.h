/* The game's GPU: who used it, and how it ran. A game opens every GPU to choose one, so its own is
 * the one that has done the most work for it. Of the others only the game's own files are read, and
 * nothing at all is read of one that sleeps. */
#pragma once

#include "record/machine/budget.h"
#include "record/machine/processes.h"

struct gpus {
    const char *root;
    VEC(struct gpu) devices;
    VEC(struct gpu_user) users;
    THREAD_TABLE(struct searched_process) searched;
    struct budget searches; /* of other programs' files */
    struct shares shares;
};

/* Borrows `root`. */
void gpus_init(struct gpus *gpus, const char *root);
void gpus_finish(struct gpus *gpus);

/* Reads what is due, so call it often. Returns whether the game's GPU is known. */
bool gpus_read(struct gpus *gpus, const active_list *processes, int64_t now_ns,
               reading_list *readings);
