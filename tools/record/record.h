/* Makes a capture: runs a program with the layer on, or attaches to one, and samples it. */
#pragma once

#include <stdbool.h>
#include <stdint.h>
#include <sys/types.h>

#define RECORD_DEFAULT_FREQUENCY_HZ 1000
#define RECORD_MAX_FREQUENCY_HZ 20000
/* A sample, with its registers and the kernel's frames, must fit in 64 KiB. */
#define RECORD_MAX_STACK_SIZE 63488

struct record_options {
    const char *folder; /* NULL for a new one in the current folder */
    char *const *command;
    pid_t pid; /* to attach to, instead of running `command` */
    uint32_t frequency_hz;
    uint32_t stack_size;   /* a multiple of 8; 0 leaves stacks to the kernel's frame pointer walk */
    bool stack_may_shrink; /* to suit the rings that the user may lock */
    bool frequency_may_drop; /* likewise */
    bool takes_jit_files;    /* the runtimes write them only for qprof, so none is left behind */
    bool keeps_arguments;
    bool wine_log, queue_profile;
    void (*summarise)(const char *folder); /* called in a process of its own; may be NULL */
};

/* Returns the exit status: the program's own, once it has started. Call before making any thread.
 * It leaves blocked the signals that would end the process. */
int record(const struct record_options *options);
