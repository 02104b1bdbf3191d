/* Where a frame's time can go. Users' scripts rely on these names. */
#pragma once

#define CAUSES(X)                                                                                  \
    X(CPU, "cpu")                                                                                  \
    X(GPU, "gpu")                                                                                  \
    X(COMPILE, "compile")                                                                          \
    X(PRESENT, "present")                                                                          \
    X(IO, "io")                                                                                    \
    X(PREEMPTED, "preempted")                                                                      \
    X(SYNC, "sync")                                                                                \
    X(BLOCKED, "blocked")                                                                          \
    X(UNKNOWN, "unknown")

enum cause {
#define X(id, name) CAUSE_##id,
    CAUSES(X)
#undef X
    CAUSE_COUNT
};

static inline const char *cause_name(enum cause cause)
{
    static const char *const names[] = {
#define X(id, name) name,
        CAUSES(X)
#undef X
    };

    return names[cause];
}
