#include "record/proc/system_call.h"

#include <asm/unistd.h>
#include <errno.h>
#include <fcntl.h>
#include <linux/futex.h>
#include <poll.h>
#include <stdio.h>
#include <string.h>
#include <unistd.h>

#include "record/proc/proc.h"
#include "util/alloc.h"
#include "util/time.h"

/* From linux/ntsync.h, which few systems have yet. */
#define NTSYNC_WAIT_ANY 0xc0284e82
#define NTSYNC_WAIT_ALL 0xc0284e83
#define MAX_POLLED 4
/* What a glibc mutex holds while a thread waits for it, and a bound on its other small fields. */
#define MUTEX_CONTENDED 2
#define MUTEX_FIELD_LIMIT 0x10000

enum call_kind {
    CALL_OTHER,
    CALL_FUTEX,
    CALL_FUTEX_WAIT,
    CALL_FUTEX_LIST,
    CALL_TIMER,
    CALL_POLL,
    CALL_SELECT,
    CALL_EPOLL,
    CALL_DESCRIPTOR, /* its first argument is one */
    CALL_IOCTL,
    CALL_PATH,
};

/* The calls in which a game's threads sleep. */
static const struct known_call {
    const char *names; /* each between spaces */
    enum call_kind kind;
    int timeout;          /* which argument, if not 0; NULL there means none */
    bool in_milliseconds; /* then a negative one means none */
} known_calls[] = {
    {" futex ", CALL_FUTEX, 3, false},
    {" futex_wait ", CALL_FUTEX_WAIT, 4, false},
    {" futex_waitv ", CALL_FUTEX_LIST, 3, false},
    {" nanosleep clock_nanosleep ", CALL_TIMER, 0, false},
    {" poll ", CALL_POLL, 2, true},
    {" ppoll ", CALL_POLL, 2, false},
    {" select _newselect pselect6 ", CALL_SELECT, 4, false},
    {" epoll_wait epoll_pwait ", CALL_EPOLL, 3, true},
    {" epoll_pwait2 ", CALL_EPOLL, 3, false},
    {" read pread64 readv preadv preadv2 write pwrite64 writev pwritev pwritev2 fsync fdatasync "
     "flock getdents64 recvfrom recvmsg sendto sendmsg ",
     CALL_DESCRIPTOR, 0, false},
    {" ioctl ", CALL_IOCTL, 0, false},
    {" open openat stat stat64 newfstatat fstatat64 statx ", CALL_PATH, 0, false},
};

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

int64_t system_call_timer_ns(pid_t pid)
{
    int fd = proc_thread_open(pid, pid, "syscall");
    struct system_call call;
    struct timespec time;

    if (fd < 0)
        return 0;
    bool is_read = system_call_read(&call, fd);
    close(fd);
    if (!is_read || (call.number != __NR_clock_nanosleep && call.number != __NR_nanosleep))
        return 0;

    bool has_clock = call.number == __NR_clock_nanosleep;
    if (!proc_read_all_memory(pid, call.arguments[has_clock ? 2 : 0], &time, sizeof(time)))
        return 0;

    int64_t time_ns = MIN(MAX(time.tv_sec, 0), UINT32_MAX) * NS_PER_S + (uint32_t)time.tv_nsec;
    bool is_deadline = has_clock && call.arguments[1] & TIMER_ABSTIME;
    return is_deadline ? MAX(time_ns - time_now_ns((clockid_t)call.arguments[0]), 0) : time_ns;
}

/* NULL if it is not known. */
static const char *call_name(long number, const struct unwind_arch *arch)
{
    static const char *const native[1024] = {
#include "native_calls.inc"
    };
    static const char *const on_i386[ARRAY_SIZE(native)] = {
        [ARRAY_SIZE(native) - 1] = NULL, /* there are no others on Arm */
#include "i386_calls.inc"
    };
    /* The headers may be older than the kernel. New calls have the same number everywhere. */
    static const char *const recent[ARRAY_SIZE(native)] = {
        [441] = "epoll_pwait2", [449] = "futex_waitv", [455] = "futex_wait"};

    if ((size_t)number >= ARRAY_SIZE(native) || arch == &unwind_arm)
        return NULL;
    return recent[number] ?: (arch == &unwind_i386 ? on_i386 : native)[number];
}

static struct known_call find_call(const char *name)
{
    char word[SYSTEM_CALL_NAME_SIZE + 2];

    snprintf(word, sizeof(word), " %s ", name);
    for (size_t i = 0; i < ARRAY_SIZE(known_calls); i++) {
        if (strstr(known_calls[i].names, word))
            return known_calls[i];
    }
    return (struct known_call){.kind = CALL_OTHER};
}

/* No futex has an address as low as these. */
static uint64_t descriptor_object(int fd)
{
    return (uint64_t)fd + 1;
}

/* Leaves what the descriptor's link reads in `reason->file`. The file system may be the very thing
 * that hangs, so it is asked for nothing but cached facts. */
static enum noted_cause explain_descriptor(pid_t tid, int fd, struct sleep_reason *reason)
{
    char path[64];
    struct statx status;

    snprintf(path, sizeof(path), "/proc/%d/fd/%d", (int)tid, fd);
    ssize_t length = readlink(path, reason->file, sizeof(reason->file) - 1);
    reason->file[MAX(length, 0)] = '\0';
    reason->object = descriptor_object(fd);
    if (!strcmp(reason->file, "anon_inode:[timerfd]"))
        return NOTED_TIMER;
    if (!strcmp(reason->file, "anon_inode:sync_file"))
        return NOTED_DEVICE;
    if (*reason->file != '/')
        return length > 0 ? NOTED_PIPE : NOTED_OTHER;
    if (statx(AT_FDCWD, path, AT_STATX_DONT_SYNC, STATX_TYPE, &status))
        return NOTED_OTHER;
    return S_ISCHR(status.stx_mode)    ? NOTED_DEVICE
           : S_ISFIFO(status.stx_mode) ? NOTED_PIPE
                                       : NOTED_FILE;
}

/* A poll of nothing but eventfds, or devices, or timers, is as a read of one would be. */
static enum noted_cause explain_poll(pid_t tid, uint64_t list, uint32_t count,
                                     struct sleep_reason *reason)
{
    struct pollfd polled[MAX_POLLED];
    enum noted_cause shared = NOTED_TIMER;

    if (count > MAX_POLLED || !proc_read_all_memory(tid, list, polled, count * sizeof(*polled)))
        return NOTED_POLL;
    for (uint32_t i = 0; i < count; i++) {
        enum noted_cause cause = explain_descriptor(tid, polled[i].fd, reason);
        if (cause == NOTED_TIMER || cause == NOTED_DEVICE)
            reason->is_untimed = false;
        else if (strcmp(reason->file, "anon_inode:[eventfd]") != 0)
            cause = NOTED_POLL;
        shared = !i || cause == shared ? cause : NOTED_POLL;
    }
    if (count > 1)
        reason->object = 0;
    return shared;
}

static enum noted_cause explain_ntsync(pid_t tid, uint64_t address, struct sleep_reason *reason)
{
    struct {
        uint64_t timeout, descriptors;
        uint32_t count;
    } wait;
    int fd;

    if (proc_read_all_memory(tid, address, &wait, sizeof(wait))) {
        reason->is_untimed = wait.timeout == UINT64_MAX;
        if (wait.count == 1 && proc_read_all_memory(tid, wait.descriptors, &fd, sizeof(fd)))
            reason->object = descriptor_object(fd);
    }
    return NOTED_FUTEX;
}

/* Nothing says that a futex is a glibc mutex, so all its fields must look like one. */
static pid_t mutex_owner(const struct system_call *call, const struct unwind_arch *arch, pid_t tid)
{
    uint32_t operation = (uint32_t)call->arguments[1] & (uint32_t)FUTEX_CMD_MASK;
    struct {
        uint32_t lock, depth, owner;
        uint32_t users_and_kind[2]; /* the other way round on i386 */
    } mutex;

    bool inherits_priority = operation == FUTEX_LOCK_PI;
    if ((!inherits_priority && (uint32_t)call->arguments[2] != MUTEX_CONTENDED) ||
        !proc_read_all_memory(tid, call->arguments[0], &mutex, sizeof(mutex)))
        return 0;
    if (inherits_priority)
        return (pid_t)(mutex.lock & FUTEX_TID_MASK);

    bool is_mutex =
        mutex.lock == MUTEX_CONTENDED && mutex.users_and_kind[arch == &unwind_i386] &&
        (mutex.depth | mutex.users_and_kind[0] | mutex.users_and_kind[1]) < MUTEX_FIELD_LIMIT;
    return is_mutex ? (pid_t)mutex.owner : 0;
}

static enum noted_cause explain_call(const struct system_call *call, enum call_kind kind, pid_t tid,
                                     struct sleep_reason *reason)
{
    const uint64_t *arguments = call->arguments;

    switch (kind) {
    case CALL_FUTEX:
    case CALL_FUTEX_WAIT:
        reason->object = arguments[0];
        return NOTED_FUTEX;
    case CALL_FUTEX_LIST:
        /* An entry has the value that is expected, and then the address. */
        if ((uint32_t)arguments[1] == 1)
            proc_read_all_memory(tid, arguments[0] + sizeof(uint64_t), &reason->object,
                                 sizeof(uint64_t));
        return NOTED_FUTEX;
    case CALL_TIMER:
        return NOTED_TIMER;
    case CALL_POLL:
        return explain_poll(tid, arguments[0], (uint32_t)arguments[1], reason);
    case CALL_SELECT:
        return (uint32_t)arguments[0] ? NOTED_POLL : NOTED_TIMER;
    case CALL_EPOLL:
        reason->object = descriptor_object((int)arguments[0]);
        return NOTED_POLL;
    case CALL_DESCRIPTOR:
        return explain_descriptor(tid, (int)arguments[0], reason);
    case CALL_IOCTL:
        if ((uint32_t)arguments[1] == NTSYNC_WAIT_ANY || (uint32_t)arguments[1] == NTSYNC_WAIT_ALL)
            return explain_ntsync(tid, arguments[2], reason);
        return explain_descriptor(tid, (int)arguments[0], reason) == NOTED_FILE ? NOTED_FILE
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
    *reason = (struct sleep_reason){0};
    if (call->number < 0) {
        reason->cause = NOTED_PAGE_FAULT;
        return;
    }

    const char *name = call_name(call->number, arch);
    if (name)
        snprintf(reason->call, sizeof(reason->call), "%s", name);
    else
        snprintf(reason->call, sizeof(reason->call), "syscall %d", (int)call->number);

    struct known_call known = find_call(reason->call);
    uint64_t timeout = call->arguments[known.timeout];
    reason->is_untimed = known.timeout && (known.in_milliseconds ? (int32_t)timeout < 0 : !timeout);
    reason->cause = explain_call(call, known.kind, tid, reason);
    reason->is_untimed &= reason->cause != NOTED_TIMER;
    if (*reason->file != '/' || (reason->cause != NOTED_FILE && reason->cause != NOTED_DEVICE))
        *reason->file = '\0';

    /* In a container the owner has its inner id, which /proc does not go by. */
    pid_t owner = known.kind == CALL_FUTEX ? mutex_owner(call, arch, tid) : 0;
    if (owner > 0 && (proc_thread_state(pid, owner) || proc_inner_id(tid)))
        reason->owner = owner;
}
