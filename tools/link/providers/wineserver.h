/* All that is particular to wineserver. Without fsync or ntsync every Windows wait and signal is a
 * request to it, so it stands between a game's threads. It borrows the lookup and the functions. */
#pragma once

#include "link/index/functions.h"
#include "link/index/lookup.h"
#include "link/providers/edge.h"

struct wineserver {
    const struct lookup *lookup;
    struct functions *functions;
    bool *threads; /* by thread: whether it is the server's */
};

void wineserver_init(struct wineserver *server, const struct lookup *lookup,
                     struct functions *functions);
void wineserver_finish(struct wineserver *server);

static inline bool wineserver_is(const struct wineserver *server, thread_id thread)
{
    return server->threads[thread];
}

/* Weighs a sleep's candidates, of which the first is nobody, by the protocol. */
void wineserver_weigh(const struct wineserver *server, const struct thread_state *sleep,
                      struct waker_candidate *candidates, size_t count);

/* The server also ends a wait whose time is up, and is then no more than the timer. That is so if
 * nobody ended the sleep of its own that this gives. NULL if the case cannot be that. */
const struct thread_state *wineserver_timer_sleep(const struct wineserver *server,
                                                  const struct thread_state *sleep,
                                                  thread_id waker);

/* Whether `waker` is the server, and the sleep was for its reply to anything but a wait. */
bool wineserver_replied(const struct wineserver *server, const struct thread_state *sleep,
                        thread_id waker);
