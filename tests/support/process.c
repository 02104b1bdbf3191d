#include "environment.h"
#include "test.h"

#include <errno.h>
#include <fcntl.h>
#include <grp.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/prctl.h>
#include <sys/socket.h>
#include <sys/wait.h>
#include <time.h>
#include <unistd.h>

#define DEFAULT_TIMEOUT_S 120
#define GRACE_S 1
#define POLL_US 2000
#define NOBODY 65534

static double now_s(void)
{
    struct timespec now;

    clock_gettime(CLOCK_MONOTONIC, &now);
    return (double)now.tv_sec + (double)now.tv_nsec * 1e-9;
}

static bool has_ended(struct process *process)
{
    int status;

    if (!process->ended && waitpid(process->pid, &status, WNOHANG) == process->pid) {
        process->ended = true;
        process->status = WIFEXITED(status) ? WEXITSTATUS(status) : 128 + WTERMSIG(status);
    }
    return process->ended;
}

static void stop(void *data)
{
    struct process *process = data;

    if (process->socket >= 0)
        close(process->socket);
    if (!has_ended(process)) {
        /* Politely first, so that an X server removes its socket. */
        kill(-process->pid, SIGTERM);
        for (double end_s = now_s() + GRACE_S; !has_ended(process) && now_s() < end_s;)
            usleep(POLL_US);
    }
    kill(-process->pid, SIGKILL);
    if (!process->ended)
        waitpid(process->pid, NULL, 0);
}

static _Noreturn void fail_showing_output(const struct process *process, const char *what)
{
    fail_test("%s %s\n--- standard output\n%.8000s\n--- standard error\n%.16000s", process->name,
              what, scratch_read(process->out_path, NULL), scratch_read(process->err_path, NULL));
}

/* The build folder may lie under one that is closed to other users, such as /root. */
static const char *copy_build_folder(void)
{
    static const char script[] =
        "mkdir \"$1\" && cd \"$0\" && for part in bin lib lib32 share tests/lib "
        "tests/libexec tests/share; do [ ! -d $part ] || "
        "cp -R --parents $part \"$1\" || exit; done; chmod -R a+rX \"$1\"";
    const char *copy = scratch_path("build");

    if (access(copy, F_OK) != 0)
        run_ok(&(struct command){.argv = LIST("sh", "-c", script, BUILD_DIR, copy)});
    return copy;
}

static const char *const *relocate(const char *const *list, const char *build_dir)
{
    size_t count = 0;

    while (list[count])
        count++;
    const char **moved = scratch_alloc((count + 1) * sizeof(*moved));
    for (size_t i = 0; i < count; i++) {
        const char *done = "", *rest = list[i], *found;
        while ((found = strstr(rest, BUILD_DIR "/"))) {
            done = scratch_printf("%s%.*s%s", done, (int)(found - rest), rest, build_dir);
            rest = found + strlen(BUILD_DIR);
        }
        moved[i] = scratch_printf("%s%s", done, rest);
    }
    return moved;
}

static _Noreturn void become(const char *const *argv, const char *const *env, const int fds[3],
                             bool drop_root)
{
    bool ok = setpgid(0, 0) == 0 && chdir(scratch_dir()) == 0;

    for (int fd = 0; fd < 3; fd++)
        ok = ok && dup2(fds[fd], fd) == fd;
    if (drop_root)
        ok = ok && setgroups(0, NULL) == 0 && setgid(NOBODY) == 0 && setuid(NOBODY) == 0;

    /* A shell ignores some of these in what it runs in the background, and exec keeps that. */
    for (int number = 1; number < NSIG; number++)
        signal(number, SIG_DFL);
    prctl(PR_SET_PDEATHSIG, SIGKILL);
    if (ok)
        execvpe(argv[0], (char *const *)argv, (char *const *)env);
    dprintf(STDERR_FILENO, "%s: %s\n", argv[0], strerror(errno));
    _exit(127);
}

struct process *process_start(const struct command *command)
{
    const char *const *argv = command->argv, *const *env = environment_for(command);
    bool drop_root = command->unprivileged && geteuid() == 0;

    if (drop_root) {
        const char *build_dir = copy_build_folder();
        argv = relocate(argv, build_dir);
        env = relocate(env, build_dir);
    }

    struct process *process = scratch_alloc(sizeof(*process));
    process->name = scratch_printf("%s", argv[0]);
    process->out_path = scratch_unique_path("stdout");
    process->err_path = scratch_unique_path("stderr");
    process->deadline_s = now_s() + (command->timeout_s ? command->timeout_s : DEFAULT_TIMEOUT_S);

    int ends[2] = {-1, -1};
    int fds[3] = {
        open("/dev/null", O_RDONLY | O_CLOEXEC),
        open(process->out_path, O_WRONLY | O_CREAT | O_APPEND | O_CLOEXEC, 0644),
        open(process->err_path, O_WRONLY | O_CREAT | O_APPEND | O_CLOEXEC, 0644),
    };
    if (command->input) {
        assert_int_equal(socketpair(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0, ends), 0);
        dup3(ends[1], fds[0], O_CLOEXEC);
        dup3(ends[1], fds[1], O_CLOEXEC);
        close(ends[1]);
    }
    process->socket = ends[0];

    process->pid = fork();
    if (process->pid == 0)
        become(argv, env, fds, drop_root);
    for (int i = 0; i < 3; i++)
        close(fds[i]);
    if (process->pid < 0)
        fail_test("fork: %s", strerror(errno));

    /* On both sides of the fork, so that the group exists whichever runs first. */
    setpgid(process->pid, process->pid);
    scratch_defer(stop, process);
    return process;
}

bool process_is_running(struct process *process)
{
    if (!has_ended(process) && now_s() > process->deadline_s)
        fail_showing_output(process, "timed out");
    return !process->ended;
}

const char *process_await_output(struct process *process, const char *text)
{
    for (;;) {
        bool too_late = has_ended(process) || now_s() > process->deadline_s;

        /* In a scope of its own, so that a long wait does not pile up copies. */
        scratch_begin(NULL);
        bool printed = strstr(scratch_read(process->out_path, NULL), text);
        scratch_end(NULL);
        if (printed)
            return scratch_read(process->out_path, NULL);
        if (too_late)
            fail_showing_output(process, scratch_printf("never printed \"%s\"", text));
        usleep(POLL_US);
    }
}

void process_signal(struct process *process, int signal)
{
    if (process->ended)
        fail_showing_output(process, "has ended already");
    assert_int_equal(kill(process->pid, signal), 0);
}

void process_signal_group(struct process *process, int signal)
{
    assert_int_equal(kill(-process->pid, signal), 0);
}

struct process *process_wait(struct process *process)
{
    while (process_is_running(process))
        usleep(POLL_US);
    process->out = scratch_read(process->out_path, NULL);
    process->err = scratch_read(process->err_path, NULL);

    /* A report ends a process with status 1, which a test may be expecting for another reason. */
    if (strstr(process->err, "Sanitizer:") || strstr(process->err, ": runtime error: "))
        fail_showing_output(process, "has a sanitizer's report");
    return process;
}

struct process *run(const struct command *command)
{
    return process_wait(process_start(command));
}

struct process *run_ok(const struct command *command)
{
    struct process *process = run(command);

    if (process->status != 0)
        fail_showing_output(process, scratch_printf("ended with status %d", process->status));
    return process;
}

double number_after(const char *text, const char *key)
{
    const char *found = strstr(text, key);
    char *end;

    if (found) {
        double number = strtod(found + strlen(key), &end);
        if (end != found + strlen(key))
            return number;
    }
    fail_test("no number follows \"%s\" in:\n%s", key, text);
}

size_t count_occurrences(const char *text, const char *part)
{
    size_t count = 0;

    for (; (text = strstr(text, part)); text += strlen(part))
        count++;
    return count;
}
