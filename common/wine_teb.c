#include "common/wine_teb.h"

#include <fcntl.h>
#include <limits.h>
#include <stdio.h>
#include <string.h>
#include <sys/syscall.h>
#include <sys/uio.h>
#include <unistd.h>

/* In glibc's thread descriptor, the values of the first 32 keys follow the head of the robust list
 * within this many words. */
#define DESCRIPTOR_WORDS 72
#define TEB_ALIGNMENT 0x1000
#define PROGRAM_SUFFIX ".exe"

struct teb {
    uintptr_t information_block[6], self;
    uintptr_t environment, pid, tid;
};

static bool read_memory(pid_t tid, uintptr_t address, void *out, size_t size)
{
    struct iovec local = {out, size}, remote = {(void *)address, size};

    return address >= TEB_ALIGNMENT &&
           process_vm_readv(tid, &local, 1, &remote, 1, 0) == (ssize_t)size;
}

static bool read_teb(pid_t tid, uintptr_t address, struct wine_client_id *ids)
{
    struct teb teb;

    if (address % TEB_ALIGNMENT || !read_memory(tid, address, &teb, sizeof(teb)))
        return false;
    *ids = (struct wine_client_id){(uint32_t)teb.pid, (uint32_t)teb.tid};
    return teb.self == address && ids->pid && ids->pid == teb.pid && ids->tid &&
           ids->tid == teb.tid;
}

/* A segment register also points to the TEB, but only ptrace shows that, and plain threads inherit
 * it. So this takes what Wine keeps under a pthread key: the TEB, or in later versions a struct
 * that starts with a pointer to it. */
bool wine_teb_read_ids(pid_t tid, struct wine_client_id *ids)
{
    uintptr_t robust_list = 0, words[DESCRIPTOR_WORDS], first;
    size_t size;

    if (syscall(SYS_get_robust_list, tid, &robust_list, &size) ||
        !read_memory(tid, robust_list, words, sizeof(words)))
        return false;
    for (size_t i = 0; i < DESCRIPTOR_WORDS; i++) {
        if (read_teb(tid, words[i], ids) ||
            (read_memory(tid, words[i], &first, sizeof(first)) && read_teb(tid, first, ids)))
            return true;
    }
    return false;
}

void wine_program_name(pid_t pid, char name[static WINE_PROGRAM_NAME_SIZE])
{
    char path[32] = "/proc/self/cmdline", line[PATH_MAX] = "";
    const char *last = line;

    if (pid)
        snprintf(path, sizeof(path), "/proc/%d/cmdline", (int)pid);
    int fd = open(path, O_RDONLY | O_CLOEXEC);
    if (fd >= 0 && read(fd, line, sizeof(line) - 1) < 0)
        *line = '\0';
    if (fd >= 0)
        close(fd);

    for (const char *slash; (slash = strpbrk(last, "/\\"));)
        last = slash + 1;
    const char *suffix = strrchr(last, '.');
    snprintf(name, WINE_PROGRAM_NAME_SIZE, "%.*s",
             suffix && !strcasecmp(suffix, PROGRAM_SUFFIX) ? WINE_PROGRAM_NAME_SIZE - 1 : 0, last);
}
