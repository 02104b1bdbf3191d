/* The findings that a report opens with: all that is wrong with a run, in one ranked list.
 *
 * They are ranked by how much older each made the picture on the screen. A frame that stays for
 * `ms` instead of `usual_ms` shows a picture that is (ms - usual_ms) / 2 older on average, for
 * `ms`. So a long frame counts by its square, and a lasting fault by how long it lasted. */
#pragma once

#include "report/findings.h"

/* Users' scripts rely on these names. */
#define FINDING_KINDS(X)                                                                           \
    X(FREEZE, "freeze")     /* the last frame never ended */                                       \
    X(HITCHES, "hitches")   /* of one culprit */                                                   \
    X(SLOWDOWN, "slowdown") /* or several, of one culprit */                                       \
    X(DISPLAY, "display")   /* even presents were displayed unevenly */                            \
    X(UNEVEN, "uneven")     /* long and short frames take turns */                                 \
    X(SETUP, "setup")                                                                              \
    X(LIMIT, "limit") /* what ordinary frames spend most on */

enum finding_kind {
#define X(id, name) FINDING_##id,
    FINDING_KINDS(X)
#undef X
};

/* Something that the capture cannot tell, and how to get it next time. */
struct caveat {
    const char *id, *what, *remedy;
    bool bears_on_verdict;
};

/* Something that was wrong for the whole run. */
struct setup_fault {
    const char *id, *text;
    const struct advice *advice;
    enum owner owner;
    double frame_ms; /* what it was measured to add to an ordinary frame, or NAN */
    bool slows_gpu;  /* it is why GPU work takes so long */
};

typedef VEC(struct setup_fault) setup_list;

#define MOST_FINDING_FRAMES 20

struct finding {
    enum finding_kind kind;
    double impact_ms; /* how much older it made the picture, on average over all of the play */
    double lost_ms;   /* what it added to the run */
    size_t count;     /* of hitches, of slowdowns, or else of frames */

    /* That of the worst hitch or slowdown, whose path it borrows. The other kinds have no row. */
    struct hitch blame;
    const struct group *group;       /* for FINDING_HITCHES */
    const struct slowdown *slowdown; /* the worst, for FINDING_SLOWDOWN */
    const struct setup_fault *fault; /* for FINDING_SETUP */

    VEC(const struct frame_row *) rows; /* the worst first, and MOST_FINDING_FRAMES at most */
    VEC(struct caveat) caveats;         /* that could change this answer */
};

typedef VEC(struct finding) finding_list;

/* One that is not known to cost anything cannot be ranked, and stands beside the verdict. */
static inline bool finding_is_ranked(const struct finding *finding)
{
    return !finding->fault || finding->impact_ms > 0;
}

const char *finding_kind_name(enum finding_kind kind);
