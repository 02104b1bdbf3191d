/* A command of qprof. Its one table drives the parser, the help, the manual page and the shells'
 * completions. */
#pragma once

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>
#include <stdio.h>

#include "util/vec.h"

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
static const struct command_option help_option = {"help", 'h', NULL, "show this help"};
