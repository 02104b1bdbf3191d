#include "record/machine/cpu_time.h"

#include "record/machine/kernel_file.h"
#include "record/machine/setup.h"
#include "util/alloc.h"
#include "util/time.h"

/* Idle time is told in steps of 10 ms. */
#define JUMP_NS (22 * NS_PER_MS)
/* A running thread's clock is also up to a scheduler's tick behind. */
#define SLACK_NS (10 * NS_PER_MS)
#define SLACK_PER_CPU_NS (2 * NS_PER_MS)
#define SEARCH_INTERVAL_NS (5ll * NS_PER_S)
#define SEARCH_SHARE 1000
#define SAVED_NS (10ll * NS_PER_S)

enum column {
    IDLE = 3,
    IO_WAIT = 4,
    STEAL = 7,
    COLUMN_COUNT
};

/* The busy columns are only sampled at the scheduler's ticks, while idle time is measured. */
static bool read_idle(struct cpu_time *time, int64_t *idle_ns, int64_t *steal_ns)
{
    int64_t columns[COLUMN_COUNT] = {0};
    char text[256], *at = text + strlen("cpu ");

    if (kernel_file_read(time->stat, text, sizeof(text)) < strlen("cpu "))
        return false;
    for (size_t i = 0; i < COLUMN_COUNT; i++)
        columns[i] = strtoll(at, &at, 10) * proc_tick_ns();
    *steal_ns = columns[STEAL];
    *idle_ns = columns[IDLE] + columns[IO_WAIT] + columns[STEAL];
    return *idle_ns;
}

/* The totals are of these CPUs, whichever of them the recorder may run on. */
static void count_cpus(struct cpu_time *time)
{
    bool is_online[MACHINE_MAX_CPUS];

    time->cpu_count = 0;
    for (size_t cpu = machine_online_cpus(time->processes.root, is_online); cpu-- > 0;)
        time->cpu_count += is_online[cpu];
}

bool cpu_time_init(struct cpu_time *time, const char *root, pid_t game, int64_t now_ns)
{
    int64_t steal_ns;

    *time = (struct cpu_time){.stat = kernel_file_open("%s/proc/stat", root)};
    time->searches = (struct budget){SEARCH_SHARE, .saved_ns = SAVED_NS};
    time->read_ns = time->searched_ns = time->completed_ns = time->rising_since_ns = now_ns;

    bool has_idle = read_idle(time, &time->idle_ns, &steal_ns);
    processes_init(&time->processes, root, game, now_ns);
    count_cpus(time);
    shares_add(&time->processes.shares, &(struct program_name){0}, now_ns, now_ns, 0);
    return has_idle && time->cpu_count;
}

void cpu_time_finish(struct cpu_time *time)
{
    kernel_file_close(time->stat);
    processes_finish(&time->processes);
}

static int64_t slack_ns(const struct cpu_time *time)
{
    return SLACK_NS + (int64_t)time->cpu_count * SLACK_PER_CPU_NS;
}

static void search_all(struct cpu_time *time, int64_t since_ns, int64_t now_ns)
{
    count_cpus(time);
    time->unexplained_ns -= processes_read_all(&time->processes, since_ns, now_ns,
                                               time->unexplained_ns + slack_ns(time));

    int64_t rest_ns = time->unexplained_ns - slack_ns(time);
    if (rest_ns > 0) {
        shares_add(&time->processes.shares, &(struct program_name){0}, since_ns, now_ns, rest_ns);
        time->unexplained_ns -= rest_ns;
    }
    time->completed_ns = now_ns;
}

static void search(struct cpu_time *time, int64_t since_ns, int64_t now_ns)
{
    int64_t start_ns = time_now_ns(CLOCK_THREAD_CPUTIME_ID);
    int64_t wanted_ns = (time->unexplained_ns - time->floor_ns) / 2;
    int64_t found_ns = processes_read_some(&time->processes, since_ns, now_ns, wanted_ns);

    time->unexplained_ns -= found_ns;
    if (wanted_ns < JUMP_NS / 2 || found_ns < wanted_ns ||
        time->unexplained_ns > slack_ns(time) + JUMP_NS ||
        now_ns - time->completed_ns >= 2 * SEARCH_INTERVAL_NS)
        search_all(time, since_ns, now_ns);
    time->floor_ns = time->unexplained_ns = MAX(time->unexplained_ns, -slack_ns(time));
    time->searched_ns = time->rising_since_ns = now_ns;
    budget_spend(&time->searches, now_ns, time_now_ns(CLOCK_THREAD_CPUTIME_ID) - start_ns);
}

static bool has_jumped(const struct cpu_time *time)
{
    return time->unexplained_ns - time->floor_ns > JUMP_NS;
}

void cpu_time_read(struct cpu_time *time, int64_t now_ns, reading_list *readings)
{
    int64_t passed_ns = now_ns - time->read_ns, before_ns = time->unexplained_ns, idle_ns, steal_ns;
    bool was_waiting = has_jumped(time);
    bool has_idle = time->cpu_count && read_idle(time, &idle_ns, &steal_ns);

    if (has_idle) {
        readings_add_total(readings, NOTED_STEAL_TIME, &time->steal, now_ns, (uint64_t)steal_ns);
        time->unexplained_ns +=
            MIN(passed_ns * (int64_t)time->cpu_count - (idle_ns - time->idle_ns),
                passed_ns * (int64_t)time->cpu_count + 2 * proc_tick_ns());
        time->idle_ns = idle_ns;
    }
    time->unexplained_ns -=
        processes_read_active(&time->processes, now_ns, time->unexplained_ns + slack_ns(time));
    time->floor_ns = MIN(time->floor_ns, time->unexplained_ns);
    if (!was_waiting && time->unexplained_ns - before_ns < passed_ns / 4)
        time->rising_since_ns = now_ns;
    time->read_ns = now_ns;

    /* What began just before a reading did not show in it. */
    int64_t wait_ns = budget_wait_ns(&time->searches, now_ns);
    if (has_jumped(time) && wait_ns <= 0)
        search(time, MAX(time->rising_since_ns - proc_tick_ns() / 2, time->searched_ns), now_ns);
    else if (wait_ns <= -SAVED_NS / 2 &&
             (!has_idle || now_ns - time->searched_ns >= SEARCH_INTERVAL_NS))
        search(time, time->searched_ns, now_ns);
    shares_collect(&time->processes.shares, readings);
}
