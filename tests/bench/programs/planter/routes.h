/* The ways in which the presenting thread comes to wait for a piece of work: by doing it, or by
 * handing it to other threads. Only one thread at a time may take a route. */
#pragma once

#include "work.h"

typedef void route_function(struct work work);

/* Starts the threads, which last as long as the process. */
void routes_init(void);
/* NULL if there is none of that name. */
route_function *route_find(const char *name);
