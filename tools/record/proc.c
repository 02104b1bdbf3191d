#include "record/proc.h"

#include <dirent.h>
#include <errno.h>
#include <fcntl.h>
#include <string.h>
#include <unistd.h>

#include "util/alloc.h"

ssize_t proc_read(char *text, size_t size, const char *path_format, ...)
{
    va_list args;

    va_start(args, path_format);
    char *path = xvasprintf(path_format, args);
    va_end(args);

    int fd = open(path, O_RDONLY | O_CLOEXEC);
    ssize_t length = fd < 0 ? -1 : read(fd, text, size - 1);
    int error = errno;

    text[MAX(length, 0)] = '\0';
    if (fd >= 0)
        close(fd);
    free(path);
    errno = error;
    return length;
}

static int compare_tids(const void *a, const void *b)
{
    return COMPARE(*(const pid_t *)a, *(const pid_t *)b);
}

tid_list proc_threads(pid_t pid)
{
    char *path = xasprintf("/proc/%d/task", (int)pid);
    DIR *folder = opendir(path);
    tid_list tids = {0};

    for (struct dirent *entry; folder && (entry = readdir(folder));) {
        if (entry->d_name[0] != '.')
            vec_push(&tids, (pid_t)strtol(entry->d_name, NULL, 10));
    }
    if (folder)
        closedir(folder);
    free(path);
    vec_sort(&tids, compare_tids);
    return tids;
}

char proc_thread_state(pid_t pid, pid_t tid)
{
    char text[128];

    proc_read(text, sizeof(text), "/proc/%d/task/%d/stat", (int)pid, (int)tid);
    /* The name before it is in brackets, and may hold any. */
    const char *name_end = strrchr(text, ')');
    if (!name_end || !name_end[1])
        return 0;
    return name_end[2];
}

pid_t proc_process_of(pid_t tid)
{
    static const char label[] = "\nTgid:";
    char text[512];

    proc_read(text, sizeof(text), "/proc/%d/status", (int)tid);
    const char *field = strstr(text, label);
    return field ? (pid_t)strtol(field + strlen(label), NULL, 10) : 0;
}

/* The first thread stays a zombie from its own exit until the process has been waited for. */
bool proc_is_alive(pid_t pid)
{
    char state = proc_thread_state(pid, pid);

    if (state != 'Z')
        return state;

    tid_list tids = proc_threads(pid);
    bool has_others = tids.count > 1;
    vec_finish(&tids);
    return has_others;
}
