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
};

/* It starts with the signal mask `mask`, and with `error_fd` as its standard error unless that is
 * -1. Call before making any thread. Prints why it failed. */
bool child_init(struct child *child, char *const *argv, const char *capture, int error_fd,
                const sigset_t *mask);

/* Lets it run. If it cannot, prints why and returns false. Call child_wait() either way. */
bool child_start(struct child *child);

/* Passes on those of the blocked `signals` that were meant for the program, until it ends.
 * Returns its exit status as a shell would give it. */
int child_wait(struct child *child, const sigset_t *signals);
