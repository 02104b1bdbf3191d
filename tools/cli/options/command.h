/* A command of qprof. Its one table drives the parser, the help, the manual page and the shells'
 * completions. */
#pragma once

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>
#include <stdio.h>

#include "util/vec.h"

enum {
    EXIT_USAGE = 2,
};

/* Shells complete a value by its name: FILE, DIR, PID, COMMAND (one of qprof's), or a list of
 * choices such as "on|off". For any other they offer nothing. */
struct command_option {
    const char *name;
    char letter;          /* 0 if it has no short form */
    const char *argument; /* its name in the help, or NULL for a switch */
    const char *help;
};

typedef VEC(const char *) option_values;

/* The strings are those of main()'s argv. */
struct arguments {
    option_values *options; /* what was given for each of the command's options, in table order */
    char **operands;        /* NULL-terminated */
    size_t operand_count;
};

struct command {
    const char *name;
    const char *synopsis;
    const char *summary;
    const char *description; /* a paragraph for the help and the manual page, or NULL */
    const struct command_option *options;
    size_t option_count;
    const char *operand; /* named like an option's value; NULL for files, and "" if it takes none */
    bool runs_program;   /* the first operand ends the options, since the rest are the program's */
    int (*run)(const struct arguments *arguments);
};

extern const struct command convert_command, diff_command, jit_command, open_command, pack_command,
    record_command, report_command;

extern const struct command save_command, start_command, stop_command;
extern const struct command completions_command, doctor_command, gpu_test_command, help_command;

/* All of them, in the order of the help. */
extern const struct command *const commands[];
extern const size_t command_count;

/* Every command has this option, besides those of its table. */
extern const struct command_option help_option;

/* If there is none of that name, says so with a suggestion and returns NULL. */
const struct command *command_find(const char *name);

/* Parses what follows the command's name, argv[0], and runs it. Returns the exit status. */
int command_run(const struct command *command, int argc, char **argv);

/* The last value given for an option: "" for a switch, NULL if it was not given. */
const char *arguments_get(const struct arguments *arguments, size_t option);

/* Leaves `value` alone if the option was not given. Prints a usage error and returns false if what
 * was given is no number in the range. */
bool arguments_number(const struct command *command, const struct arguments *arguments,
                      size_t option, uint32_t lowest, uint32_t highest, uint32_t *value);

/* Prints the mistake and the synopsis, and returns EXIT_USAGE. */
int command_usage_error(const struct command *command, const char *format, ...)
    __attribute__((format(printf, 2, 3)));
