#include "record/perf/events.h"

#include <errno.h>
#include <sys/ioctl.h>
#include <sys/resource.h>
#include <sys/stat.h>
#include <sys/utsname.h>
#include <unistd.h>

#include "util/alloc.h"
#include "util/file.h"
#include "util/message.h"
#include "util/time.h"

/* Halved until the rings fit what the user may lock: 516 KiB a CPU and RLIMIT_MEMLOCK. */
#define LARGEST_SAMPLE_RING (4u << 20)
#define SMALLEST_SAMPLE_RING (64u << 10)
#define LARGEST_SWITCH_RING (512u << 10)
#define SMALLEST_SWITCH_RING (64u << 10)
#define WAKE_RING (512u << 10)
/* A ring that holds less overflows when the drain waits for a CPU. */
#define RING_SPAN_NS (30 * NS_PER_MS)
/* A smaller copy cuts most stacks in a shader compiler, so samples get fewer instead. */
#define LEAST_GOOD_STACK (32u << 10)
#define FAST_STACK_SHARE 8
/* Left for libraries and /proc: a quarter of all descriptors, and no fewer than this. */
#define FEWEST_SPARE_FDS 32
#define ATTACH_ATTEMPTS 8
#define FIRST_PID_NAMESPACE_INODE 0xeffffffc

/* Each takes a descriptor for each thread on each CPU. Where those are short, the last go first. */
enum event_kind {
    EVENT_SAMPLES,
    EVENT_SWITCHES,
    EVENT_FAST_SAMPLES,
    EVENT_KIND_COUNT,
};

static void close_all(fd_list *fds)
{
    vec_foreach (fd, fds)
        close(*fd);
    vec_finish(fds);
}

static int map_rings(struct events *events)
{
    int error = ENOMEM;

    for (size_t size = LARGEST_SAMPLE_RING; error == ENOMEM && size >= SMALLEST_SAMPLE_RING;
         size /= 2) {
        if ((error = rings_map(&events->samples, size)))
            continue;

        size_t other = MIN(size / 2, LARGEST_SWITCH_RING);
        while ((error = rings_map(&events->switches, other)) == ENOMEM &&
               other > SMALLEST_SWITCH_RING)
            other /= 2;
    }
    return error;
}

static int open_rings(struct events *events)
{
    struct rlimit locked;
    int error;

    if (!getrlimit(RLIMIT_MEMLOCK, &locked))
        setrlimit(RLIMIT_MEMLOCK, &(struct rlimit){locked.rlim_max, locked.rlim_max});
    if ((error = rings_init(&events->samples)) || (error = rings_init(&events->switches)))
        return error;
    return map_rings(events);
}

/* The largest stack, in whole KiB, with which a ring holds its span. A user who asks for more than
 * a sample each millisecond gets a shorter span rather than smaller stacks. */
static uint32_t stack_that_fits(size_t ring_size, uint32_t frequency_hz)
{
    uint64_t period_ns = MAX(NS_PER_S / frequency_hz, NS_PER_MS);

    return (uint32_t)(ring_size * period_ns / RING_SPAN_NS - SAMPLE_OVERHEAD_BYTES) & ~1023u;
}

static struct sampling fit_to_ring(struct sampling sampling, size_t ring_size)
{
    uint32_t least = sampling.stack_may_shrink ? MIN(sampling.stack_size, LEAST_GOOD_STACK)
                                               : sampling.stack_size;

    if (sampling.frequency_may_drop && stack_that_fits(ring_size, sampling.frequency_hz) < least) {
        sampling.frequency_hz /= 2;
        message("sampling at %u Hz, to suit the memory that `ulimit -l` allows",
                sampling.frequency_hz);
    }
    if (sampling.stack_may_shrink)
        sampling.stack_size =
            MIN(sampling.stack_size, stack_that_fits(ring_size, sampling.frequency_hz));
    return sampling;
}

static struct perf_event_attr common_attr(void)
{
    return (struct perf_event_attr){
        .size = PERF_ATTR_SIZE_VER5,
        .sample_type = PERF_SAMPLE_TID | PERF_SAMPLE_TIME | PERF_SAMPLE_CPU,
        .disabled = 1,
        .sample_id_all = 1,
        .use_clockid = 1,
        .clockid = CLOCK_MONOTONIC,
    };
}

/* A timer rather than the cycle counter: it is there in every VM and on both kinds of core of a
 * hybrid CPU, and each sample stands for the same time at any clock speed. */
static struct perf_event_attr sample_attr(const struct sampling *sampling, uint64_t registers)
{
    struct perf_event_attr attr = common_attr();

    attr.type = PERF_TYPE_SOFTWARE;
    attr.config = PERF_COUNT_SW_CPU_CLOCK;
    attr.sample_period = NS_PER_S / sampling->frequency_hz;
    attr.sample_type |= PERF_SAMPLE_IP | PERF_SAMPLE_PERIOD | PERF_SAMPLE_CALLCHAIN;
    attr.enable_on_exec = !sampling->attach;
    attr.inherit = attr.exclude_hv = 1;
    attr.mmap = attr.mmap2 = attr.build_id = attr.comm = attr.comm_exec = attr.task = 1;
    attr.mmap_data = 1; /* for the headers of Windows modules */
    attr.context_switch = 1;
    if (registers && sampling->stack_size) {
        attr.sample_type |= PERF_SAMPLE_REGS_USER | PERF_SAMPLE_STACK_USER;
        attr.sample_regs_user = registers;
        attr.sample_stack_user = sampling->stack_size;
        attr.exclude_callchain_user = 1;
    }
    return attr;
}

static uint32_t fast_stack_size(const struct events *events)
{
    return events->attr.sample_stack_user / FAST_STACK_SHARE & ~7u;
}

/* The share of `events->attr` that falls to one kind. */
static struct perf_event_attr attr_of(const struct events *events, enum event_kind kind)
{
    struct perf_event_attr attr = events->attr;

    if (kind == EVENT_SWITCHES) {
        attr.config = PERF_COUNT_SW_DUMMY;
        attr.sample_type = common_attr().sample_type;
        attr.sample_regs_user = attr.sample_stack_user = 0;
    } else if (events->samples.only_samples) {
        attr.mmap = attr.mmap2 = attr.mmap_data = attr.build_id = 0;
        attr.comm = attr.comm_exec = attr.task = attr.context_switch = 0;
    }
    if (kind == EVENT_FAST_SAMPLES) {
        attr.sample_period = FAST_PERIOD_NS;
        attr.sample_stack_user = fast_stack_size(events);
        attr.enable_on_exec = 0;
    }
    return attr;
}

/* The kernel lets an inherited event write to a ring only if it is bound to a CPU, so a thread has
 * one on each. Returns 0 or an errno. */
static int open_on_cpus(fd_list *fds, const struct rings *rings, const struct perf_event_attr *attr,
                        pid_t tid)
{
    vec_foreach (ring, &rings->all) {
        int fd = ring_open_event(ring, attr, tid);
        if (fd >= 0)
            vec_push(fds, fd);
        else if (errno != ENODEV) /* an offline CPU */
            return errno;
    }
    return 0;
}

/* `is_extra` is for a thread that is running, and whose children are of no interest. */
static int open_on_thread(struct events *events, pid_t tid, size_t kind_count, bool is_extra)
{
    int error = 0;

    for (size_t kind = 0; !error && kind < kind_count; kind++) {
        struct perf_event_attr attr = attr_of(events, (enum event_kind)kind);
        if (is_extra)
            attr.enable_on_exec = attr.inherit = 0;
        error =
            open_on_cpus(kind == EVENT_FAST_SAMPLES ? &events->fast_fds : &events->fds,
                         kind == EVENT_SWITCHES ? &events->switches : &events->samples, &attr, tid);
    }
    return error;
}

static void close_on_threads(struct events *events)
{
    close_all(&events->fds);
    close_all(&events->fast_fds);
    vec_finish(&events->threads);
}

/* How many events, each on all CPUs, there are descriptors for. */
static size_t affordable_events(const struct events *events)
{
    size_t limit = (size_t)sysconf(_SC_OPEN_MAX), cpu_count = events->samples.all.count;
    size_t taken = MAX(limit / 4, FEWEST_SPARE_FDS) + 2 * cpu_count;

    return limit > taken && cpu_count ? (limit - taken) / cpu_count : 0;
}

/* On as many of `tids` as there are descriptors for, from the first on. */
static int open_on_threads(struct events *events, const tid_list *tids)
{
    size_t affordable = affordable_events(events);
    size_t wanted =
        events->attr.sample_period > 2ull * FAST_PERIOD_NS ? EVENT_KIND_COUNT : EVENT_FAST_SAMPLES;
    size_t kind_count = MAX(MIN(affordable / MAX(tids->count, 1), wanted), 1);
    int error = 0;

    events->samples.only_samples = kind_count > EVENT_SWITCHES;
    for (size_t i = 0; !error && i < MIN(tids->count, affordable); i++) {
        error = open_on_thread(events, tids->items[i], kind_count, false);
        if (!error)
            vec_push(&events->threads, tids->items[i]);
        else if (error == ESRCH) /* it has ended */
            error = 0;
    }
    if (!error && !events->threads.count)
        error = affordable ? ESRCH : EMFILE;
    if (error)
        close_on_threads(events);
    return error;
}

/* Asks for the most, and gives up one thing at a time. */
static int open_what_is_allowed(struct events *events, const tid_list *tids)
{
    struct perf_event_attr *attr = &events->attr;

    for (;;) {
        int error = open_on_threads(events, tids);
        if ((error == EACCES || error == EPERM) && !attr->exclude_kernel)
            attr->exclude_kernel = attr->exclude_callchain_kernel = 1;
        else if (error == EINVAL && attr->build_id) /* before Linux 5.12 */
            attr->build_id = 0;
        else
            return error;
    }
}

static bool has_new_thread(pid_t pid, const tid_list *known)
{
    tid_list now = proc_threads(pid);
    bool found = false;
    size_t index;

    vec_foreach (tid, &now) {
        vec_partition(index, known, old, *old < *tid);
        found |= index == known->count || known->items[index] != *tid;
    }
    vec_finish(&now);
    return found;
}

/* A thread that appears meanwhile may or may not have inherited the events, so start again. */
static int open_on_process(struct events *events, pid_t pid)
{
    for (int attempt = 1;; attempt++) {
        tid_list tids = proc_threads(pid), busiest = proc_busiest_first(pid, &tids);
        int error = open_what_is_allowed(events, &busiest);
        bool raced = !error && has_new_thread(pid, &tids);
        size_t count = tids.count;

        vec_finish(&busiest);
        vec_finish(&tids);
        if (raced && attempt < ATTACH_ATTEMPTS) {
            close_on_threads(events);
            continue;
        }
        if (raced)
            message("process %d: keeps starting threads, so some may not be sampled", (int)pid);
        if (!error && count > affordable_events(events))
            message("process %d: sampling only the busiest %zu of its %zu threads; for all, raise "
                    "`ulimit -n` to %zu",
                    (int)pid, events->threads.count, count,
                    2 * EVENT_KIND_COUNT * count * events->samples.all.count + FEWEST_SPARE_FDS);
        return error;
    }
}

static void open_wakes(struct events *events)
{
    static const char *const roots[] = {"/sys/kernel/tracing", "/sys/kernel/debug/tracing"};
    struct stat pids;
    char format[4096];

    /* The tracepoint names threads by their ids in the first PID namespace. */
    if (stat("/proc/self/ns/pid", &pids) || pids.st_ino != FIRST_PID_NAMESPACE_INODE)
        return;
    for (size_t i = 0; i < ARRAY_SIZE(roots) && !events->waking.id; i++) {
        proc_read(format, sizeof(format), "%s/events/sched/sched_waking/format", roots[i]);
        events->waking = perf_waking_format_find(cursor_over(format, strlen(format)));
    }
    if (!events->waking.id)
        return;

    struct perf_event_attr *attr = &events->wake_attr;
    *attr = common_attr();
    attr->type = PERF_TYPE_TRACEPOINT;
    attr->config = events->waking.id;
    attr->sample_period = 1;
    attr->sample_type |= PERF_SAMPLE_RAW;
    if (rings_init(&events->wakes) || rings_map(&events->wakes, WAKE_RING) ||
        open_on_cpus(&events->wake_fds, &events->wakes, attr, -1)) {
        close_all(&events->wake_fds);
        rings_finish(&events->wakes);
    }
}

static void explain(int error, const struct sampling *sampling, bool is_attaching)
{
    static const char allow[] = "sudo sysctl kernel.perf_event_paranoid=2";
    bool forbidden = error == EACCES || error == EPERM;
    char level[16];

    proc_read(level, sizeof(level), "/proc/sys/kernel/perf_event_paranoid");
    if (forbidden && strtol(level, NULL, 10) > 2)
        message("CPU sampling is forbidden here; to allow it, run: %s", allow);
    else if (forbidden && is_attaching)
        message("process %d: sampling it is forbidden; run qprof as its user, or as root",
                (int)sampling->pid);
    else if (forbidden || error == ENOSYS)
        message(
            "CPU sampling is forbidden here, probably by a sandbox; outside one, `%s` allows it",
            allow);
    else if (error == ENOMEM)
        message("cannot sample: no locked memory is left for the rings; end other profilers, or "
                "raise `ulimit -l`");
    else if (error == EMFILE)
        message("cannot sample: too few files may be open; raise `ulimit -n`");
    else
        message("cannot sample: perf_event_open: %s", strerror(error));
}

bool events_init(struct events *events, const struct sampling *sampling)
{
    struct utsname system = {0};

    uname(&system);
    /* There are descriptors for each thread on each CPU, and for each library. */
    file_limit_raise();
    *events = (struct events){.family = perf_cpu_family(system.machine)};

    int error = open_rings(events);
    bool has_rings = !error;
    if (has_rings) {
        struct sampling fitted = fit_to_ring(*sampling, events->samples.size);
        events->attr = sample_attr(&fitted, perf_register_mask(events->family));
        events->samples.stack_sizes[0] = events->attr.sample_stack_user;
        events->samples.stack_sizes[1] = fast_stack_size(events);
        error = open_on_process(events, sampling->pid);
    }
    if (error) {
        events_finish(events);
        explain(error, sampling, has_rings && sampling->attach);
        return false;
    }
    open_wakes(events);
    return true;
}

void events_finish(struct events *events)
{
    close_on_threads(events);
    close_all(&events->wake_fds);
    rings_finish(&events->samples);
    rings_finish(&events->switches);
    rings_finish(&events->wakes);
}

static void switch_all(const fd_list *fds, size_t first, bool on)
{
    for (size_t i = first; i < fds->count; i++)
        ioctl(fds->items[i], on ? PERF_EVENT_IOC_ENABLE : PERF_EVENT_IOC_DISABLE, 0);
}

void events_enable(const struct events *events, const struct sampling *sampling)
{
    switch_all(&events->wake_fds, 0, true);
    if (sampling->attach)
        switch_all(&events->fds, 0, true);
}

void events_disable(const struct events *events)
{
    switch_all(&events->wake_fds, 0, false);
    switch_all(&events->fds, 0, false);
    events_sample_fast(events, false);
}

void events_sample_fast(const struct events *events, bool on)
{
    switch_all(&events->fast_fds, 0, on);
}

int events_add_thread(struct events *events, pid_t tid)
{
    size_t first = events->fds.count;
    int error = open_on_thread(
        events, tid, events->samples.only_samples ? EVENT_FAST_SAMPLES : EVENT_SWITCHES, true);

    switch_all(&events->fds, first, true);
    return error;
}
