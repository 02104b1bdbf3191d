/* What /proc says about a running process. */
#pragma once

#include <stdbool.h>
#include <stdint.h>
#include <sys/types.h>

#include "util/vec.h"

typedef VEC(pid_t) tid_list;

/* Reads the start of a small file into `text`, and ends it with a NUL. Returns its length, or -1
 * with errno set. */
ssize_t proc_read(char *text, size_t size, const char *path_format, ...)
    __attribute__((format(printf, 3, 4)));

/* Returns how many bytes it read, which stops at the end of a mapping. */
size_t proc_read_memory(pid_t tid, uint64_t address, void *bytes, size_t size);

static inline bool proc_read_all_memory(pid_t tid, uint64_t address, void *bytes, size_t size)
{
    return proc_read_memory(tid, address, bytes, size) == size;
}

/* The numbers in a folder, and the threads of a process, in rising order. Free the result with
 * vec_finish(). */
tid_list proc_numbers(const char *path_format, ...) __attribute__((format(printf, 1, 2)));
tid_list proc_threads(pid_t pid);
/* A copy of some of those: the first thread, and then the rest by the CPU time that they took. */
tid_list proc_busiest_first(pid_t pid, const tid_list *tids);

/* The letter that ps shows, such as 'S', or 0 if there is no such thread. */
char proc_thread_state(pid_t pid, pid_t tid);
/* The same from a thread's "stat" file, which costs more to open than to read. */
char proc_state_in(int stat_fd);
/* -1 if that fails. */
int proc_thread_open(pid_t pid, pid_t tid, const char *name);

struct proc_stat {
    pid_t pid, parent, session;
    char state;
    bool is_kernel;
    char name[16];           /* cut short */
    uint64_t page_faults;    /* minor and major */
    int64_t cpu_ns;          /* its own, and that of the children which it has waited for */
    int64_t children_cpu_ns; /* the latter alone */
    int64_t start_ns;        /* on CLOCK_BOOTTIME */
};

/* The step in which /proc tells times. */
int64_t proc_tick_ns(void);

/* These return false if there is no such process or thread. */
bool proc_stat(pid_t pid, struct proc_stat *stat);
/* With `root` before "/proc". */
bool proc_stat_under(const char *root, pid_t pid, struct proc_stat *stat);
bool proc_thread_stat(pid_t pid, pid_t tid, struct proc_stat *stat);
/* What the thread has passed to read(), write() and their like, whether or not it reached a disk.
 */
bool proc_thread_bytes(pid_t pid, pid_t tid, uint64_t *read, uint64_t *written);

/* The process that a thread belongs to, or 0 if there is no such thread. */
pid_t proc_process_of(pid_t tid);
bool proc_is_alive(pid_t pid);

/* These return 0 if the thread is gone, or the descriptor is no pipe. */
uint64_t proc_pipe_inode(pid_t pid, int fd);
uint64_t proc_pid_namespace(pid_t tid);
/* The id that the thread knows itself by. Also 0 if it is in our own PID namespace. */
pid_t proc_inner_id(pid_t tid);
