/* The machine's processes, and the CPU time that each has taken. A process's clock is cheap to read
 * and open to any user, but there are too many to read them all often. So those that ran lately are
 * kept on a short list, which new ones join. */
#pragma once

#include "record/machine/shares.h"

struct watched_process {
    struct noted_thread thread; /* both ids are the process's */
    pid_t parent;
    clockid_t clock;
    struct program_name name;
    bool is_own; /* the game's or the recorder's */
    bool is_kernel, is_listed, is_gone, has_run, has_reaped;
    int64_t cpu_ns, read_ns;
    int64_t last_growth_ns;
    int64_t born_ns, active_ns, named_ns;

    /* A child's time passes to its parent when it is reaped. That shows the children which lived
     * between two readings, and the last moments of the others. */
    int64_t children_ns;         /* of that total, as much as has been accounted for */
    struct program_name heir_of; /* a child that was busy when it was last seen */
};

struct processes {
    const char *root;
    pid_t game, recorder;
    THREAD_TABLE(struct watched_process) table;
    tid_list active;
    int loadavg;
    pid_t probed_pid, last_pid;
    int64_t started_ns, listed_ns, probed_ns;
    bool has_gone, needs_listing;
    struct shares shares;
    pid_t busiest_own; /* in the last call */
};

/* Borrows `root`. */
void processes_init(struct processes *processes, const char *root, pid_t game, int64_t now_ns);
void processes_finish(struct processes *processes);

/* These put other programs' time into `shares`, and return all the time that they found, with the
 * game's. The machine was busy for `unexplained_ns` at most that nobody has been found for yet. */
int64_t processes_read_active(struct processes *processes, int64_t now_ns, int64_t unexplained_ns);
/* That time is taken to have begun at about `since_ns`. */
int64_t processes_read_all(struct processes *processes, int64_t since_ns, int64_t now_ns,
                           int64_t unexplained_ns);
/* Reads processes, the newest first, only until it has found `wanted_ns`. */
int64_t processes_read_some(struct processes *processes, int64_t since_ns, int64_t now_ns,
                            int64_t wanted_ns);

/* What the other sources need to know of a process that ran lately. */
struct active_process {
    pid_t pid;
    bool is_game; /* or one of its processes */
    struct program_name name;
};

typedef VEC(struct active_process) active_list;

/* Replaces the contents of `list`. The recorder is left out. */
void processes_list_active(const struct processes *processes, active_list *list);
