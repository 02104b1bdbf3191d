/* Runs the probe, alone or under `qprof record`, in a temporary folder and with a time limit. While
 * the folder exists, a signal that ends qprof first ends the probe and removes it. */
#pragma once

#include <signal.h>
#include <stdbool.h>

struct trials {
    char *folder;
    unsigned count;
    sigset_t signals, old_mask;
};

struct trial {
    int status; /* as a shell would give it */
    bool timed_out;
    char *capture; /* the folder that the layer was given */
    char *output;  /* standard output and error, cut if they are long */
};

enum {
    TRIAL_CANNOT_RUN = 127,
};

/* Returns false if no folder could be made anywhere. */
bool trials_init(struct trials *trials);
void trials_finish(struct trials *trials);

/* `argument` may be NULL. */
void trial_init(struct trial *trial, struct trials *trials, bool recorded, const char *probe,
                const char *action, const char *argument);
void trial_finish(struct trial *trial);

/* Why it failed, in a few words, for the caller to free. */
char *trial_failure(const struct trial *trial);
