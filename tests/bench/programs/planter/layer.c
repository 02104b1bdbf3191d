/* A Vulkan layer that plants faults in any program, just before its presents. It must lie above
 * qprof's layer, to which the faults are then the program's own doing.
 * tests/bench/planting.py writes the plan and the manifest.
 *
 * PLANTER_PLAN names a file that holds the number of frames after which the process is to end, and
 * then a line for each fault: FIRST_FRAME LAST_FRAME ROUTE FUNCTION MICROSECONDS. At the end,
 * PLANTER_LOG gets a line for each frame: when its faults began and ended, in CLOCK_MONOTONIC. */
#include <err.h>
#include <inttypes.h>
#include <pthread.h>
#include <stdio.h>
#include <stdlib.h>
#include <unistd.h>

#include "../present_layer.h"
#include "clock.h"
#include "routes.h"

#define MAX_FAULTS 256
/* The program goes on for this long after the plan, until qprof has saved all of its frames. */
#define LINGER_NS 300000000

struct fault {
    size_t first_frame, last_frame;
    route_function *route;
    struct work work;
};

static pthread_mutex_t plan_mutex = PTHREAD_MUTEX_INITIALIZER;
static struct fault faults[MAX_FAULTS];
static size_t fault_count, frame_count, frame;
static struct {
    int64_t begin_ns, end_ns;
} * times;

static FILE *open_named(const char *variable, const char *mode)
{
    const char *path = getenv(variable);
    FILE *file = path ? fopen(path, mode) : NULL;

    if (!file)
        err(1, "planter: %s", variable);
    return file;
}

static size_t read_number(FILE *plan)
{
    char word[32], *end = word;
    size_t number = fscanf(plan, "%31s ", word) == 1 ? strtoul(word, &end, 10) : 0;

    if (end == word || *end)
        errx(1, "planter: PLANTER_PLAN lacks a number at fault %zu", fault_count);
    return number;
}

static void read_plan(void)
{
    FILE *plan = open_named("PLANTER_PLAN", "re");

    frame_count = read_number(plan);
    for (; !feof(plan); fault_count++) {
        struct fault fault = {.first_frame = read_number(plan)};
        char route[32], function[32];

        fault.last_frame = read_number(plan);
        if (fscanf(plan, "%31s %31s", route, function) == 2) {
            fault.route = route_find(route);
            fault.work = work_find(function, (int64_t)read_number(plan));
        }
        if (!fault.route || !fault.work.function || fault_count == MAX_FAULTS)
            errx(1, "planter: PLANTER_PLAN: cannot plant fault %zu", fault_count);
        faults[fault_count] = fault;
    }
    fclose(plan);
    times = frame_count ? calloc(frame_count, sizeof(*times)) : NULL;
    if (!times)
        errx(1, "planter: PLANTER_PLAN: cannot run for %zu frames", frame_count);
}

/* Not by exit(), whose handlers would pull the program from under its other threads. */
static void end_process(void)
{
    FILE *log = open_named("PLANTER_LOG", "we");

    for (size_t i = 0; i < frame_count; i++)
        fprintf(log, "%" PRId64 " %" PRId64 "\n", times[i].begin_ns, times[i].end_ns);
    _exit(fclose(log) ? 1 : 0);
}

void before_present(void)
{
    pthread_mutex_lock(&plan_mutex);
    if (!times) {
        read_plan();
        routes_init();
    }

    int64_t begin_ns = clock_ns(CLOCK_MONOTONIC);
    for (const struct fault *fault = faults; fault < faults + fault_count; fault++) {
        if (fault->first_frame <= frame && frame <= fault->last_frame)
            fault->route(fault->work);
    }
    if (frame < frame_count) {
        times[frame].begin_ns = begin_ns;
        times[frame].end_ns = clock_ns(CLOCK_MONOTONIC);
    } else if (begin_ns - times[frame_count - 1].end_ns > LINGER_NS) {
        end_process();
    }
    frame++;
    pthread_mutex_unlock(&plan_mutex);
}
