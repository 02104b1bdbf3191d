#include "record/machine/processes.h"

#include <unistd.h>

#include "record/machine/kernel_file.h"
#include "util/alloc.h"
#include "util/time.h"

/* A process stays on the short list for so long after it ran for so much. */
#define ACTIVE_NS (2ll * NS_PER_S)
#define LEAST_ACTIVITY_NS (NS_PER_MS / 5)
#define BUSY_NS (2 * NS_PER_MS)
/* A new process has its parent's name until it runs a program of its own. */
#define YOUNG_NS (50 * NS_PER_MS)
#define RENAME_NS NS_PER_S
/* These bound the cost of a storm of new processes. Their parents account for the rest. */
#define MAX_PROBES 128
#define MAX_BIRTHS 16
#define LISTING_NS (10ll * NS_PER_S)
#define MAX_ANCESTORS 64

static struct watched_process *find(const struct processes *processes, pid_t pid)
{
    return thread_table_find(&processes->table, pid);
}

static bool read_clock(clockid_t clock, int64_t *cpu_ns)
{
    struct timespec time;

    if (clock_gettime(clock, &time))
        return false;
    *cpu_ns = (int64_t)time.tv_sec * NS_PER_S + time.tv_nsec;
    return true;
}

static void enlist(struct processes *processes, struct watched_process *process, int64_t now_ns)
{
    process->active_ns = now_ns;
    if (!process->is_listed)
        vec_push(&processes->active, process->thread.pid);
    process->is_listed = true;
}

/* A thread's id has no such clock. */
static struct watched_process *add(struct processes *processes, pid_t pid, int64_t now_ns)
{
    struct watched_process process = {.thread = {pid, pid}, .named_ns = now_ns};
    struct proc_stat stat = {0};

    if (find(processes, pid) || clock_getcpuclockid(pid, &process.clock) ||
        !proc_stat_under(processes->root, pid, &stat))
        return NULL;
    process.parent = stat.parent;
    process.is_kernel = stat.is_kernel;
    process.name = program_name_of(processes->root, &stat);
    process.born_ns = stat.start_ns - (time_now_ns(CLOCK_BOOTTIME) - time_now_ns(CLOCK_MONOTONIC));
    process.read_ns = MIN(MAX(process.born_ns, processes->started_ns), now_ns);
    process.last_growth_ns = stat.state == 'R' ? BUSY_NS : 0;
    if (!processes->listed_ns || process.born_ns < processes->started_ns - YOUNG_NS) {
        read_clock(process.clock, &process.cpu_ns);
        process.children_ns = stat.children_cpu_ns;
    }
    return thread_table_add(&processes->table, pid, process);
}

/* The recorder is the subreaper of what it starts, so orphans stay its descendants. */
static bool descends_from_own(const struct processes *processes,
                              const struct watched_process *process)
{
    for (int i = 0; process && i < MAX_ANCESTORS; i++, process = find(processes, process->parent)) {
        if (process->is_own || process->thread.pid == processes->game ||
            process->thread.pid == processes->recorder)
            return true;
    }
    return false;
}

/* Call once the parents of those from `first` on have been added too. */
static void adopt(struct processes *processes, size_t first, int64_t now_ns)
{
    for (size_t i = first; i < processes->table.count; i++) {
        struct watched_process *process = &processes->table.items[i];
        process->is_own = descends_from_own(processes, process);
        if (process->is_own || processes->listed_ns)
            enlist(processes, process, now_ns);
    }
}

static void list_all(struct processes *processes, int64_t now_ns)
{
    tid_list pids = proc_numbers("%s/proc", processes->root);
    size_t first = processes->table.count;

    vec_foreach (pid, &pids)
        add(processes, *pid, now_ns);
    adopt(processes, first, now_ns);
    vec_finish(&pids);
    processes->listed_ns = now_ns;
    processes->needs_listing = false;
}

static pid_t read_last_pid(const struct processes *processes)
{
    char text[128];

    kernel_file_read(processes->loadavg, text, sizeof(text));
    const char *last = strrchr(text, ' ');
    return last ? (pid_t)strtol(last, NULL, 10) : 0;
}

/* An id is given out a while before its process can be seen, so each is tried twice. */
static void add_newborn(struct processes *processes, int64_t now_ns)
{
    pid_t last = read_last_pid(processes);
    pid_t after = MAX(last < processes->probed_pid ? 0 : processes->probed_pid, last - MAX_PROBES);
    size_t first = processes->table.count;
    pid_t pid = after + 1;

    for (; pid <= last && processes->table.count < first + MAX_BIRTHS; pid++)
        add(processes, pid, now_ns);
    for (size_t i = first; i < processes->table.count; i++)
        add(processes, processes->table.items[i].parent, now_ns);
    adopt(processes, first, now_ns);
    processes->needs_listing |= after != processes->probed_pid;
    processes->probed_pid = MIN(pid - 1, processes->last_pid);
    processes->last_pid = last;
}

void processes_init(struct processes *processes, const char *root, pid_t game, int64_t now_ns)
{
    *processes = (struct processes){
        .root = root,
        .game = game,
        .recorder = getpid(),
        .loadavg = kernel_file_open("%s/proc/loadavg", root),
        .started_ns = now_ns,
        .shares.counter = NOTED_CPU_TIME_OF,
        .busiest_own = game,
    };
    processes->probed_pid = processes->last_pid = read_last_pid(processes);
    list_all(processes, now_ns);
}

void processes_finish(struct processes *processes)
{
    kernel_file_close(processes->loadavg);
    thread_table_finish(&processes->table);
    vec_finish(&processes->active);
    shares_finish(&processes->shares);
}

static void refresh_name(struct processes *processes, struct watched_process *process,
                         int64_t now_ns)
{
    struct proc_stat stat;
    int64_t age_ns = now_ns - process->named_ns;
    bool was_young = process->named_ns - process->born_ns < YOUNG_NS;

    if (age_ns < (was_young                 ? 1
                  : process->last_growth_ns ? RENAME_NS
                                            : RENAME_NS / 4) ||
        process->is_kernel || !proc_stat_under(processes->root, process->thread.pid, &stat))
        return;
    process->name = program_name_of(processes->root, &stat);
    process->parent = stat.parent;
    process->named_ns = now_ns;
}

/* Returns how much its time grew. */
static int64_t read_process(struct processes *processes, struct watched_process *process,
                            int64_t since_ns, int64_t now_ns)
{
    int64_t cpu_ns;

    if (process->is_gone || (process->read_ns == now_ns && process->cpu_ns))
        return 0;
    /* If its time fell, the id is now another's. */
    if (!read_clock(process->clock, &cpu_ns) || cpu_ns < process->cpu_ns) {
        process->is_gone = processes->has_gone = true;
        return 0;
    }

    int64_t growth_ns = cpu_ns - process->cpu_ns;
    if (growth_ns >= BUSY_NS && !process->is_own)
        refresh_name(processes, process, now_ns);

    bool is_recorder = process->thread.pid == processes->recorder;
    if (growth_ns && (!process->is_own || is_recorder))
        shares_add(&processes->shares,
                   is_recorder ? &(struct program_name){MACHINE_RECORDER} : &process->name,
                   MAX(process->read_ns, since_ns), now_ns, growth_ns);
    if (growth_ns >= LEAST_ACTIVITY_NS)
        enlist(processes, process, now_ns);
    if (process->cpu_ns || growth_ns > process->last_growth_ns)
        process->last_growth_ns = growth_ns;
    process->has_run |= growth_ns && !process->is_kernel;
    process->cpu_ns = cpu_ns;
    process->read_ns = now_ns;
    return growth_ns;
}

static void bequeath(struct processes *processes, const struct watched_process *gone)
{
    struct watched_process *heir = find(processes, gone->parent);
    int64_t cpu_ns;

    for (int i = 0; heir && i < MAX_ANCESTORS; i++, heir = find(processes, heir->parent)) {
        if (heir->is_gone || !read_clock(heir->clock, &cpu_ns))
            continue;
        heir->children_ns += gone->cpu_ns + gone->children_ns;
        heir->has_reaped = true;
        if (gone->last_growth_ns >= BUSY_NS)
            heir->heir_of = gone->name;
        return;
    }
}

static void remove_gone(struct processes *processes)
{
    vec_foreach (process, &processes->table) {
        if (process->is_gone)
            bequeath(processes, process);
    }
    for (size_t i = processes->table.count; i-- > 0;) {
        struct watched_process *process = &processes->table.items[i];
        if (process->is_gone)
            thread_table_remove(&processes->table, process);
    }
    processes->has_gone = false;
}

/* A parent may have reaped a child that had been busy long ago, and that is not yet known to be
 * gone. So it gets no more than the machine is missing. */
static int64_t read_children(struct processes *processes, struct watched_process *parent,
                             int64_t since_ns, int64_t now_ns, int64_t unexplained_ns)
{
    struct proc_stat stat;
    int64_t growth_ns = 0;

    if (proc_stat_under(processes->root, parent->thread.pid, &stat)) {
        growth_ns = MAX(MIN(stat.children_cpu_ns - parent->children_ns, unexplained_ns), 0);
        /* The total is rounded down. It also stays behind for a parent that ignores SIGCHLD. */
        parent->children_ns = MIN(MAX(parent->children_ns, stat.children_cpu_ns),
                                  stat.children_cpu_ns + 2 * proc_tick_ns());
    }
    if (growth_ns && !parent->is_own)
        shares_add(&processes->shares, *parent->heir_of.text ? &parent->heir_of : &parent->name,
                   since_ns, now_ns, growth_ns);
    parent->heir_of = (struct program_name){0};
    parent->has_reaped = parent->has_run = false;
    return growth_ns;
}

/* Returns the time that was found. */
static int64_t read_listed(struct processes *processes, int64_t now_ns)
{
    int64_t found_ns = 0, busiest_ns = BUSY_NS;
    size_t count = 0;

    for (size_t i = 0; i < processes->active.count; i++) {
        struct watched_process *process = find(processes, processes->active.items[i]);
        if (!process || !process->is_listed)
            continue;

        int64_t growth_ns = read_process(processes, process, 0, now_ns);
        if (process->is_own && growth_ns > busiest_ns &&
            process->thread.pid != processes->recorder) {
            busiest_ns = growth_ns;
            processes->busiest_own = process->thread.pid;
        }
        found_ns += growth_ns;
        process->is_listed = process->is_own || now_ns - process->active_ns < ACTIVE_NS;
        if (process->is_listed && !process->is_gone)
            processes->active.items[count++] = process->thread.pid;
    }
    processes->active.count = count;
    return found_ns;
}

int64_t processes_read_active(struct processes *processes, int64_t now_ns, int64_t unexplained_ns)
{
    int64_t since_ns = MAX(processes->probed_ns, processes->started_ns);

    add_newborn(processes, now_ns);
    processes->probed_ns = now_ns;

    int64_t found_ns = read_listed(processes, now_ns);
    if (!processes->has_gone)
        return found_ns;
    remove_gone(processes);
    vec_foreach (process, &processes->table) {
        if (process->has_reaped)
            found_ns +=
                read_children(processes, process, since_ns, now_ns, unexplained_ns - found_ns);
    }
    return found_ns;
}

int64_t processes_read_some(struct processes *processes, int64_t since_ns, int64_t now_ns,
                            int64_t wanted_ns)
{
    int64_t found_ns = 0;

    for (size_t i = processes->table.count; i-- > 0 && found_ns < wanted_ns;)
        found_ns += read_process(processes, &processes->table.items[i], since_ns, now_ns);
    return found_ns;
}

int64_t processes_read_all(struct processes *processes, int64_t since_ns, int64_t now_ns,
                           int64_t unexplained_ns)
{
    int64_t found_ns = 0;

    if (processes->needs_listing || now_ns - processes->listed_ns >= LISTING_NS)
        list_all(processes, now_ns);
    vec_foreach (process, &processes->table)
        found_ns += read_process(processes, process, since_ns, now_ns);
    if (processes->has_gone)
        remove_gone(processes);

    /* To reap a child, a process must run. */
    vec_foreach (process, &processes->table) {
        if (process->has_run || process->has_reaped)
            found_ns +=
                read_children(processes, process, since_ns, now_ns, unexplained_ns - found_ns);
    }
    return found_ns;
}

void processes_list_active(const struct processes *processes, active_list *list)
{
    list->count = 0;
    vec_foreach (pid, &processes->active) {
        const struct watched_process *process = find(processes, *pid);
        if (process && *pid != processes->recorder)
            vec_push(list, (struct active_process){*pid, process->is_own, process->name});
    }
}
