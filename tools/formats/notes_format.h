/* The notes file, which holds what `qprof record` learns and perf.data has no place for.
 *
 * A notes_header is followed by records: a note_header, then `size` bytes. Integers are
 * little-endian, strings end in a NUL, and nothing is aligned. Readers skip types that they don't
 * know and bytes after the fields that they do, so add either freely. The version changes only if
 * old readers would go wrong. Modules, strings and callers each count up from 1 in file order, and
 * come before their first use. Each also has that number, a u32, for a reader that has had to
 * skip damage. Times are CLOCK_MONOTONIC nanoseconds. */
#pragma once

#include <stdint.h>

#include "common/machine.h"

#define NOTES_FILE_NAME "record.notes"
#define NOTES_MAGIC "QPRFNOTE"
#define NOTES_VERSION 1

struct notes_header {
    char magic[8];
    uint32_t version;
    uint32_t reserved;
};

struct note_header {
    uint32_t type;
    uint32_t size;
};

enum note_type {
    /* u64 time, string key, string value. The key `command`, of older captures, is a whole command
     * line that nobody asked to keep: pass on no more than its first word. */
    NOTE_FACT = 1,
    /* u64 MONOTONIC, u64 MONOTONIC_RAW, u64 BOOTTIME, u64 REALTIME */
    NOTE_CLOCKS = 2,
    /* u64 inode, u64 generation, build id as perf.data has it, build id of the file, string path,
     * u32 size of its image if it is a Windows module, its number, and for a file with no build id
     * u64 its size and u64 its time of writing, or zeroes. A build id is a u8 size and 20 bytes. */
    NOTE_MODULE = 3,
    /* string */
    NOTE_STRING = 4,
    /* u32 module, u64 offset, u8 has address, u64 address, u64 function start, u32 count, and that
     * many of (u32 function string, u32 file string, u32 line), outermost first, and then
     * u8 whether the code there is a spin. String 0 is none. A later one of the same module and
     * offset replaces an earlier. */
    NOTE_LOCATION = 5,
    /* A node of the tree of sleeps' stacks: u32 its caller or 0, u32 module, u64 offset. Module 0
     * marks the root of a stack that was cut. */
    NOTE_CALLER = 6,
    /* u64 time within the sleep, u32 pid, u32 tid, u32 innermost caller, u8 noted_cause,
     * u32 system call string, u32 file string, u8 whether it is a wait with no timeout, u64 the
     * address of its one futex or else its one descriptor plus 1, u32 the tid that the owner of its
     * mutex knows itself by. Either of the last two is 0 if there is none. */
    NOTE_SLEEP = 7,
    /* u64 time, u32 pid, u32 tid, u32 waker's pid, u32 waker's tid or 0 for an interrupt */
    NOTE_WAKE = 8,
    /* u64 time, u64 how many wake-ups the kernel dropped before it */
    NOTE_WAKES_LOST = 9,
    /* No fields. The recorder finished, and wrote all the locations. */
    NOTE_END = 10,
    /* A thread in a container: u64 time it was first seen, u32 pid, u32 tid, u64 inode of its PID
     * namespace, u32 its tid there */
    NOTE_INNER_ID = 11,
    /* u64 time it was first seen, u32 pid, u32 tid, u32 Wine's pid, u32 Wine's tid, string program
     */
    NOTE_WINE_IDS = 12,
    /* A span whose samples, switches and sleeps were left out: u64 begin, u64 end, u8
     * noted_omission, u8 whether nothing was kept before it, u64 how many events it had. Each
     * thread's state is repeated at its end. */
    NOTE_OMISSION = 13,
    /* A reading: u64 time, u32 pid or 0 for the machine, u32 tid or 0 for the process,
     * u32 noted_counter, u64 value */
    NOTE_COUNTER = 14,
    /* How much a total grew in a span: the fields of NOTE_COUNTER, with the span's end and that
     * amount, then u64 the span's begin, and a string to end the counter's name with. A counter's
     * spans may overlap. */
    NOTE_GROWTH = 15,
};

/* Id, name, unit and the timeline's counter_kind. Files have the number of the row, so add rows at
 * the end. Readers skip those that they don't know. */
#define NOTED_COUNTERS(X)                                                                          \
    X(PAGE_FAULTS, THREAD_PAGE_FAULTS, "", TOTAL)                                                  \
    X(BYTES_READ, THREAD_BYTES_READ, "bytes", TOTAL)                                               \
    X(BYTES_WRITTEN, THREAD_BYTES_WRITTEN, "bytes", TOTAL)                                         \
    X(CPU_TIME_OF, MACHINE_CPU_TIME_OF, "ns", TOTAL)                                               \
    X(GPU_TIME_OF, MACHINE_GPU_TIME_OF, "ns", TOTAL)                                               \
    X(CPU_PRESSURE, MACHINE_CPU_PRESSURE, "ns", TOTAL)                                             \
    X(MEMORY_PRESSURE, MACHINE_MEMORY_PRESSURE, "ns", TOTAL)                                       \
    X(IO_PRESSURE, MACHINE_IO_PRESSURE, "ns", TOTAL)                                               \
    X(STEAL_TIME, MACHINE_STEAL_TIME, "ns", TOTAL)                                                 \
    X(THROTTLED_TIME, MACHINE_THROTTLED_TIME, "ns", TOTAL)                                         \
    X(CGROUP_MEMORY_PRESSURE, MACHINE_CGROUP_MEMORY_PRESSURE, "ns", TOTAL)                         \
    X(GAME_GPU_TIME, MACHINE_GAME_GPU_TIME, "ns", TOTAL)                                           \
    X(RUNNING_TIME, MACHINE_RUNNING_TIME, "ns", TOTAL)                                             \
    X(WAITING_TIME, MACHINE_WAITING_TIME, "ns", TOTAL)                                             \
    X(RECLAIM_STALLS, MACHINE_RECLAIM_STALLS, "", TOTAL)                                           \
    X(SWAP_INS, MACHINE_SWAP_INS, "", TOTAL)                                                       \
    X(MAJOR_FAULTS, MACHINE_MAJOR_FAULTS, "", TOTAL)                                               \
    X(HEAT_THROTTLES, MACHINE_HEAT_THROTTLES, "", TOTAL)                                           \
    X(CPU_CLOCK, MACHINE_CPU_CLOCK, "MHz", LEVEL)                                                  \
    X(CPU_TEMPERATURE, MACHINE_CPU_TEMPERATURE, "Celsius", LEVEL)                                  \
    X(GPU_CLOCK, MACHINE_GPU_CLOCK, "MHz", LEVEL)                                                  \
    X(GPU_BUSY, MACHINE_GPU_BUSY, "%", LEVEL)                                                      \
    X(GPU_THROTTLED, MACHINE_GPU_THROTTLED, "", LEVEL)                                             \
    X(GPU_EVICTED, MACHINE_GPU_EVICTED, "bytes", LEVEL)

enum noted_counter {
#define X(id, name, unit, kind) NOTED_##id,
    NOTED_COUNTERS(X)
#undef X
    NOTED_COUNTER_COUNT
};

enum noted_omission {
    NOTED_OMITTED_STOPPED = 1,
    NOTED_OMITTED_NO_HITCH = 2,
    NOTED_OMITTED_SIZE_CAP = 3,
    NOTED_OMITTED_UNWRITTEN = 4, /* the disk took nothing for too long */
};

/* What a sleeper was waiting for. */
enum noted_cause {
    NOTED_OTHER = 1,
    NOTED_FUTEX = 2,
    NOTED_TIMER = 3,
    NOTED_POLL = 4,
    NOTED_PIPE = 5,
    NOTED_FILE = 6,
    NOTED_DEVICE = 7,
    NOTED_PAGE_FAULT = 8,
    NOTED_STOPPED = 9,
};
