#include "work.h"

#include <err.h>
#include <fcntl.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <time.h>
#include <unistd.h>

#include "clock.h"

#define BLOCK_BYTES (64 << 10)

/* Work is measured in CPU time, so that being preempted does not shorten it. Reading that clock is
 * a system call, so a step is to take tens of microseconds. */
#define FOR_CPU_TIME(duration_us)                                                                  \
    for (int64_t end_ns = clock_ns(CLOCK_THREAD_CPUTIME_ID) + 1000 * (duration_us);                \
         clock_ns(CLOCK_THREAD_CPUTIME_ID) < end_ns;)

/* The factors differ, or the compiler would fold these functions into one. */
#define ARITHMETIC(name, factor)                                                                   \
    static void name(int64_t duration_us)                                                          \
    {                                                                                              \
        volatile uint32_t cells[256] = {0};                                                        \
        uint32_t state = 1;                                                                        \
                                                                                                   \
        FOR_CPU_TIME(duration_us)                                                                  \
        {                                                                                          \
            for (int i = 0; i < 20000; i++) {                                                      \
                state = state * (factor) + 1;                                                      \
                cells[state >> 24] += state;                                                       \
            }                                                                                      \
        }                                                                                          \
    }

ARITHMETIC(update_particles, 1664525U)
ARITHMETIC(rebuild_navmesh, 22695477U)
ARITHMETIC(solve_contacts, 1103515245U)
ARITHMETIC(collect_garbage, 134775813U)
ARITHMETIC(PollJoysticks, 214013U)
ARITHMETIC(unlock_achievements, 69069U)
ARITHMETIC(animate_crowd, 747796405U)
ARITHMETIC(mix_ambience, 2891336453U)

/* These two spend their time in libc. */
static void compact_meshes(int64_t duration_us)
{
    char vertices[BLOCK_BYTES] = {0};

    FOR_CPU_TIME(duration_us)
    {
        for (int i = 0; i < 32; i++) {
            memmove(vertices, vertices + 64, sizeof(vertices) - 64);
            __asm__ volatile("" : : "r"(vertices) : "memory");
        }
    }
}

static void serialize_world(int64_t duration_us)
{
    char text[64];

    FOR_CPU_TIME(duration_us)
    {
        for (int i = 0; i < 200; i++) {
            snprintf(text, sizeof(text), "%d %f", i, i * 0.37);
            __asm__ volatile("" : : "r"(text) : "memory");
        }
    }
}

/* Nearly all of its time is the kernel's, which clears the pages. */
static void reserve_arena(int64_t duration_us)
{
    const size_t size = 16 << 20;

    FOR_CPU_TIME(duration_us)
    {
        void *arena = mmap(NULL, size, PROT_READ | PROT_WRITE,
                           MAP_PRIVATE | MAP_ANONYMOUS | MAP_POPULATE, -1, 0);
        if (arena == MAP_FAILED)
            err(1, "planter: mmap");
        munmap(arena, size);
    }
}

/* O_DIRECT makes every read wait for the disk. */
static void load_terrain(int64_t duration_us)
{
    const size_t size = 1 << 20;
    const char *path = getenv("PLANTER_FILE");
    int64_t end_ns = clock_ns(CLOCK_MONOTONIC) + 1000 * duration_us;
    int file = path ? open(path, O_RDONLY | O_DIRECT | O_CLOEXEC) : -1;
    void *block = aligned_alloc(4096, size);

    if (file < 0 || !block)
        err(1, "planter: PLANTER_FILE");
    while (clock_ns(CLOCK_MONOTONIC) < end_ns) {
        ssize_t got = read(file, block, size);
        if (got < 0)
            err(1, "planter: %s", path);
        if (!got)
            lseek(file, 0, SEEK_SET);
    }
    free(block);
    close(file);
}

static void query_lobby(int64_t duration_us)
{
    struct timespec left = {duration_us / 1000000, duration_us % 1000000 * 1000};

    while (nanosleep(&left, &left))
        continue;
}

struct work work_find(const char *name, int64_t duration_us)
{
#define ROW(function)                                                                              \
    {                                                                                              \
#function, function                                                                        \
    }
    static const struct {
        const char *name;
        void (*function)(int64_t duration_us);
    } rows[] = {
        ROW(update_particles), ROW(rebuild_navmesh),     ROW(solve_contacts), ROW(collect_garbage),
        ROW(PollJoysticks),    ROW(unlock_achievements), ROW(animate_crowd),  ROW(mix_ambience),
        ROW(compact_meshes),   ROW(serialize_world),     ROW(reserve_arena),  ROW(load_terrain),
        ROW(query_lobby),
    };

    for (size_t i = 0; i < sizeof(rows) / sizeof(*rows); i++) {
        if (!strcmp(rows[i].name, name))
            return (struct work){rows[i].function, duration_us};
    }
    return (struct work){0};
}
