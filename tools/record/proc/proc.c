#include "record/proc/proc.h"

#include <dirent.h>
#include <errno.h>
#include <fcntl.h>
#include <signal.h>
#include <stdio.h>
#include <string.h>
#include <sys/uio.h>
#include <unistd.h>

#include "util/alloc.h"
#include "util/time.h"

#define PF_KTHREAD 0x00200000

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

size_t proc_read_memory(pid_t tid, uint64_t address, void *bytes, size_t size)
{
    struct iovec local = {bytes, size}, remote = {(void *)(uintptr_t)address, size};
    ssize_t got = process_vm_readv(tid, &local, 1, &remote, 1, 0);

    return (size_t)MAX(got, 0);
}

static int compare_tids(const void *a, const void *b)
{
    return COMPARE(*(const pid_t *)a, *(const pid_t *)b);
}

tid_list proc_numbers(const char *path_format, ...)
{
    va_list args;

    va_start(args, path_format);
    char *path = xvasprintf(path_format, args);
    va_end(args);

    DIR *folder = opendir(path);
    tid_list tids = {0};

    for (struct dirent *entry; folder && (entry = readdir(folder));) {
        if (entry->d_name[0] >= '0' && entry->d_name[0] <= '9')
            vec_push(&tids, (pid_t)strtol(entry->d_name, NULL, 10));
    }
    if (folder)
        closedir(folder);
    free(path);
    vec_sort(&tids, compare_tids);
    return tids;
}

tid_list proc_threads(pid_t pid)
{
    return proc_numbers("/proc/%d/task", (int)pid);
}

/* Of a link that reads "KIND:[INODE]". Takes `path`. */
static uint64_t linked_inode(char *path, const char *kind)
{
    char target[64] = "";
    bool is_kind =
        readlink(path, target, sizeof(target) - 1) > 0 && !strncmp(target, kind, strlen(kind));

    free(path);
    return is_kind ? strtoull(target + strlen(kind), NULL, 10) : 0;
}

uint64_t proc_pipe_inode(pid_t pid, int fd)
{
    return linked_inode(xasprintf("/proc/%d/fd/%d", (int)pid, fd), "pipe:[");
}

uint64_t proc_pid_namespace(pid_t tid)
{
    return linked_inode(xasprintf("/proc/%d/ns/pid", (int)tid), "pid:[");
}

/* The line has an id for each namespace from ours inwards. */
pid_t proc_inner_id(pid_t tid)
{
    static const char label[] = "\nNSpid:\t";
    char text[4096];

    proc_read(text, sizeof(text), "/proc/%d/status", (int)tid);
    const char *line = strstr(text, label);
    const char *ids = line ? line + strlen(label) : "";
    const char *last = memrchr(ids, '\t', strcspn(ids, "\n"));
    return last ? (pid_t)strtol(last, NULL, 10) : 0;
}

static uint64_t number_after(const char *text, const char *label)
{
    const char *field = strstr(text, label);

    return field ? strtoull(field + strlen(label), NULL, 10) : 0;
}

int64_t proc_tick_ns(void)
{
    return NS_PER_S / sysconf(_SC_CLK_TCK);
}

/* The fields are numbered as in proc(5). The name before them is in brackets, and may hold any. */
static bool parse_stat(char *text, pid_t pid, struct proc_stat *stat)
{
    int64_t tick_ns = proc_tick_ns(), fields[23] = {0};
    char *name = strchr(text, '('), *name_end = name ? strrchr(name, ')') : NULL;

    if (!name_end || strlen(name_end) < 3)
        return false;

    char *at = name_end + 3;
    for (size_t i = 4; i < ARRAY_SIZE(fields); i++)
        fields[i] = strtoll(at, &at, 10);
    *stat = (struct proc_stat){
        .pid = pid,
        .parent = (pid_t)fields[4],
        .session = (pid_t)fields[6],
        .state = name_end[2],
        .is_kernel = fields[9] & PF_KTHREAD,
        .page_faults = (uint64_t)(fields[10] + fields[12]),
        .cpu_ns = (fields[14] + fields[15] + fields[16] + fields[17]) * tick_ns,
        .children_cpu_ns = (fields[16] + fields[17]) * tick_ns,
        .start_ns = fields[22] * tick_ns,
    };
    memcpy(stat->name, name + 1, MIN((size_t)(name_end - name - 1), sizeof(stat->name) - 1));
    return true;
}

bool proc_stat_under(const char *root, pid_t pid, struct proc_stat *stat)
{
    char text[1024];

    proc_read(text, sizeof(text), "%s/proc/%d/stat", root, (int)pid);
    return parse_stat(text, pid, stat);
}

bool proc_stat(pid_t pid, struct proc_stat *stat)
{
    return proc_stat_under("", pid, stat);
}

bool proc_thread_stat(pid_t pid, pid_t tid, struct proc_stat *stat)
{
    char text[1024];

    proc_read(text, sizeof(text), "/proc/%d/task/%d/stat", (int)pid, (int)tid);
    return parse_stat(text, tid, stat);
}

int proc_thread_open(pid_t pid, pid_t tid, const char *name)
{
    char path[64];

    snprintf(path, sizeof(path), "/proc/%d/task/%d/%s", (int)pid, (int)tid, name);
    return open(path, O_RDONLY | O_CLOEXEC);
}

char proc_state_in(int stat_fd)
{
    char text[128] = "";
    const char *name_end =
        pread(stat_fd, text, sizeof(text) - 1, 0) > 0 ? strrchr(text, ')') : NULL;

    return *(name_end && name_end[1] ? name_end + 2 : "");
}

char proc_thread_state(pid_t pid, pid_t tid)
{
    int fd = proc_thread_open(pid, tid, "stat");

    if (fd < 0)
        return '\0';

    char state = proc_state_in(fd);
    close(fd);
    return state;
}

bool proc_thread_bytes(pid_t pid, pid_t tid, uint64_t *read, uint64_t *written)
{
    char text[128];

    proc_read(text, sizeof(text), "/proc/%d/task/%d/io", (int)pid, (int)tid);
    *read = number_after(text, "rchar:");
    *written = number_after(text, "wchar:");
    return *text;
}

static int compare_busiest_first(const void *a, const void *b)
{
    return COMPARE(((const struct proc_stat *)b)->cpu_ns, ((const struct proc_stat *)a)->cpu_ns);
}

tid_list proc_busiest_first(pid_t pid, const tid_list *tids)
{
    VEC(struct proc_stat) threads = {0};
    tid_list sorted = {0};

    vec_foreach (tid, tids) {
        struct proc_stat thread = {.pid = *tid};
        proc_thread_stat(pid, *tid, &thread);
        if (*tid == pid)
            thread.cpu_ns = INT64_MAX;
        vec_push(&threads, thread);
    }
    vec_sort(&threads, compare_busiest_first);
    vec_foreach (thread, &threads)
        vec_push(&sorted, thread->pid);
    vec_finish(&threads);
    return sorted;
}

pid_t proc_process_of(pid_t tid)
{
    char text[512];

    proc_read(text, sizeof(text), "/proc/%d/status", (int)tid);
    return (pid_t)number_after(text, "\nTgid:");
}

/* The first thread stays a zombie from its own exit until the process has been waited for. */
bool proc_is_alive(pid_t pid)
{
    char state = proc_thread_state(pid, pid);

    if (!state && (errno == EMFILE || errno == ENFILE))
        return !kill(pid, 0);
    if (state != 'Z')
        return state;

    tid_list tids = proc_threads(pid);
    bool has_others = tids.count > 1;
    vec_finish(&tids);
    return has_others;
}
