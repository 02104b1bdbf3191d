/* Names the code while the recording runs, so that a capture stands alone even if it is read early,
 * its recorder is killed, or a library is written over. It has a thread of its own, and reads only
 * symbol tables, so it holds up neither the unwinder nor the game. One other thread may call. */
#pragma once

#include <pthread.h>

#include "record/notes/notes_writer.h"

typedef VEC(struct name_query) query_list;

struct namer {
    struct notes_writer *notes;
    size_t asked_count; /* of the addresses in the notes */
    pthread_t thread;
    bool is_running;

    pthread_mutex_t lock;
    pthread_cond_t changed;
    bool stopping;
    query_list questions, answers;
};

/* Borrows `notes`. If the thread cannot start, all names wait for the end of the recording. */
void namer_init(struct namer *namer, struct notes_writer *notes);
void namer_finish(struct namer *namer);

/* Asks about the addresses that are new in the notes, and notes the answers so far. Call often. */
void namer_update(struct namer *namer);
