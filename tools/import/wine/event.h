/* What a line of Wine's log says, whichever of fsync, esync, ntsync and wineserver is at work. */
#pragma once

#include "import/wine/line.h"
#include "util/strtab.h"

#define WINE_MAX_HANDLES 64 /* MAXIMUM_WAIT_OBJECTS */
#define WINE_NO_TIMEOUT UINT32_MAX

enum wine_event_kind {
    WINE_IGNORED,
    WINE_DAMAGED,
    WINE_WAIT,            /* `wait` */
    WINE_WAIT_END,        /* `result`, and `value` is the index of the handle, or the error */
    WINE_WAIT_ADDRESS,    /* the thread may go on to wait on the address `handle` */
    WINE_PORT_TIMEOUT,    /* the thread goes on to wait on a port for `value` ms */
    WINE_SIGNAL,          /* `signal`, `handle`, and `value` is a semaphore's count */
    WINE_SIGNAL_AND_WAIT, /* `handle` and `wait` */
    WINE_CLOSE,           /* `handle` */
    WINE_IDENTITY,        /* `handle` stands for the object that is `value` in all processes */
    WINE_READ,            /* `value` bytes from `handle` */
    WINE_READ_END,        /* `result`, and `value` is the bytes read, or the error */
    WINE_OPEN,            /* `text` is the path */
    WINE_OPEN_END,        /* `handle` */
    WINE_RENAME,          /* the thread `value` is now called `text` */
    WINE_LOAD,            /* `text` is the module's path */
};

/* Users' queries rely on these names. */
#define WINE_RESULTS(X)                                                                            \
    X(SUCCESS, "success")                                                                          \
    X(ABANDONED, "abandoned")                                                                      \
    X(TIMEOUT, "timeout")                                                                          \
    X(APC, "apc")                                                                                  \
    X(PENDING, "pending")                                                                          \
    X(END_OF_FILE, "end of file")                                                                  \
    X(ERROR, "error")                                                                              \
    X(UNKNOWN, "unknown")

enum wine_result {
#define X(id, name) WINE_RESULT_##id,
    WINE_RESULTS(X)
#undef X
};

/* The slice's name goes on with the handle. */
#define WINE_SIGNALS(X)                                                                            \
    X(SET, "Set event")                                                                            \
    X(PULSE, "Pulse event")                                                                        \
    X(RESET, "Reset event")                                                                        \
    X(SEMAPHORE, "Release semaphore")                                                              \
    X(MUTEX, "Release mutex")                                                                      \
    X(PACKET, "Post to port")                                                                      \
    X(ANY, "Signal")                                                                               \
    X(ALERT, "Wake thread")

enum wine_signal {
#define X(id, name) WINE_SIGNAL_##id,
    WINE_SIGNALS(X)
#undef X
};

struct wine_wait {
    uint64_t address;    /* what a wait without handles is on, if that is known */
    uint32_t timeout_ms; /* rounded up */
    uint32_t packets;    /* how many it takes at most, if the handle is a completion port */
    bool all, alertable;
    bool messages; /* the last handle is the thread's message queue */
    bool unended;  /* Wine logs no end of such a wait */
    uint8_t count; /* 0 for a wait for the thread's own alert */
    uint32_t handles[WINE_MAX_HANDLES];
};

/* Without the handles that it does not use. */
static inline size_t wine_wait_size(const struct wine_wait *wait)
{
    return offsetof(struct wine_wait, handles) + wait->count * sizeof(*wait->handles);
}

struct wine_event {
    enum wine_event_kind kind;
    bool inner; /* fsync's or esync's account of a call that the sync channel may have shown too */
    enum wine_result result;
    enum wine_signal signal;
    uint32_t value;
    uint64_t handle;
    struct cursor text; /* in Wine's quotes; borrowed from the line */
    struct wine_wait wait;
};

/* Sets only the fields that the kind has. */
void wine_event_parse(const struct wine_line *line, struct wine_event *event);

/* An event's text as UTF-8. */
string_id wine_event_text(const struct wine_event *event, struct strtab *strings);
