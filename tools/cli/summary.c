#include "cli/summary.h"

#include <dirent.h>
#include <signal.h>
#include <sys/wait.h>
#include <unistd.h>

#include "cli/reading.h"
#include "export/report_text.h"
#include "record/folder.h"

static bool has_sideband(const char *path)
{
    DIR *folder = opendir(path);
    bool found = false;

    if (!folder)
        return false;
    for (const struct dirent *entry; !found && (entry = readdir(folder));)
        found = is_sideband_name(entry->d_name);
    closedir(folder);
    return found;
}

static _Noreturn void summarise(const char *folder)
{
    struct reading reading = {.purpose = FOR_REPORT, .budget = READING_DEFAULT_BUDGET};
    struct timeline timeline;
    struct report report;
    sigset_t none;

    /* The capture is complete, so Ctrl-C may now cut a long analysis short. */
    sigemptyset(&none);
    sigprocmask(SIG_SETMASK, &none, NULL);
    unsetenv("DEBUGINFOD_URLS");

    timeline_init(&timeline);
    if (reading_run(&reading, &timeline,
                    &(struct import_options){.paths = &folder, .path_count = 1})) {
        report_init(&report, &timeline, reading.scope);
        report_text_summarise(&report);
    }
    _exit(EXIT_SUCCESS);
}

void summary_print(const char *folder)
{
    if (!has_sideband(folder))
        return;

    pid_t pid = fork();
    if (!pid)
        summarise(folder);
    if (pid > 0)
        waitpid(pid, NULL, 0);
}
