#include "record/launch/attach.h"

#include <dirent.h>
#include <fcntl.h>
#include <limits.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#include "record/capture/folder_file.h"
#include "record/proc/proc.h"
#include "util/alloc.h"
#include "util/message.h"
#include "util/time.h"

#define POLL_NS (50 * NS_PER_MS)
/* Longer than the layer keeps events before it writes them. */
#define LAYER_FLUSH_NS (300 * NS_PER_MS)

/* Opening the process's own descriptor works whatever container it is in. */
static void find_sideband(struct attached *process)
{
    char *path = xasprintf("/proc/%d/fd", (int)process->pid);
    DIR *folder = process->sideband_name ? NULL : opendir(path);

    for (struct dirent *entry; folder && !process->sideband_name && (entry = readdir(folder));) {
        char target[PATH_MAX] = "";
        if (readlinkat(dirfd(folder), entry->d_name, target, sizeof(target) - 1) < 0 ||
            !is_sideband_name(basename(target)))
            continue;
        process->sideband = openat(dirfd(folder), entry->d_name, O_RDONLY | O_CLOEXEC | O_NONBLOCK);
        if (process->sideband >= 0)
            process->sideband_name = xstrdup(basename(target));
    }
    if (folder)
        closedir(folder);
    free(path);
}

bool attached_init(struct attached *process, pid_t id)
{
    *process = (struct attached){.pid = proc_process_of(id), .sideband = -1};
    if (!process->pid || !proc_is_alive(process->pid)) {
        message("process %d: there is no such process", (int)id);
        return false;
    }
    proc_read(process->name, sizeof(process->name), "/proc/%d/comm", (int)process->pid);
    process->name[strcspn(process->name, "\n")] = '\0';
    find_sideband(process);
    return true;
}

void attached_finish(struct attached *process)
{
    if (process->sideband >= 0)
        close(process->sideband);
    free(process->sideband_name);
}

void attached_wait(struct attached *process, const sigset_t *signals, int64_t until_ns)
{
    const struct timespec poll = {.tv_nsec = POLL_NS};

    while (proc_is_alive(process->pid) && time_now_ns(CLOCK_MONOTONIC) < until_ns) {
        int signal = sigtimedwait(signals, NULL, &poll);
        if (signal > 0 && signal != SIGCHLD)
            return;
        find_sideband(process);
    }
}

bool process_has_sideband(pid_t pid)
{
    struct attached process = {.pid = pid, .sideband = -1};

    find_sideband(&process);
    bool found = process.sideband_name;
    attached_finish(&process);
    return found;
}

static bool is_already_there(const struct stat *source, const struct folder *folder,
                             const char *name)
{
    char *path = xasprintf("%s/%s", folder->path, name);
    struct stat there;
    bool same =
        !stat(path, &there) && there.st_dev == source->st_dev && there.st_ino == source->st_ino;

    free(path);
    return same;
}

void attached_copy_sideband(const struct attached *process, const struct folder *folder)
{
    struct folder_file copy;
    struct stat source;
    char chunk[1 << 16];

    if (!process->sideband_name) {
        message("process %d: its layer is off, so the capture has no Vulkan side; next time, start "
                "it with QPROF=1",
                (int)process->pid);
        return;
    }
    if (proc_is_alive(process->pid))
        nanosleep(&(struct timespec){.tv_nsec = LAYER_FLUSH_NS}, NULL);
    if (fstat(process->sideband, &source) ||
        is_already_there(&source, folder, process->sideband_name))
        return;

    /* The size is taken once, since the file goes on growing. */
    folder_file_init(&copy, folder, process->sideband_name);
    for (off_t left = source.st_size; left > 0;) {
        ssize_t size = read(process->sideband, chunk, (size_t)MIN(left, (off_t)sizeof(chunk)));
        if (size <= 0 || !folder_file_write(&copy, chunk, (size_t)size))
            break;
        left -= size;
    }
    folder_file_finish(&copy);
}
