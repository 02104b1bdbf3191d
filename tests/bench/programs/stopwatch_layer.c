/* A Vulkan layer that lets any program take part in ../turns.py. It prints "begin" once the program
 * has warmed up, and ends the process STOPWATCH_FRAMES presents later. */
#include <stdatomic.h>
#include <stdio.h>
#include <stdlib.h>
#include <unistd.h>

#include "present_layer.h"

#define WARM_UP_SHARE 5

void before_present(void)
{
    static atomic_long presents;
    long count = strtol(getenv("STOPWATCH_FRAMES") ?: "1", NULL, 10);
    long frame = presents++ - count / WARM_UP_SHARE;

    if (frame == 0)
        dprintf(STDOUT_FILENO, "\nbegin\n");
    if (frame == count) {
        dprintf(STDOUT_FILENO, "\nend frames=%ld\n", count);
        _exit(EXIT_SUCCESS);
    }
}
