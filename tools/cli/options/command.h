/* Finds a command, parses its options by its table, and runs it. */
#pragma once

#include "cli/options/table.h"

enum {
    EXIT_USAGE = 2,
};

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
