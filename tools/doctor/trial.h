/* Runs the probe, alone, with the layer or under `qprof record`, in a temporary folder and with a
 * time limit. While the folder exists, a signal that ends qprof first ends the probe and removes
 * it. */
#pragma once

#include <signal.h>
#include <stdbool.h>

#include "import/sideband/clock_test.h"
#include "timeline/timeline.h"

/* What qprof promises for a GPU slice. */
#define TRIAL_TOLERANCE_NS 100000

enum trial_mode {
    TRIAL_BARE,
    TRIAL_WITH_LAYER,
    TRIAL_RECORDED,
};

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
void trial_init(struct trial *trial, struct trials *trials, enum trial_mode mode, const char *probe,
                const char *action, const char *argument);
void trial_finish(struct trial *trial);

/* Why it failed, in a few words, for the caller to free. */
char *trial_failure(const struct trial *trial);
/* The same for one with the layer. It runs the probe again without, to say whose fault that is. */
char *trial_blame(const struct trial *trial, struct trials *trials, const char *probe,
                  const char *action, const char *argument);

/* The rest of the next line of an output that has this start, for the caller to free, or NULL. It
 * moves `text` past the line. */
char *trial_next_line(const char **text, const char *start);

/* Returns false if no GPU was captured. Finish the zeroed `test` either way. */
bool trial_read_clock_test(const struct trial *trial, struct clock_test *test);
/* Prints nothing, and leaves the timeline empty if there is no capture. */
void trial_read_timeline(const struct trial *trial, struct timeline *timeline);
