/* The time in which the player waits and does not play: start-up, and loading screens. */
#pragma once

#include "report/findings.h"

/* Users' scripts rely on these names. */
#define LOAD_PLACES(X)                                                                             \
    X(LAUNCH, "launch") /* before the first frame */                                               \
    X(START, "start")                                                                              \
    X(MIDDLE, "middle")                                                                            \
    X(END, "end")

enum load_place {
#define X(id, name) LOAD_##id,
    LOAD_PLACES(X)
#undef X
};

/* One owner's part of a critical path. */
struct owner_part {
    enum owner owner;
    double ms;
    struct ranking functions;
};

struct load {
    enum load_place place;
    const struct frame_row *first_row, *last_row; /* NULL for LOAD_LAUNCH */
    int64_t begin_ns, end_ns;
    double longest_ms;             /* of its frames */
    VEC(struct owner_part) owners; /* the costliest first */
};

/* In order of time. The launch is among them only if the capture holds the program's start. */
typedef VEC(struct load) load_list;

const char *load_place_name(enum load_place place);

static inline double load_ms(const struct load *load)
{
    return (double)(load->end_ns - load->begin_ns) / 1e6;
}
