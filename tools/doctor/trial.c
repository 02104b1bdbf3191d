#include "doctor/trial.h"

#include <dirent.h>
#include <fcntl.h>
#include <ftw.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/wait.h>
#include <unistd.h>

#include "doctor/probe/protocol.h"
#include "import/import.h"
#include "record/capture/folder.h"
#include "record/launch/injection.h"
#include "record/proc/proc.h"
#include "util/alloc.h"
#include "util/message.h"
#include "util/time.h"

#define TIME_LIMIT_S 20
#define MAX_OUTPUT (1u << 16)
#define STATUS_SIGNALLED 128

bool trials_init(struct trials *trials)
{
    static const int awaited[] = {SIGCHLD, SIGINT, SIGTERM, SIGHUP, SIGPIPE};
    const char *places[] = {getenv("TMPDIR"), "/tmp", getenv("HOME"), "."};
    struct sigaction action;

    *trials = (struct trials){0};
    signal(SIGCHLD, SIG_DFL);
    sigemptyset(&trials->signals);
    for (size_t i = 0; i < ARRAY_SIZE(awaited); i++) {
        if (!sigaction(awaited[i], NULL, &action) && action.sa_handler != SIG_IGN)
            sigaddset(&trials->signals, awaited[i]);
    }
    sigprocmask(SIG_BLOCK, &trials->signals, &trials->old_mask);

    for (size_t i = 0; i < ARRAY_SIZE(places) && !trials->folder; i++) {
        if (!places[i] || !*places[i])
            continue;
        char *pattern = xasprintf("%s/qprof-doctor-XXXXXX", places[i]);
        if (mkdtemp(pattern))
            trials->folder = pattern;
        else
            free(pattern);
    }
    return trials->folder;
}

static int remove_entry(const char *path, const struct stat *status, int kind, struct FTW *place)
{
    (void)status, (void)kind, (void)place;
    remove(path);
    return 0;
}

void trials_finish(struct trials *trials)
{
    if (trials->folder)
        nftw(trials->folder, remove_entry, 4, FTW_DEPTH | FTW_PHYS);
    free(trials->folder);
    trials->folder = NULL;
    sigprocmask(SIG_SETMASK, &trials->old_mask, NULL);
}

/* The user's settings could leave this short capture empty. Those in files are overridden. */
static void forget_settings(void)
{
    static const char *const limiting[] = {"QPROF_KEEP_HITCHES", "QPROF_PAUSED", "QPROF_DELAY",
                                           "QPROF_DURATION", "QPROF_MAX_SIZE"};

    for (char **entry = environ; *entry;) {
        char *name = xasprintf("%.*s", (int)strcspn(*entry, "="), *entry);
        bool is_setting = !strcmp(name, "QPROF") ||
                          (!strncmp(name, "QPROF_", 6) && strcmp(name, "QPROF_DISABLE") != 0);

        entry = is_setting && getenv(name) && !unsetenv(name) ? environ : entry + 1;
        free(name);
    }
    for (size_t i = 0; i < ARRAY_SIZE(limiting); i++)
        setenv(limiting[i], "0", 1);
}

static _Noreturn void become(const struct trials *trials, enum trial_mode mode,
                             const char *const *argv, const char *capture, const char *log)
{
    int in = open("/dev/null", O_RDONLY | O_CLOEXEC);
    int out = open(log, O_WRONLY | O_CREAT | O_APPEND | O_CLOEXEC, 0600);

    setpgid(0, 0);
    dup2(in, STDIN_FILENO);
    dup2(out, STDOUT_FILENO);
    dup2(out, STDERR_FILENO);
    forget_settings();
    setenv("QPROF_DIR", capture, 1);
    if (mode == TRIAL_WITH_LAYER)
        injection_enable_layer(capture);
    sigprocmask(SIG_SETMASK, &trials->old_mask, NULL);
    execv(argv[0], (char *const *)argv);
    perror(argv[0]);
    _exit(TRIAL_CANNOT_RUN);
}

/* A process that is stuck in a driver may outlast SIGKILL, so a killed one is not waited for. */
static void await(struct trial *trial, struct trials *trials, pid_t pid)
{
    int64_t deadline_ns = time_now_ns(CLOCK_MONOTONIC) + (int64_t)TIME_LIMIT_S * NS_PER_S;
    int status = 0;

    setpgid(pid, pid);
    while (!waitpid(pid, &status, WNOHANG)) {
        int number = sigtimedwait(&trials->signals, NULL, &(struct timespec){.tv_sec = 1});

        if (number > 0 && number != SIGCHLD) {
            kill(-pid, SIGKILL);
            trials_finish(trials);
            raise(number);
            _exit(STATUS_SIGNALLED + number);
        }
        if (time_now_ns(CLOCK_MONOTONIC) > deadline_ns) {
            kill(-pid, SIGKILL);
            trial->timed_out = true;
            return;
        }
    }
    trial->status = WIFEXITED(status) ? WEXITSTATUS(status) : STATUS_SIGNALLED + WTERMSIG(status);
}

void trial_init(struct trial *trial, struct trials *trials, enum trial_mode mode, const char *probe,
                const char *action, const char *argument)
{
    *trial = (struct trial){
        .status = EXIT_FAILURE,
        .capture = xasprintf("%s/%u", trials->folder, ++trials->count),
        .output = xcalloc(MAX_OUTPUT, 1),
    };
    char *log = xasprintf("%s.log", trial->capture);
    const char *alone[] = {probe, action, argument, NULL};
    const char *under_record[] = {"/proc/self/exe", "record", "--no-verdict", "-o",
                                  trial->capture,   "--",     probe,          action,
                                  argument,         NULL};

    pid_t pid = fork();
    if (!pid)
        become(trials, mode, mode == TRIAL_RECORDED ? under_record : alone, trial->capture, log);
    if (pid > 0)
        await(trial, trials, pid);
    proc_read(trial->output, MAX_OUTPUT, "%s", log);
    free(log);
}

void trial_finish(struct trial *trial)
{
    nftw(trial->capture, remove_entry, 4, FTW_DEPTH | FTW_PHYS);
    free(trial->capture);
    free(trial->output);
}

char *trial_failure(const struct trial *trial)
{
    const char *error = strstr(trial->output, PROBE_ERROR_LINE);

    if (trial->timed_out)
        return xasprintf("it hung for %d s", TIME_LIMIT_S);
    if (trial->status > STATUS_SIGNALLED)
        return xasprintf("it crashed: %s", strsignal(trial->status - STATUS_SIGNALLED));

    if (!error)
        return xasprintf("it ended with status %d", trial->status);
    error += strlen(PROBE_ERROR_LINE);
    return xasprintf("%.*s", (int)strcspn(error, "\n"), error);
}

char *trial_blame(const struct trial *trial, struct trials *trials, const char *probe,
                  const char *action, const char *argument)
{
    struct trial bare;

    trial_init(&bare, trials, TRIAL_BARE, probe, action, argument);

    char *failure = trial_failure(bare.status ? &bare : trial);
    char *text = xasprintf(
        "the test fails %s: %s",
        bare.status ? "even without qprof" : "only under qprof, which is a bug to report", failure);
    free(failure);
    trial_finish(&bare);
    return text;
}

char *trial_next_line(const char **text, const char *start)
{
    const char *line = strstr(*text, start);

    if (!line)
        return NULL;
    line += strlen(start);
    *text = line + strcspn(line, "\n");
    return xasprintf("%.*s", (int)(*text - line), line);
}

/* A driver that uses ITT gives the process a second file, with no device in it. */
bool trial_read_clock_test(const struct trial *trial, struct clock_test *test)
{
    DIR *folder = opendir(trial->capture);
    bool found = false;

    for (const struct dirent *entry; !found && folder && (entry = readdir(folder));) {
        char *path = xasprintf("%s/%s", trial->capture, entry->d_name);
        struct input_file file;

        if (is_sideband_name(entry->d_name) && !input_file_init(&file, path)) {
            clock_test_finish(test);
            found = clock_test_init(test, &file);
            input_file_finish(&file);
        }
        free(path);
    }
    if (folder)
        closedir(folder);
    return found;
}

void trial_read_timeline(const struct trial *trial, struct timeline *timeline)
{
    const char *path = trial->capture;

    message_mute(true);
    import_inputs(timeline, &(struct import_options){.paths = &path, .path_count = 1});
    message_mute(false);
}
