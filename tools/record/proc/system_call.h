/* What /proc tells of a thread that is not running: where it stopped, and in which system call. */
#pragma once

#include "formats/notes_format.h"
#include "symbols/unwind/unwind_rule.h"

#define SYSTEM_CALL_NAME_SIZE 32
#define SYSTEM_CALL_FILE_SIZE 1024

struct system_call {
    long number; /* negative if the thread is in none */
    uint64_t arguments[6];
    uint64_t sp, pc;
};

struct sleep_reason {
    enum noted_cause cause;
    bool is_untimed;                  /* it has no timeout, so only another thread can end it */
    uint64_t object;                  /* as in NOTE_SLEEP */
    pid_t owner;                      /* likewise */
    char call[SYSTEM_CALL_NAME_SIZE]; /* empty if there is none */
    char file[SYSTEM_CALL_FILE_SIZE]; /* empty unless the call is on a file or a device */
};

/* `fd` is the thread's "syscall" file. Returns false if the thread is running, with errno 0, or if
 * it cannot be read. */
bool system_call_read(struct system_call *call, int fd);

/* The most that is left of the process's sleep on a timer, or 0 if it is in none. */
int64_t system_call_timer_ns(pid_t pid);

/* Numbers differ between the word sizes of one machine, so this needs the thread's `arch`. */
void system_call_explain(const struct system_call *call, const struct unwind_arch *arch, pid_t pid,
                         pid_t tid, struct sleep_reason *reason);
