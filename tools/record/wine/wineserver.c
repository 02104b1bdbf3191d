#include "record/wine/wineserver.h"

#include <string.h>

#include "record/proc/proc.h"
#include "util/map.h"

#define SERVER_NAME "wineserver"

/* By inode. The standard streams are shared with all that one shell started, and are left out. */
static struct map pipes_of(pid_t pid)
{
    tid_list fds = proc_numbers("/proc/%d/fd", (int)pid);
    struct map pipes = {0};

    vec_foreach (fd, &fds) {
        uint64_t inode = *fd > 2 ? proc_pipe_inode(pid, *fd) : 0;
        if (inode)
            map_put(&pipes, inode, 0, true);
    }
    vec_finish(&fds);
    return pipes;
}

static bool holds_any(pid_t pid, const struct map *pipes)
{
    tid_list fds = proc_numbers("/proc/%d/fd", (int)pid);
    bool found = false;

    vec_foreach (fd, &fds)
        found = found || map_get(pipes, proc_pipe_inode(pid, *fd), 0);
    vec_finish(&fds);
    return found;
}

/* Each thread talks to the server through pipes of its own. */
pid_t wineserver_of(pid_t client)
{
    struct map pipes = pipes_of(client);
    tid_list pids = pipes.count ? proc_numbers("/proc") : (tid_list){0};
    pid_t server = 0;
    char name[sizeof(SERVER_NAME)];

    vec_foreach (pid, &pids) {
        if (!server && proc_read(name, sizeof(name), "/proc/%d/comm", (int)*pid) > 0 &&
            !strcmp(name, SERVER_NAME) && holds_any(*pid, &pipes))
            server = *pid;
    }
    vec_finish(&pids);
    map_finish(&pipes);
    return server;
}
