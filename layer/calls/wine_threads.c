#include "calls/wine_threads.h"

#include <dirent.h>
#include <fcntl.h>
#include <stdlib.h>
#include <sys/stat.h>

#include "common/clock.h"
#include "common/wine_teb.h"
#include "recorder/recorder.h"

#define TASKS "/proc/self/task"
/* Wine sets this as it starts. Asking the dynamic loader would take a lock of the game's. */
#define WINE_VARIABLE "WINELOADERNOEXEC"
#define MAX_THREADS 1024
#define ATTEMPTS 4
/* In case one thread ended as another began. */
#define SCAN_INTERVAL_NS (250 * NS_PER_MS)

struct thread_list {
    struct listed_thread {
        pid_t tid;
        int attempts_left;
    } items[MAX_THREADS];
    size_t count;
};

static bool in_wine;
static struct thread_list lists[2], *known = lists;
static uint32_t scanned_links;
static int64_t scanned_ns;

static int attempts_left(pid_t tid)
{
    for (size_t i = 0; i < known->count; i++) {
        if (known->items[i].tid == tid)
            return known->items[i].attempts_left;
    }
    return ATTEMPTS;
}

static bool report_thread(pid_t tid, int64_t since_ns)
{
    struct wine_client_id ids;
    char program[WINE_PROGRAM_NAME_SIZE];

    if (!wine_teb_read_ids(tid, &ids))
        return false;
    wine_program_name(0, program);
    recorder_write(SB_WINE_THREAD, &(struct sb_wine_thread){since_ns, tid, ids.pid, ids.tid, 0},
                   (const char *[]){program}, 1);
    return true;
}

/* Returns whether a thread is to be tried again. */
static bool scan(int64_t since_ns)
{
    struct thread_list *found = known == lists ? lists + 1 : lists;
    DIR *folder = opendir(TASKS);
    bool again = false;

    if (!folder)
        return false;
    found->count = 0;
    for (struct dirent *entry; found->count < MAX_THREADS && (entry = readdir(folder));) {
        pid_t tid = (pid_t)strtol(entry->d_name, NULL, 10);
        int left = tid ? attempts_left(tid) : 0;
        if (left)
            left = report_thread(tid, since_ns) ? 0 : left - 1;
        found->items[found->count++] = (struct listed_thread){tid, left};
        again |= left;
    }
    closedir(folder);
    known = found;
    return again;
}

/* The folder has a link for each thread. */
void wine_threads_report(void)
{
    static int64_t checked_ns;
    struct statx status;

    if (!in_wine || statx(AT_FDCWD, TASKS, 0, STATX_NLINK, &status))
        return;
    int64_t time_ns = now_ns();
    if (status.stx_nlink != scanned_links || time_ns - scanned_ns >= SCAN_INTERVAL_NS) {
        scanned_links = scan(checked_ns ? checked_ns : time_ns) ? 0 : status.stx_nlink;
        scanned_ns = time_ns;
    }
    checked_ns = time_ns;
}

static __attribute__((constructor)) void on_load(void)
{
    in_wine = getenv(WINE_VARIABLE);
}
