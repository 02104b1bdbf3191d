#include "record/child.h"

#include <errno.h>
#include <stdlib.h>
#include <string.h>
#include <sys/prctl.h>
#include <sys/socket.h>
#include <sys/wait.h>
#include <unistd.h>

#include "record/guests.h"
#include "util/message.h"

enum {
    STATUS_CANNOT_RUN = 126,
    STATUS_NOT_FOUND = 127,
    STATUS_SIGNALLED = 128,
};

/* The socket closes on a successful exec, and otherwise carries the error. */
static _Noreturn void run_child(int socket, char *const *argv, const char *capture, int error_fd,
                                const sigset_t *mask)
{
    char go;

    guests_enable_layer(capture);
    if (read(socket, &go, 1) != 1)
        _exit(STATUS_CANNOT_RUN);
    if (error_fd >= 0)
        dup2(error_fd, STDERR_FILENO);
    sigprocmask(SIG_SETMASK, mask, NULL);
    execvp(argv[0], argv);

    int error = errno;
    send(socket, &error, sizeof(error), MSG_NOSIGNAL);
    _exit(error == ENOENT ? STATUS_NOT_FOUND : STATUS_CANNOT_RUN);
}

bool child_init(struct child *child, char *const *argv, const char *capture, int error_fd,
                const sigset_t *mask)
{
    int sockets[2] = {-1, -1};

    /* Yama lets a process read only its descendants' stacks, so orphans must stay ours. */
    prctl(PR_SET_CHILD_SUBREAPER, 1);
    signal(SIGCHLD, SIG_DFL);

    *child = (struct child){.pid = -1, .name = argv[0]};
    if (!socketpair(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0, sockets))
        child->pid = fork();
    if (!child->pid) {
        close(sockets[0]);
        run_child(sockets[1], argv, capture, error_fd, mask);
    }
    if (child->pid < 0) {
        message("%s: cannot start: %s", argv[0], strerror(errno));
        close(sockets[0]);
    }
    close(sockets[1]);
    child->socket = sockets[0];
    return child->pid > 0;
}

bool child_start(struct child *child)
{
    int error = 0;

    if (send(child->socket, "", 1, MSG_NOSIGNAL) != 1 ||
        read(child->socket, &error, sizeof(error)) < 0)
        error = errno;
    close(child->socket);
    if (error)
        message("%s: cannot run: %s", child->name, strerror(error));
    return !error;
}

/* Returns false while the program runs. */
static bool reap(const struct child *child, int *status)
{
    bool ended = false;
    int result;
    pid_t pid;

    while ((pid = waitpid(-1, &result, WNOHANG)) > 0) {
        if (pid == child->pid) {
            *status = result;
            ended = true;
        }
    }
    if (ended && !pid)
        message("%s: has ended, so what it left running is no longer sampled", child->name);
    return ended;
}

int child_wait(struct child *child, const sigset_t *signals)
{
    siginfo_t info;
    int status = 0;

    while (!reap(child, &status)) {
        /* A terminal sends its own signals to the program as well. */
        if (sigwaitinfo(signals, &info) > 0 && info.si_signo != SIGCHLD &&
            info.si_code != SI_KERNEL)
            kill(child->pid, info.si_signo);
    }
    if (!WIFSIGNALED(status))
        return WEXITSTATUS(status);
    message("%s: ended by a signal: %s", child->name, strsignal(WTERMSIG(status)));
    return STATUS_SIGNALLED + WTERMSIG(status);
}
