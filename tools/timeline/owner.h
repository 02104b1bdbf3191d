/* Whose fault something is. Users' scripts rely on these names. */
#pragma once

#define OWNERS(X)                                                                                  \
    X(UNKNOWN, "unknown")                                                                          \
    X(GAME, "game")                                                                                \
    X(TRANSLATION, "translation") /* DXVK, vkd3d-proton or Zink */                                 \
    X(WINE, "wine")                                                                                \
    X(DRIVER, "driver")                                                                            \
    X(OVERLAY, "overlay")                                                                          \
    X(COMPOSITOR, "compositor")                                                                    \
    X(KERNEL, "kernel")                                                                            \
    X(PROCESS, "process")   /* another program */                                                  \
    X(HARDWARE, "hardware") /* clocks, heat or video memory */                                     \
    X(QPROF, "qprof")

enum owner {
#define X(id, name) OWNER_##id,
    OWNERS(X)
#undef X
    OWNER_COUNT
};

static inline const char *owner_name(enum owner owner)
{
    static const char *const names[] = {
#define X(id, name) name,
        OWNERS(X)
#undef X
    };

    return names[owner];
}
