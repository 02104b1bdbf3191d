/* The work on one hitch, which blame.c and corrections.c share. */
#pragma once

#include "analysis/attribution/blame.h"

struct contribution {
    enum cause cause;
    struct executor executor;
    double ns;
    struct culprit culprit;
    bool inferred;
    const char *note;
};

struct attribution {
    struct blamer *blamer;
    struct analysis *analysis;
    struct hitch *hitch;
    double extra_ns;
    bool is_machine_busy;
    VEC(const struct frame_row *) neighbours;
    struct path path;
    struct costs own, own_executors, usual_path;
    VEC(struct contribution) contributions;
};

/* Corrects a contribution where what the capture shows is likely not what it seems. `unsampled_ns`
 * is the part of its time that has no stack. */
void correct_contribution(struct attribution *attribution, struct contribution *contribution,
                          double unsampled_ns);
/* The same for all of them together. */
void correct_contributions(struct attribution *attribution);
