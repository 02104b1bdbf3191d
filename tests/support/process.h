/*
 * Runs commands in the scratch folder, in an environment that inherits only PATH. The scratch scope
 * owns each process, and kills its process group at the end.
 */
#pragma once

#include <stdbool.h>
#include <sys/types.h>

#define LIST(...) ((const char *const[]){__VA_ARGS__, NULL})

enum stack {
    STACK_DEBIAN, /* loader 1.3 and lavapipe 22 */
    STACK_CONDA,  /* loader 1.4 and lavapipe 26 */
};

/* With `capture` set, the chain is program, qprof, validation, fake GPU, driver. */
enum layer {
    LAYER_VALIDATION = 1, /* with synchronization validation; messages go to standard output */
    LAYER_FAKE_GPU = 2,
};

struct command {
    const char *const *argv;
    const char *const *env; /* NAME=VALUE sets and NAME unsets, after all that follows */
    const char *capture;    /* switches qprof on, with this folder */
    enum stack stack;
    unsigned layers;
    bool display;      /* give it a private X server */
    bool foreign;      /* it is, or runs, a Vulkan program built without our sanitizers */
    bool unprivileged; /* under root, run as nobody, on a copy of the build folder */
    bool input;        /* connect process.socket to its standard input and output */
    int timeout_s;     /* 120 if 0 */
};

struct process {
    pid_t pid;
    int socket;

    /* Set once it has ended. A signal gives a status of 128 plus its number. */
    int status;
    const char *out, *err;

    const char *name, *out_path, *err_path;
    double deadline_s;
    bool ended;
};

struct process *process_start(const struct command *command);

/* Fails the test on a timeout. */
bool process_is_running(struct process *process);

/* Returns the standard output so far, once it holds `text`. */
const char *process_await_output(struct process *process, const char *text);

/* To the process alone, as kill does, or to its group, as a terminal does. */
void process_signal(struct process *process, int signal);
void process_signal_group(struct process *process, int signal);

/* Fails the test on a timeout or a sanitizer's report. */
struct process *process_wait(struct process *process);

struct process *run(const struct command *command);

/* Also fails the test, showing the output, unless the status is 0. */
struct process *run_ok(const struct command *command);

/* The number after the first `key` in `text`, such as a process's output. */
double number_after(const char *text, const char *key);

size_t count_occurrences(const char *text, const char *part);
