/* A thread can wait for another without being woken: it spins, or naps and looks again. Such a loop
 * is taken to have waited for the last thread that was busy all through it and stopped just before
 * it ended. A spin is known only by the names on its stack. */
#pragma once

#include "link/index/functions.h"
#include "link/index/lookup.h"

struct poll {
    int64_t begin_ns, done_ns; /* when the loop began, and when the other thread stopped */
    thread_id thread, awaited;
};

typedef VEC(struct poll) poll_list;

/* Fills an empty list. */
void polls_find(poll_list *polls, const struct lookup *lookup, struct functions *functions);

/* A thread's last loop to begin before `time_ns`, or NULL. */
const struct poll *polls_before(const poll_list *polls, thread_id thread, int64_t time_ns);
