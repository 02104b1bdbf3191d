#include "record/launch/orphans.h"

#include <unistd.h>

#include "record/launch/attach.h"
#include "record/proc/system_call.h"
#include "util/alloc.h"
#include "util/message.h"
#include "util/time.h"

/* A process is busy if it runs for a twentieth of such a window, or waits for the disk. */
#define WINDOW_NS (500ll * NS_PER_MS)
#define BUSY_SHARE 20
/* How long one may be idle, and how long all are waited for. The short ones hold once a game has
 * been recorded, and the first also for a process that left the session, as daemons do. */
#define SHORT_IDLE_NS (2ll * NS_PER_S)
#define LONG_IDLE_NS (10ll * NS_PER_S)
#define SHORT_WAIT_NS (10ll * NS_PER_S)
#define LONG_WAIT_NS (60ll * NS_PER_S)
#define LONGEST_TIMER_NS (120ll * NS_PER_S)

void orphans_init(struct orphans *orphans, const struct folder *folder)
{
    *orphans = (struct orphans){.folder = folder, .since_ns = time_now_ns(CLOCK_BOOTTIME)};
}

void orphans_finish(struct orphans *orphans)
{
    vec_finish(&orphans->seen);
}

/* The recorder is their subreaper, so they stay its descendants. */
static process_list list_descendants(void)
{
    tid_list pids = proc_numbers("/proc");
    process_list all = {0}, found = {0};
    struct proc_stat stat;

    vec_foreach (pid, &pids) {
        if (proc_stat(*pid, &stat))
            vec_push(&all, stat);
    }
    for (size_t i = 0; i <= found.count && found.count < all.count; i++) {
        pid_t parent = i ? found.items[i - 1].pid : getpid();
        vec_foreach (process, &all) {
            if (process->parent == parent)
                vec_push(&found, *process);
        }
    }
    vec_finish(&all);
    vec_finish(&pids);
    return found;
}

static bool is_busy(const struct orphans *orphans, const struct proc_stat *process, int64_t now_ns)
{
    int64_t cpu_ns = process->cpu_ns;

    vec_foreach (before, &orphans->seen) {
        if (before->pid == process->pid)
            cpu_ns -= before->cpu_ns;
    }
    return process->state == 'D' || cpu_ns * BUSY_SHARE > now_ns - orphans->seen_ns;
}

/* A script that sleeps for a while means to go on, so the limits count from when it wakes. Only the
 * first timers count, since a daemon may set one after another. */
static void await_timers(struct orphans *orphans, const process_list *processes, int64_t now_ns)
{
    vec_foreach (process, processes) {
        int64_t left_ns = system_call_timer_ns(process->pid);
        if (left_ns && left_ns <= LONGEST_TIMER_NS) {
            orphans->since_ns = MAX(orphans->since_ns, now_ns + left_ns);
            orphans->until_ns = MAX(orphans->until_ns, orphans->since_ns + SHORT_IDLE_NS);
        }
    }
    if (orphans->since_ns - now_ns > SHORT_IDLE_NS)
        message("what was left running sleeps for up to %.0f s, and may start the game then; "
                "Ctrl-C ends the recording",
                (double)(orphans->since_ns - now_ns) / NS_PER_S);
    orphans->has_read_timers = true;
}

/* Whether one of them may yet turn out to be the game, or start it. */
static bool may_bring_game(struct orphans *orphans, const process_list *processes, int64_t now_ns)
{
    bool had_game = folder_has_sideband(orphans->folder->path);
    bool ends_window = orphans->seen_ns && now_ns - orphans->seen_ns >= WINDOW_NS;

    if (ends_window && !orphans->has_read_timers)
        await_timers(orphans, processes, now_ns);
    vec_foreach (process, processes) {
        int64_t idle_ns = had_game || process->session != getsid(0) ? SHORT_IDLE_NS : LONG_IDLE_NS;
        int64_t active_ns = ends_window && is_busy(orphans, process, now_ns)
                                ? now_ns
                                : MIN(process->start_ns, orphans->since_ns);
        orphans->until_ns = MAX(orphans->until_ns, active_ns + idle_ns);
    }
    if (ends_window || !orphans->seen_ns) {
        orphans->seen.count = 0;
        vec_foreach (process, processes)
            vec_push(&orphans->seen, *process);
        orphans->seen_ns = now_ns;
    }
    return (!ends_window || now_ns < orphans->until_ns) &&
           now_ns - orphans->since_ns < (had_game ? SHORT_WAIT_NS : LONG_WAIT_NS);
}

bool orphans_follow(struct orphans *orphans)
{
    if (orphans->game && proc_is_alive(orphans->game))
        return true;
    if (orphans->game) {
        orphans_finish(orphans);
        orphans_init(orphans, orphans->folder);
    }

    process_list processes = list_descendants();
    vec_foreach (process, &processes) {
        if (!orphans->game && process_has_sideband(process->pid))
            orphans->game = process->pid;
    }

    bool goes_on =
        orphans->game ||
        (processes.count && may_bring_game(orphans, &processes, time_now_ns(CLOCK_BOOTTIME)));
    if (orphans->game)
        message("process %d: was left running; recording until it ends, or Ctrl-C",
                (int)orphans->game);
    orphans->were_left = !goes_on && processes.count;
    if (orphans->were_left)
        message("process %d: was left running, but seems to be no game, so the recording ends",
                (int)processes.items->pid);
    vec_finish(&processes);
    return goes_on;
}
