#include "record/launch/child.h"

#include <errno.h>
#include <stdlib.h>
#include <string.h>
#include <sys/prctl.h>
#include <sys/socket.h>
#include <sys/wait.h>
#include <unistd.h>

#include "util/message.h"
#include "util/time.h"

#define WAIT_NS (100 * NS_PER_MS)

enum {
    STATUS_CANNOT_RUN = 126,
    STATUS_NOT_FOUND = 127,
    STATUS_SIGNALLED = 128,
};

static int status_of_exec(int error)
{
    return error == ENOENT ? STATUS_NOT_FOUND : STATUS_CANNOT_RUN;
}

/* The socket closes on a successful exec, and otherwise carries the error. The program also starts
 * if the recorder dies before it has said so. */
static _Noreturn void run_child(int socket, char *const *argv, int error_fd, const sigset_t *mask)
{
    char go;

    recv(socket, &go, 1, 0);
    if (error_fd >= 0)
        dup2(error_fd, STDERR_FILENO);
    sigprocmask(SIG_SETMASK, mask, NULL);
    execvp(argv[0], argv);

    int error = errno;
    send(socket, &error, sizeof(error), MSG_NOSIGNAL);
    _exit(status_of_exec(error));
}

int child_exec(char *const *argv, const sigset_t *mask)
{
    const struct timespec at_once = {0};
    sigset_t ours;

    /* A write that failed may have left one of these waiting, which would end the program. */
    sigemptyset(&ours);
    sigaddset(&ours, SIGPIPE);
    sigaddset(&ours, SIGXFSZ);
    while (sigtimedwait(&ours, NULL, &at_once) > 0)
        continue;
    prctl(PR_SET_CHILD_SUBREAPER, 0);
    sigprocmask(SIG_SETMASK, mask, NULL);
    execvp(argv[0], argv);

    int error = errno;
    message("%s: cannot run: %s", argv[0], strerror(error));
    return status_of_exec(error);
}

bool child_init(struct child *child, char *const *argv, int error_fd, const sigset_t *mask)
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
        run_child(sockets[1], argv, error_fd, mask);
    }
    if (child->pid < 0) {
        message("cannot sample: cannot start a process: %s", strerror(errno));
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

static void reap(struct child *child)
{
    int result;

    for (pid_t pid; (pid = waitpid(-1, &result, WNOHANG)) > 0;) {
        if (pid != child->pid)
            continue;
        child->has_ended = true;
        child->status =
            WIFSIGNALED(result) ? STATUS_SIGNALLED + WTERMSIG(result) : WEXITSTATUS(result);
        if (WIFSIGNALED(result))
            message("%s: ended by a signal: %s", child->name, strsignal(WTERMSIG(result)));
    }
}

/* Returns false if none came in time. */
static bool take_signal(struct child *child, const sigset_t *signals, pid_t to, long timeout_ns)
{
    siginfo_t info;

    if (sigtimedwait(signals, &info, &(struct timespec){.tv_nsec = timeout_ns}) < 0)
        return false;
    if (info.si_signo == SIGCHLD)
        return true;
    child->was_interrupted = true;
    /* A terminal sends its own signals to the program as well. */
    if (to && info.si_code != SI_KERNEL)
        kill(to, info.si_signo);
    return true;
}

void child_wait(struct child *child, const sigset_t *signals, pid_t to)
{
    take_signal(child, signals, to, WAIT_NS);
    reap(child);
    /* The signal that ended it may be waiting here too, and is not meant for what comes next. */
    while (child->has_ended && take_signal(child, signals, to == child->pid ? 0 : to, 0))
        continue;
}

bool child_run_apart(void (*run)(const char *), const char *argument, const sigset_t *signals)
{
    signal(SIGCHLD, SIG_DFL);

    pid_t pid = fork();
    if (!pid) {
        prctl(PR_SET_PDEATHSIG, SIGKILL);
        run(argument);
        _exit(EXIT_SUCCESS);
    }
    while (pid > 0 && !waitpid(pid, NULL, WNOHANG)) {
        int number = sigwaitinfo(signals, NULL);
        if (number > 0 && number != SIGCHLD) {
            kill(pid, SIGKILL);
            return false;
        }
    }
    return true;
}
