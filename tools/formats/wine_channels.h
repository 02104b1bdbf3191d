/* The WINEDEBUG value that gives a log which qprof can use. Wine ignores channels that it lacks.
 *
 * +server would name Linux's thread ids too, but it writes out each process's environment. */
#pragma once

#define WINE_CHANNELS                                                                              \
    "+timestamp,+microsecs,+pid,+tid,+threadname,+loaddll,+fsync,+esync,+sync,+file"
