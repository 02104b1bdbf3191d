#include "record/perf/rings.h"

#include <errno.h>
#include <sys/ioctl.h>
#include <sys/mman.h>
#include <sys/syscall.h>
#include <time.h>
#include <unistd.h>

#include "util/alloc.h"

#define WORD sizeof(uint64_t)

static size_t mapped_size(const struct rings *rings)
{
    return (size_t)sysconf(_SC_PAGESIZE) + rings->size;
}

static int open_event(const struct perf_event_attr *attr, pid_t tid, int cpu)
{
    return (int)syscall(SYS_perf_event_open, attr, tid, cpu, -1, PERF_FLAG_FD_CLOEXEC);
}

int rings_init(struct rings *rings)
{
    struct perf_event_attr attr = {
        .size = PERF_ATTR_SIZE_VER5,
        .type = PERF_TYPE_SOFTWARE,
        .config = PERF_COUNT_SW_DUMMY,
        .disabled = 1,
        .exclude_kernel = 1,
        .exclude_hv = 1,
        .use_clockid = 1,
        .clockid = CLOCK_MONOTONIC,
        /* Nobody waits on the rings, so the kernel should signal as seldom as it can. */
        .watermark = 1,
        .wakeup_watermark = INT32_MAX,
    };

    *rings = (struct rings){0};
    for (int cpu = 0, count = (int)sysconf(_SC_NPROCESSORS_CONF); cpu < count; cpu++) {
        int fd = open_event(&attr, 0, cpu);
        if (fd >= 0)
            vec_push(&rings->all, (struct ring){.fd = fd, .cpu = cpu});
        else if (errno != ENODEV) /* an offline CPU */
            return errno;
    }
    return rings->all.count ? 0 : ENODEV;
}

static void unmap(struct rings *rings)
{
    vec_foreach (ring, &rings->all) {
        if (ring->control)
            munmap(ring->control, mapped_size(rings));
        ring->control = NULL;
    }
}

int rings_map(struct rings *rings, size_t size)
{
    unmap(rings);
    rings->size = size;
    vec_foreach (ring, &rings->all) {
        void *memory =
            mmap(NULL, mapped_size(rings), PROT_READ | PROT_WRITE, MAP_SHARED, ring->fd, 0);
        if (memory == MAP_FAILED) {
            int error = errno == EPERM ? ENOMEM : errno;
            unmap(rings);
            return error;
        }
        ring->control = memory;
    }
    return 0;
}

void rings_finish(struct rings *rings)
{
    unmap(rings);
    vec_foreach (ring, &rings->all)
        close(ring->fd);
    vec_finish(&rings->all);
}

int ring_open_event(const struct ring *ring, const struct perf_event_attr *attr, pid_t tid)
{
    int fd = open_event(attr, tid, ring->cpu);

    if (fd < 0 || !ioctl(fd, PERF_EVENT_IOC_SET_OUTPUT, ring->fd))
        return fd;

    int error = errno;
    close(fd);
    errno = error;
    return -1;
}

static size_t offset_of(const struct ring *ring, uint64_t position)
{
    return (size_t)(position & (ring->control->data_size - 1));
}

static const uint8_t *ring_at(const struct ring *ring, uint64_t position)
{
    return (const uint8_t *)ring->control + ring->control->data_offset + offset_of(ring, position);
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
    size_t before_wrap = MIN(size, (size_t)ring->control->data_size - offset_of(ring, begin));

    bytes_put(out, ring_at(ring, begin), before_wrap);
    bytes_put(out, ring_at(ring, 0), size - before_wrap);
}

/* A sample ends in the size of its room for the stack, that room, and how much of it is used. Most
 * stacks take a small part, and the rest is left out. Returns false unless it has that room. */
static bool copy_sample(const struct ring *ring, uint64_t begin, struct perf_event_header header,
                        uint64_t room, byte_buffer *out)
{
    uint64_t end = begin + header.size, stack = end - WORD - room;

    if (!room || header.size <= room + 2 * WORD || ring_word(ring, stack - WORD) != room)
        return false;

    uint64_t used = ring_word(ring, end - WORD), kept = MIN(used / WORD * WORD + WORD, room);
    header.size = (uint16_t)(header.size - (room - kept));
    bytes_put(out, &header, sizeof(header));
    ring_copy(ring, begin + sizeof(header), stack - WORD, out);
    bytes_u64(out, kept);
    ring_copy(ring, stack, stack + kept, out);
    bytes_u64(out, used);
    return true;
}

/* The two kinds differ by an event's id, with which PERF_RECORD_LOST starts. */
static void copy_as_lost_samples(const struct ring *ring, uint64_t begin,
                                 struct perf_event_header header, byte_buffer *out)
{
    uint64_t end = begin + header.size;

    header.type = PERF_RECORD_LOST_SAMPLES;
    header.size = (uint16_t)(header.size - WORD);
    bytes_put(out, &header, sizeof(header));
    ring_copy(ring, begin + sizeof(header) + WORD, end, out);
}

static void copy_record(const struct rings *rings, const struct ring *ring, uint64_t begin,
                        struct perf_event_header header, byte_buffer *out)
{
    for (size_t i = 0; header.type == PERF_RECORD_SAMPLE && i < ARRAY_SIZE(rings->stack_sizes);
         i++) {
        if (copy_sample(ring, begin, header, rings->stack_sizes[i], out))
            return;
    }
    if (header.type == PERF_RECORD_LOST && rings->only_samples)
        copy_as_lost_samples(ring, begin, header, out);
    else
        ring_copy(ring, begin, begin + header.size, out);
}

void rings_drain(const struct rings *rings, byte_buffer *out)
{
    bool is_plain = !rings->only_samples && !rings->stack_sizes[0];

    vec_foreach (ring, &rings->all) {
        uint64_t head = __atomic_load_n(&ring->control->data_head, __ATOMIC_ACQUIRE);
        uint64_t tail = ring->control->data_tail;
        struct perf_event_header header;

        if (head == tail)
            continue;
        if (is_plain)
            ring_copy(ring, tail, head, out);
        for (uint64_t at = tail; !is_plain && at < head; at += header.size) {
            memcpy(&header, ring_at(ring, at), sizeof(header));
            copy_record(rings, ring, at, header, out);
        }
        __atomic_store_n(&ring->control->data_tail, head, __ATOMIC_RELEASE);
    }
}
