/* What a launcher leaves running. A process in which the layer records is the game, and is followed
 * to its end. Any other may be a game that is still loading, or a daemon, so it is followed only
 * while it is young, busy or waiting for a short timer, and not for long. */
#pragma once

#include "record/capture/folder.h"
#include "record/proc/proc.h"

typedef VEC(struct proc_stat) process_list;

/* Times are on CLOCK_BOOTTIME. */
struct orphans {
    const struct folder *folder;
    pid_t game;        /* 0 unless one is running */
    int64_t since_ns;  /* when the launcher or the last game ended, or the timers will */
    int64_t until_ns;  /* when the others will have been idle for long enough */
    process_list seen; /* at `seen_ns`, to tell which have been busy */
    int64_t seen_ns;
    bool has_read_timers;
    bool were_left; /* the recording ends without them */
};

/* Call once the launcher has ended. Borrows `folder`. */
void orphans_init(struct orphans *orphans, const struct folder *folder);
void orphans_finish(struct orphans *orphans);

/* Whether the recording should go on. Call often, having reaped those that ended. */
bool orphans_follow(struct orphans *orphans);
