/* scripted STEP...: a game that does as it is told.
 *
 *     frames=N   presents N frames, 20 ms apart
 *     rush=N     the same with no pause
 *     stall=MS   spends that long in stall()
 *     qprof=ARGS runs `$QPROF_BIN ARGS`
 *     itt        begins an ITT task, which starts the collector
 *     close      destroys its window and its device
 *     kill       ends by SIGKILL */
#include "programs/common/sketch.h"

#include <ittnotify.h>
#include <signal.h>
#include <stdio.h>
#include <string.h>
#include <time.h>
#include <unistd.h>

static long time_ms(void)
{
    struct timespec now;

    clock_gettime(CLOCK_MONOTONIC, &now);
    return now.tv_sec * 1000 + now.tv_nsec / 1000000;
}

static __attribute__((noinline)) void stall(long ms)
{
    for (long end_ms = time_ms() + ms; time_ms() < end_ms;) {
        for (volatile int i = 0; i < 100000; i++)
            continue;
    }
}

static void run_qprof(const char *arguments)
{
    char line[4096];

    snprintf(line, sizeof(line), "\"$QPROF_BIN\" %s", arguments);
    if (system(line)) // NOLINT(cert-env33-c)
        die("qprof %s failed", arguments);
}

int main(int argc, char **argv)
{
    struct sketch sketch;

    sketch_init(&sketch);
    for (char **step = argv + 1; *step; step++) {
        char *value = *step;
        const char *name = strsep(&value, "=");
        long number = value ? strtol(value, NULL, 10) : 0;

        if (!strcmp(name, "stall"))
            stall(number);
        else if (!strcmp(name, "qprof"))
            run_qprof(value);
        else if (!strcmp(name, "itt"))
            __itt_task_begin(__itt_domain_create("game"), __itt_null, __itt_null,
                             __itt_string_handle_create("level"));
        else if (!strcmp(name, "close"))
            sketch_finish(&sketch);
        else if (!strcmp(name, "kill"))
            raise(SIGKILL);
        for (long i = 0; (!strcmp(name, "frames") || !strcmp(name, "rush")) && i < number; i++) {
            usleep(*name == 'f' ? 20000 : 0);
            sketch_draw(&sketch);
        }
    }
    sketch_finish(&sketch);
    return 0;
}
