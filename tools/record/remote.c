#include "record/remote.h"

#include <ctype.h>
#include <dirent.h>
#include <errno.h>
#include <fcntl.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#include "util/alloc.h"
#include "util/map.h"
#include "util/message.h"
#include "util/time.h"

struct errand {
    struct journal_entry entry;
    const struct stat *only; /* the one journal that it is for, or NULL */
    struct map seen;         /* by inode and device */
    size_t found_count;
    bool failed;
};

static bool is_for(const struct errand *errand, const struct stat *journal)
{
    if (errand->only)
        return journal->st_dev == errand->only->st_dev && journal->st_ino == errand->only->st_ino;
    return S_ISREG(journal->st_mode) && journal->st_uid == geteuid();
}

/* A process's own descriptor leads to the file whatever container it is in. */
static void try_descriptor(struct errand *errand, int descriptors, const char *number)
{
    static const char *const done[] = {
        [JOURNAL_START] = "started",
        [JOURNAL_STOP] = "stopped",
        [JOURNAL_SAVE] = "saving the last seconds",
    };
    char path[PATH_MAX] = "";
    struct stat journal;

    if (readlinkat(descriptors, number, path, sizeof(path) - 1) < 0 || *path != '/' ||
        strcmp(basename(path), JOURNAL_NAME) != 0 || fstatat(descriptors, number, &journal, 0) ||
        !is_for(errand, &journal) ||
        map_get(&errand->seen, journal.st_ino, (uint32_t)journal.st_dev))
        return;
    map_put(&errand->seen, journal.st_ino, (uint32_t)journal.st_dev, 1);
    errand->found_count++;
    *strrchr(path, '/') = '\0';

    int fd = openat(descriptors, number, O_WRONLY | O_APPEND | O_CLOEXEC | O_NONBLOCK);
    if (fd >= 0 && write(fd, &errand->entry, sizeof(errand->entry)) == sizeof(errand->entry)) {
        message("%s: %s", path, done[errand->entry.kind]);
    } else {
        message("%s/" JOURNAL_NAME ": cannot write: %s", path, strerror(errno));
        errand->failed = true;
    }
    if (fd >= 0)
        close(fd);
}

static void try_process(struct errand *errand, const char *pid)
{
    char *path = xasprintf("/proc/%s/fd", pid);
    DIR *descriptors = opendir(path);

    for (const struct dirent *entry; descriptors && (entry = readdir(descriptors));)
        try_descriptor(errand, dirfd(descriptors), entry->d_name);
    if (descriptors)
        closedir(descriptors);
    free(path);
}

static bool find_journal(const char *folder, struct stat *journal)
{
    char *path = xasprintf("%s/" JOURNAL_NAME, folder);
    bool found = !lstat(path, journal);

    if (!found)
        message("%s: %s", folder,
                errno == ENOENT && !access(folder, F_OK) ? "no capture is running there"
                                                         : strerror(errno));
    free(path);
    return found;
}

bool remote_tell(const char *folder, enum journal_kind kind)
{
    struct stat journal;
    struct errand errand = {
        .entry = {.kind = kind, .time_ns = time_now_ns(CLOCK_MONOTONIC)},
        .only = folder ? &journal : NULL,
    };

    if (folder && !find_journal(folder, &journal))
        return false;

    DIR *processes = opendir("/proc");
    for (const struct dirent *entry; processes && (entry = readdir(processes));) {
        if (isdigit((unsigned char)*entry->d_name))
            try_process(&errand, entry->d_name);
    }
    if (processes)
        closedir(processes);
    map_finish(&errand.seen);

    if (!errand.found_count && folder)
        message("%s: no capture is running there", folder);
    else if (!errand.found_count)
        message("no capture of yours is running; start one with qprof record, or with QPROF=1");
    return errand.found_count && !errand.failed;
}
