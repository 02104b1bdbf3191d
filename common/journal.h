/* How the programs that share a capture folder tell each other what to keep: a file there, to which
 * any may append and which all follow. One thread at a time may use a journal. */
#pragma once

#include <sys/types.h>

#include "common/owned_file.h"

#define JOURNAL_NAME "qprof.control"

enum journal_kind {
    JOURNAL_START = 1,
    JOURNAL_STOP = 2,
    JOURNAL_SAVE = 3,
    JOURNAL_HITCH = 4,    /* the only one with a span */
    JOURNAL_NEAR_CAP = 5, /* from now on, only hitches are kept */
};

/* Its size divides a disk's block, so a full disk cannot leave half of one. */
struct journal_entry {
    uint64_t kind;
    int64_t time_ns;
    int64_t begin_ns, end_ns;
};

/* A zeroed one is closed, reads as empty, and takes nothing. */
struct journal {
    struct owned_file file;
    off_t offset;
};

/* Makes the file if there is none. */
bool journal_open(struct journal *journal, const char *folder);
void journal_close(struct journal *journal);

bool journal_append(struct journal *journal, const struct journal_entry *entry);
/* Returns false when all have been read. */
bool journal_next(struct journal *journal, struct journal_entry *entry);
