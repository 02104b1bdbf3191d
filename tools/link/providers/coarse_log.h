/* A log of Wine's whose times are too coarse to place a wake-up still names who signalled a long
 * wait. */
#pragma once

#include "link/index/lookup.h"

/* 0 if it names none. */
thread_id coarse_log_waker(const struct lookup *lookup, const struct thread_state *sleep);
