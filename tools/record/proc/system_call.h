/* What /proc tells of a thread that is not running: where it stopped, and in which system call. */
#pragma once

#include "formats/notes_format.h"
#include "symbols/unwind/unwind_rule.h"

#define SYSTEM_CALL_FILE_SIZE 1024

struct system_call {
    long number; /* negative if the thread is in none */
    uint64_t arguments[6];
    uint64_t sp, pc;
};

struct sleep_reason {
    enum noted_cause cause;
    bool is_untimed;                  /* a futex wait that only another thread can end */
    char call[24];                    /* empty if there is none */
    char file[SYSTEM_CALL_FILE_SIZE]; /* empty unless the call is on a file or a device */
};

/* Opening the thread's file costs more than reading it, so keep it. -1 if that fails. */
int system_call_open(pid_t pid, pid_t tid);
/* Returns false if the thread is running, with errno 0, or if it cannot be read. */
bool system_call_read(struct system_call *call, int fd);

/* Numbers differ between the word sizes of one machine, so this needs the thread's `arch`. */
void system_call_explain(const struct system_call *call, const struct unwind_arch *arch, pid_t pid,
                         pid_t tid, struct sleep_reason *reason);
