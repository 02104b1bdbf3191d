#include "record/proc/system_call.h"

#include <errno.h>
#include <fcntl.h>
#include <stdio.h>
#include <string.h>
#include <unistd.h>

#include "record/proc/proc.h"
#include "util/alloc.h"

#define NONE (-1)

enum call_kind {
    CALL_OTHER,
    CALL_FUTEX,
    CALL_TIMER,
    CALL_POLL,
    CALL_POLL_LIST,  /* a timer if its second argument, the length of the list, is 0 */
    CALL_SELECT,     /* likewise for its first */
    CALL_DESCRIPTOR, /* its first argument is one */
    CALL_IOCTL,
    CALL_PATH,
};

/* The calls in which a game's threads sleep. AArch64 has the kernel's generic numbers. */
static const struct known_call {
    const char *name;
    enum call_kind kind;
    short x86_64, x86_32, generic;
} known_calls[] = {
    {"futex", CALL_FUTEX, 202, 240, 98},
    {"futex", CALL_FUTEX, NONE, 422, NONE},
    {"futex_waitv", CALL_FUTEX, 449, 449, 449},
    {"futex_wait", CALL_FUTEX, 455, 455, 455},
    {"nanosleep", CALL_TIMER, 35, 162, 101},
    {"clock_nanosleep", CALL_TIMER, 230, 267, 115},
    {"clock_nanosleep", CALL_TIMER, NONE, 407, NONE},
    {"poll", CALL_POLL_LIST, 7, 168, NONE},
    {"ppoll", CALL_POLL_LIST, 271, 309, 73},
    {"ppoll", CALL_POLL_LIST, NONE, 414, NONE},
    {"select", CALL_SELECT, 23, 142, NONE},
    {"pselect6", CALL_SELECT, 270, 308, 72},
    {"pselect6", CALL_SELECT, NONE, 413, NONE},
    {"epoll_wait", CALL_POLL, 232, 256, NONE},
    {"epoll_pwait", CALL_POLL, 281, 319, 22},
    {"epoll_pwait2", CALL_POLL, 441, 441, 441},
    {"read", CALL_DESCRIPTOR, 0, 3, 63},
    {"pread64", CALL_DESCRIPTOR, 17, 180, 67},
    {"readv", CALL_DESCRIPTOR, 19, 145, 65},
    {"preadv", CALL_DESCRIPTOR, 295, 333, 69},
    {"preadv2", CALL_DESCRIPTOR, 327, 378, 286},
    {"write", CALL_DESCRIPTOR, 1, 4, 64},
    {"pwrite64", CALL_DESCRIPTOR, 18, 181, 68},
    {"writev", CALL_DESCRIPTOR, 20, 146, 66},
    {"pwritev", CALL_DESCRIPTOR, 296, 334, 70},
    {"fsync", CALL_DESCRIPTOR, 74, 118, 82},
    {"fdatasync", CALL_DESCRIPTOR, 75, 148, 83},
    {"flock", CALL_DESCRIPTOR, 73, 143, 32},
    {"getdents64", CALL_DESCRIPTOR, 217, 220, 61},
    {"recvfrom", CALL_DESCRIPTOR, 45, 371, 207},
    {"recvmsg", CALL_DESCRIPTOR, 47, 372, 212},
    {"sendto", CALL_DESCRIPTOR, 44, 369, 206},
    {"sendmsg", CALL_DESCRIPTOR, 46, 370, 211},
    {"ioctl", CALL_IOCTL, 16, 54, 29},
    {"open", CALL_PATH, 2, 5, NONE},
    {"openat", CALL_PATH, 257, 295, 56},
    {"stat", CALL_PATH, 4, 195, NONE},
    {"newfstatat", CALL_PATH, 262, 300, 79},
    {"statx", CALL_PATH, 332, 383, 291},
    {"mmap", CALL_OTHER, 9, 192, 222},
    {"munmap", CALL_OTHER, 11, 91, 215},
    {"mprotect", CALL_OTHER, 10, 125, 226},
    {"madvise", CALL_OTHER, 28, 219, 233},
    {"pause", CALL_OTHER, 34, 29, NONE},
    {"wait4", CALL_OTHER, 61, 114, 260},
    {"waitid", CALL_OTHER, 247, 284, 95},
    {"io_uring_enter", CALL_OTHER, 426, 426, 426},
};

int system_call_open(pid_t pid, pid_t tid)
{
    char path[64];

    snprintf(path, sizeof(path), "/proc/%d/task/%d/syscall", (int)pid, (int)tid);
    return open(path, O_RDONLY | O_CLOEXEC);
}

/* The file reads "running", or the number, the arguments if it is in a call, and then sp and pc. */
bool system_call_read(struct system_call *call, int fd)
{
    char text[256] = "", *at;
    uint64_t values[8];
    size_t count = 0;

    if (pread(fd, text, sizeof(text) - 1, 0) < 0)
        return false;
    *call = (struct system_call){.number = strtol(text, &at, 10)};
    while (count < ARRAY_SIZE(values) && *at == ' ')
        values[count++] = strtoull(at, &at, 16);
    errno = 0;
    if (count < 2)
        return false;
    memcpy(call->arguments, values, (count - 2) * sizeof(*values));
    call->sp = values[count - 2];
    call->pc = values[count - 1];
    return call->sp && call->pc;
}

static const struct known_call *find_call(long number, const struct unwind_arch *arch)
{
    for (size_t i = 0; i < ARRAY_SIZE(known_calls); i++) {
        const struct known_call *known = &known_calls[i];
        if ((arch == &unwind_x86_64 && known->x86_64 == number) ||
            (arch == &unwind_i386 && known->x86_32 == number) ||
            (arch == &unwind_aarch64 && known->generic == number))
            return known;
    }
    return NULL;
}

/* The file system may be the very thing that hangs, so it is asked for nothing but cached facts. */
static enum noted_cause explain_descriptor(pid_t tid, int fd, struct sleep_reason *reason)
{
    char *path = xasprintf("/proc/%d/fd/%d", (int)tid, fd);
    struct statx status;
    bool exists = !statx(AT_FDCWD, path, AT_STATX_DONT_SYNC, STATX_TYPE, &status);
    ssize_t length = exists ? readlink(path, reason->file, sizeof(reason->file) - 1) : -1;

    free(path);
    reason->file[MAX(length, 0)] = '\0';
    if (length <= 0)
        return NOTED_OTHER;
    if (*reason->file == '/' && S_ISCHR(status.stx_mode))
        return NOTED_DEVICE;
    if (*reason->file == '/' && !S_ISFIFO(status.stx_mode))
        return NOTED_FILE;
    *reason->file = '\0';
    return NOTED_PIPE;
}

static enum noted_cause explain_call(const struct system_call *call, enum call_kind kind, pid_t tid,
                                     struct sleep_reason *reason)
{
    switch (kind) {
    case CALL_FUTEX:
        /* The timeout of futex and futex_waitv. futex_wait has flags there, which are never 0. */
        reason->is_untimed = !call->arguments[3];
        return NOTED_FUTEX;
    case CALL_TIMER:
        return NOTED_TIMER;
    case CALL_POLL:
        return NOTED_POLL;
    case CALL_POLL_LIST:
        return (uint32_t)call->arguments[1] ? NOTED_POLL : NOTED_TIMER;
    case CALL_SELECT:
        return (uint32_t)call->arguments[0] ? NOTED_POLL : NOTED_TIMER;
    case CALL_DESCRIPTOR:
        return explain_descriptor(tid, (int)call->arguments[0], reason);
    case CALL_IOCTL:
        return explain_descriptor(tid, (int)call->arguments[0], reason) == NOTED_FILE
                   ? NOTED_FILE
                   : NOTED_DEVICE;
    case CALL_PATH:
        return NOTED_FILE;
    default:
        return NOTED_OTHER;
    }
}

void system_call_explain(const struct system_call *call, const struct unwind_arch *arch, pid_t pid,
                         pid_t tid, struct sleep_reason *reason)
{
    *reason->call = *reason->file = '\0';
    reason->is_untimed = false;

    /* A thread that is stopped on its way out of a call still shows that call's number. */
    char state = proc_thread_state(pid, tid);
    bool is_stopped = state == 'T' || state == 't';
    if (is_stopped || call->number < 0) {
        reason->cause = is_stopped ? NOTED_STOPPED : NOTED_PAGE_FAULT;
        return;
    }

    const struct known_call *known = find_call(call->number, arch);
    if (known)
        snprintf(reason->call, sizeof(reason->call), "%s", known->name);
    else
        snprintf(reason->call, sizeof(reason->call), "syscall %d", (int)call->number);
    reason->cause = explain_call(call, known ? known->kind : CALL_OTHER, tid, reason);
}
