/*
 * fsync_log FILE MEGABYTES: writes the log that Proton's +fsync gives for a job system. Every line
 * is a wait's beginning, its end or a signal, and each wait is ended by a signal.
 *
 * It prints waits=N.
 */
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>

#define THREADS 24

static uint64_t now_us = 86400000000ull;

static void begin_line(FILE *out, unsigned thread)
{
    now_us += (uint64_t)(random() % 12);
    fprintf(out, "%llu.%06llu:0124:%04x:trace:fsync:", (unsigned long long)now_us / 1000000,
            (unsigned long long)now_us % 1000000, 0x128 + 4 * thread);
}

static unsigned handle_of(unsigned thread)
{
    return 0x200 + 4 * thread;
}

static void begin_wait(FILE *out, unsigned thread)
{
    begin_line(out, thread);
    fprintf(out, "__fsync_wait_objects Waiting for any of %d handles: %#x%s, timeout = %s\n",
            thread % 3 ? 1 : 2, handle_of(thread), thread % 3 ? "" : " 0x1c",
            thread % 4 ? "INFINITE." : "0.9999990 sec.");
}

static void wake(FILE *out, unsigned waker, unsigned thread)
{
    begin_line(out, waker);
    if (thread % 2)
        fprintf(out, "fsync_set_event %#x.\n", handle_of(thread));
    else
        fprintf(out, "fsync_release_semaphore %#x, 1, (nil).\n", handle_of(thread));
    begin_line(out, thread);
    fprintf(out, "__fsync_wait_objects Woken up by handle %#x [0].\n", handle_of(thread));
}

int main(int argc, char **argv)
{
    FILE *out = argc == 3 ? fopen(argv[1], "w") : NULL;
    unsigned running = 0;
    long waits = THREADS - 1;

    if (!out)
        return EXIT_FAILURE;
    for (unsigned thread = 1; thread < THREADS; thread++)
        begin_wait(out, thread);
    for (long size = strtol(argv[2], NULL, 10) * 1000000; waits % 1024 || ftell(out) < size;
         waits++) {
        unsigned next = (running + 1 + (unsigned)random() % (THREADS - 1)) % THREADS;

        wake(out, running, next);
        begin_wait(out, running);
        running = next;
    }
    printf("waits=%ld\n", waits);
    return fclose(out) ? EXIT_FAILURE : EXIT_SUCCESS;
}
