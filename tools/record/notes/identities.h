/* Notes the other ids that recorded threads go by: in their own PID namespace, and in Wine. Both
 * can be read only while the thread lives. One thread at a time may call. */
#pragma once

#include "record/notes/notes_writer.h"

struct identities {
    struct notes_writer *notes;
    VEC(struct unidentified) pending;
    struct map seen;      /* by tid */
    struct map wine_pids; /* of the processes that run Wine */
    bool has_wineserver;  /* one is being recorded */
};

/* Borrows `notes`. */
void identities_init(struct identities *identities, struct notes_writer *notes);
void identities_finish(struct identities *identities);

/* Takes any record, in order of time, with the module that it mapped or NULL. */
void identities_apply(struct identities *identities, const struct perf_record *record,
                      const struct module *module);

/* Reads the ids of new threads. Returns a wineserver that they use and that is not being recorded,
 * once, and otherwise 0. */
pid_t identities_update(struct identities *identities);
