/* Without fsync or ntsync each of Wine's wake-ups passes through its server, which may have been
 * running before the recording. */
#pragma once

#include <sys/types.h>

/* The server that a running process is connected to, in whichever container, or 0. */
pid_t wineserver_of(pid_t client);
