/* The work on one hitch, which blame.c and doubts.c share. */
#pragma once

#include "analysis/blame.h"

struct suspect {
    enum cause cause;
    struct place place;
    double ns;
    struct culprit culprit;
    bool inferred;
    const char *note;
};

struct inquiry {
    struct blamer *blamer;
    struct walker *walker;
    struct hitch *hitch;
    double extra_ns;
    bool is_machine_busy;
    VEC(const struct frame_row *) neighbours;
    struct path path;
    struct costs own, own_places, usual_path;
    VEC(struct suspect) suspects;
};

/* Corrects a suspect where what the capture shows is likely not what it seems. `unsampled_ns` is
 * the part of its time that has no stack. */
void doubt_suspect(struct inquiry *inquiry, struct suspect *suspect, double unsampled_ns);
/* The same for all of them together. */
void doubt_suspects(struct inquiry *inquiry);
