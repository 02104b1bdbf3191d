/* A thread can wait for another without being woken: it spins, or naps and looks again. This finds
 * such loops. A spin is known by the instructions that were sampled. */
#pragma once

#include "link/index/functions.h"
#include "link/index/lookup.h"
#include "link/providers/edge.h"

typedef VEC(struct wait) poll_list;

/* Fills an empty list. */
void polls_find(poll_list *polls, const struct lookup *lookup, struct functions *functions);

/* A thread's last loop to begin before `time_ns`, or NULL. */
const struct wait *polls_before(const poll_list *polls, thread_id thread, int64_t time_ns);
