/* tasks tasks|clocks COUNT: prints what an ITT task, or two clock reads, cost this thread. */
#include "programs/common/gpu.h"
#include "timed_work.h"

#include <ittnotify.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

int main(int argc, char **argv)
{
    REQUIRE(argc == 3);
    long count = strtol(argv[2], NULL, 10);
    bool tasks = !strcmp(argv[1], "tasks");
    __itt_domain *domain = __itt_domain_create("bench");
    __itt_string_handle *name = __itt_string_handle_create("task");
    struct timespec now;

    /* Starts the recorder. */
    __itt_thread_set_name("bench");

    double begin_ns = clock_ns(CLOCK_THREAD_CPUTIME_ID);
    for (long i = 0; i < count; i++) {
        if (tasks) {
            __itt_task_begin(domain, __itt_null, __itt_null, name);
            __itt_task_end(domain);
        } else {
            clock_gettime(CLOCK_MONOTONIC, &now);
            clock_gettime(CLOCK_MONOTONIC, &now);
        }
    }
    printf("cpu_ns=%.1f\n", (clock_ns(CLOCK_THREAD_CPUTIME_ID) - begin_ns) / (double)count);
    return 0;
}
