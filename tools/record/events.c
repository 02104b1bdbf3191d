#include "record/events.h"

#include <errno.h>
#include <sys/ioctl.h>
#include <sys/mman.h>
#include <sys/stat.h>
#include <sys/syscall.h>
#include <sys/utsname.h>
#include <unistd.h>

#include "record/proc.h"
#include "util/alloc.h"
#include "util/file.h"
#include "util/message.h"
#include "util/time.h"

/* Halved until the rings fit what the user may lock: 516 KiB a CPU and RLIMIT_MEMLOCK. */
#define LARGEST_RING (4u << 20)
#define SMALLEST_RING (64u << 10)
/* A ring that holds fewer overflows when the drain waits for a CPU. */
#define FEWEST_STACKS_PER_RING 16
#define WAKE_RING (512u << 10)
#define WORD sizeof(uint64_t)
#define ATTACH_ATTEMPTS 8
#define FIRST_PID_NAMESPACE_INODE 0xeffffffc

static size_t page_size(void)
{
    return (size_t)sysconf(_SC_PAGESIZE);
}

static void close_set(struct event_set *set)
{
    vec_foreach (ring, &set->rings)
        munmap(ring->control, page_size() + ring->size);
    vec_foreach (fd, &set->fds)
        close(*fd);
    vec_finish(&set->rings);
    vec_finish(&set->fds);
}

/* The kernel maps an inherited event only if it is bound to a CPU, so each thread has one on each
 * CPU, and those of a CPU share the first one's ring. Returns 0 or an errno. */
static int open_on_cpu(struct event_set *set, const tid_list *tids, int cpu, size_t ring_size)
{
    struct ring ring = {.fd = -1, .cpu = cpu, .size = ring_size};

    vec_foreach (tid, tids) {
        int fd = (int)syscall(SYS_perf_event_open, &set->attr, *tid, cpu, -1, PERF_FLAG_FD_CLOEXEC);
        if (fd < 0 && (errno == ESRCH || errno == ENODEV)) /* an ended thread, an offline CPU */
            continue;
        if (fd < 0)
            return errno;
        vec_push(&set->fds, fd);

        if (ring.fd >= 0) {
            if (ioctl(fd, PERF_EVENT_IOC_SET_OUTPUT, ring.fd))
                return errno;
            continue;
        }
        ring.fd = fd;
        ring.control =
            mmap(NULL, page_size() + ring_size, PROT_READ | PROT_WRITE, MAP_SHARED, fd, 0);
        if (ring.control == MAP_FAILED)
            return errno == EPERM ? ENOMEM : errno;
        vec_push(&set->rings, ring);
    }
    return 0;
}

static int open_set(struct event_set *set, const tid_list *tids, size_t ring_size)
{
    int cpu_count = (int)sysconf(_SC_NPROCESSORS_CONF), error = 0;

    /* Nobody waits on the rings, so the kernel should signal as seldom as it can. */
    set->attr.watermark = 1;
    set->attr.wakeup_watermark = (uint32_t)ring_size;
    for (int cpu = 0; !error && cpu < cpu_count; cpu++)
        error = open_on_cpu(set, tids, cpu, ring_size);
    if (!error && !set->rings.count)
        error = ESRCH;
    if (error)
        close_set(set);
    return error;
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
    attr.sample_type |= PERF_SAMPLE_IP | PERF_SAMPLE_CALLCHAIN;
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

/* Asks for the most, and gives up one thing at a time. */
static int open_samples(struct event_set *set, const tid_list *tids, bool stack_may_shrink)
{
    for (uint32_t ring_size = LARGEST_RING;;) {
        if (stack_may_shrink)
            set->attr.sample_stack_user =
                MIN(set->attr.sample_stack_user, ring_size / FEWEST_STACKS_PER_RING);
        int error = open_set(set, tids, ring_size);
        if ((error == EACCES || error == EPERM) && !set->attr.exclude_kernel)
            set->attr.exclude_kernel = set->attr.exclude_callchain_kernel = 1;
        else if (error == EINVAL && set->attr.build_id) /* before Linux 5.12 */
            set->attr.build_id = 0;
        else if (error == ENOMEM && ring_size > SMALLEST_RING)
            ring_size /= 2;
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
static int open_on_threads(struct event_set *set, const struct sampling *sampling)
{
    pid_t pid = sampling->pid;

    for (int attempt = 1;; attempt++) {
        tid_list tids = proc_threads(pid);
        int error = open_samples(set, &tids, sampling->stack_may_shrink);
        bool raced = !error && has_new_thread(pid, &tids);

        vec_finish(&tids);
        if (raced && attempt == ATTACH_ATTEMPTS)
            message("process %d: keeps starting threads, so some may not be sampled", (int)pid);
        if (!raced || attempt == ATTACH_ATTEMPTS)
            return error;
        close_set(set);
    }
}

static void open_wakes(struct events *events)
{
    static const char *const roots[] = {"/sys/kernel/tracing", "/sys/kernel/debug/tracing"};
    pid_t everyone = -1;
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

    struct perf_event_attr *attr = &events->wakes.attr;
    *attr = common_attr();
    attr->type = PERF_TYPE_TRACEPOINT;
    attr->config = events->waking.id;
    attr->sample_period = 1;
    attr->sample_type |= PERF_SAMPLE_RAW;
    open_set(&events->wakes, &(tid_list){.items = &everyone, .count = 1}, WAKE_RING);
}

static void explain(int error, const struct sampling *sampling)
{
    static const char allow[] = "sudo sysctl kernel.perf_event_paranoid=2";
    bool forbidden = error == EACCES || error == EPERM;
    char level[16];

    proc_read(level, sizeof(level), "/proc/sys/kernel/perf_event_paranoid");
    if (forbidden && strtol(level, NULL, 10) > 2)
        message("CPU sampling is forbidden here; to allow it, run: %s", allow);
    else if (forbidden && sampling->attach)
        message("process %d: sampling it is forbidden; run qprof as its user, or as root",
                (int)sampling->pid);
    else if (forbidden || error == ENOSYS)
        message(
            "CPU sampling is forbidden here, probably by a sandbox; outside one, `%s` allows it",
            allow);
    else if (error == ENOMEM)
        message("cannot sample: no locked memory is left for the rings; end other profilers, or "
                "raise `ulimit -l`");
    else
        message("cannot sample: perf_event_open: %s", strerror(error));
}

bool events_init(struct events *events, const struct sampling *sampling)
{
    struct utsname system = {0};

    uname(&system);
    /* There is a descriptor for each thread on each CPU, and for each library. */
    file_limit_raise();
    *events = (struct events){.family = perf_cpu_family(system.machine)};
    events->samples.attr = sample_attr(sampling, perf_register_mask(events->family));

    int error = open_on_threads(&events->samples, sampling);
    if (error)
        explain(error, sampling);
    else
        open_wakes(events);
    return !error;
}

void events_finish(struct events *events)
{
    close_set(&events->samples);
    close_set(&events->wakes);
}

static void switch_set(const struct event_set *set, unsigned long request)
{
    vec_foreach (fd, &set->fds)
        ioctl(*fd, request, 0);
}

void events_enable(const struct events *events, const struct sampling *sampling)
{
    switch_set(&events->wakes, PERF_EVENT_IOC_ENABLE);
    if (sampling->attach)
        switch_set(&events->samples, PERF_EVENT_IOC_ENABLE);
}

void events_disable(const struct events *events)
{
    switch_set(&events->wakes, PERF_EVENT_IOC_DISABLE);
    switch_set(&events->samples, PERF_EVENT_IOC_DISABLE);
}

int events_add_thread(struct events *events, pid_t tid)
{
    struct perf_event_attr attr = events->samples.attr;

    attr.enable_on_exec = attr.inherit = 0;
    vec_foreach (ring, &events->samples.rings) {
        int fd = (int)syscall(SYS_perf_event_open, &attr, tid, ring->cpu, -1, PERF_FLAG_FD_CLOEXEC);
        if (fd < 0)
            return errno;
        vec_push(&events->samples.fds, fd);
        if (ioctl(fd, PERF_EVENT_IOC_SET_OUTPUT, ring->fd) || ioctl(fd, PERF_EVENT_IOC_ENABLE, 0))
            return errno;
    }
    return 0;
}

static const uint8_t *ring_at(const struct ring *ring, uint64_t position)
{
    return (const uint8_t *)ring->control + ring->control->data_offset +
           (position & (ring->size - 1));
}

/* Records are aligned, so a word does not wrap. */
static uint64_t ring_word(const struct ring *ring, uint64_t position)
{
    uint64_t word;

    memcpy(&word, ring_at(ring, position), sizeof(word));
    return word;
}

static void ring_copy(const struct ring *ring, uint64_t begin, uint64_t end, byte_buffer *out)
{
    size_t size = (size_t)(end - begin);
    size_t before_wrap = MIN(size, ring->size - (size_t)(begin & (ring->size - 1)));

    bytes_put(out, ring_at(ring, begin), before_wrap);
    bytes_put(out, ring_at(ring, 0), size - before_wrap);
}

/* A sample ends in the size of its room for the stack, that room, and how much of it is used. Most
 * stacks take a small part, and the rest is left out. */
static void copy_record(const struct ring *ring, uint64_t begin, struct perf_event_header header,
                        uint64_t room, byte_buffer *out)
{
    uint64_t end = begin + header.size, stack = end - WORD - room;

    if (header.type != PERF_RECORD_SAMPLE || !room || header.size <= room + 2 * WORD ||
        ring_word(ring, stack - WORD) != room) {
        ring_copy(ring, begin, end, out);
        return;
    }
    uint64_t used = ring_word(ring, end - WORD), kept = MIN(used / WORD * WORD + WORD, room);
    header.size = (uint16_t)(header.size - (room - kept));
    bytes_put(out, &header, sizeof(header));
    ring_copy(ring, begin + sizeof(header), stack - WORD, out);
    bytes_u64(out, kept);
    ring_copy(ring, stack, stack + kept, out);
    bytes_u64(out, used);
}

void event_set_drain(const struct event_set *set, byte_buffer *out)
{
    vec_foreach (ring, &set->rings) {
        uint64_t head = __atomic_load_n(&ring->control->data_head, __ATOMIC_ACQUIRE);
        struct perf_event_header header;

        for (uint64_t at = ring->control->data_tail; at < head; at += header.size) {
            memcpy(&header, ring_at(ring, at), sizeof(header));
            copy_record(ring, at, header, set->attr.sample_stack_user, out);
        }
        __atomic_store_n(&ring->control->data_tail, head, __ATOMIC_RELEASE);
    }
}
