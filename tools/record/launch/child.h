/* The program that is recorded. It is made first and let go later, so that sampling can be set up
 * in between. */
#pragma once

#include <signal.h>
#include <stdbool.h>
#include <sys/types.h>

struct child {
    pid_t pid;
    int socket;
    const char *name;
    bool has_ended;
    int status;           /* then, as a shell would give it */
    bool was_interrupted; /* a signal has asked for the end */
};

/* It starts with the signal mask `mask`, and with `error_fd` as its standard error unless that is
 * -1. Call before making any thread. Prints why it failed. */
bool child_init(struct child *child, char *const *argv, int error_fd, const sigset_t *mask);

/* Lets it run. If it cannot, prints why and returns false. Call child_wait() either way. */
bool child_start(struct child *child);

/* Waits a moment, passes on the blocked `signals` to the process `to` unless that is 0, and reaps
 * all children that have ended. */
void child_wait(struct child *child, const sigset_t *signals, pid_t to);

/* Makes this process the program, with no recorder. Returns a status only if it cannot be run. */
int child_exec(char *const *argv, const sigset_t *mask);

/* Calls a function in a process of its own, which any of the blocked `signals` ends at once.
 * Returns false if one did. */
bool child_run_apart(void (*run)(const char *), const char *argument, const sigset_t *signals);
