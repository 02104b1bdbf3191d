/* A program that answers each line that it is sent. A zeroed one is not running. Not thread-safe.
 */
#pragma once

#include <stdbool.h>
#include <stdio.h>
#include <sys/types.h>

struct coprocess {
    pid_t pid;
    FILE *answers; /* its standard output and error; NULL unless it runs */
    char *line;
    size_t line_size;
};

/* Finds argv[0] on PATH. It gets no environment, and inherits `shared_fd` unless that is -1.
 * Returns 0 or an errno. */
int coprocess_init(struct coprocess *program, const char *const *argv, int shared_fd);
void coprocess_finish(struct coprocess *program);

/* `question` is one line, with its newline. */
void coprocess_ask(struct coprocess *program, const char *question);
/* The next line, without its newline, until the next call. NULL once the program has ended, or has
 * been silent for minutes. */
char *coprocess_read(struct coprocess *program);
