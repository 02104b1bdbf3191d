#include <string.h>

#include "cli/command.h"
#include "util/alloc.h"
#include "util/message.h"

static const struct command *const commands[] = {
    &record_command,
    &convert_command,
    &jit_command,
};

static void print_usage(FILE *out)
{
    fputs("usage: qprof COMMAND [OPTION...]\n\n", out);
    for (size_t i = 0; i < ARRAY_SIZE(commands); i++)
        fprintf(out, "  %-10s %s\n", commands[i]->name, commands[i]->summary);
    fputs("\n'qprof COMMAND --help' lists a command's options.\n", out);
}

int main(int argc, char **argv)
{
    /* A message then leaves in one write, and stays whole among the game's own output. */
    setvbuf(stderr, NULL, _IOLBF, 0);

    if (argc < 2) {
        print_usage(stderr);
        return EXIT_USAGE;
    }
    if (!strcmp(argv[1], "--help") || !strcmp(argv[1], "-h") || !strcmp(argv[1], "help")) {
        print_usage(stdout);
        return EXIT_SUCCESS;
    }
    if (!strcmp(argv[1], "--version")) {
        puts("qprof " QPROF_VERSION);
        return EXIT_SUCCESS;
    }
    for (size_t i = 0; i < ARRAY_SIZE(commands); i++) {
        if (!strcmp(argv[1], commands[i]->name))
            return command_run(commands[i], argc - 1, argv + 1);
    }
    message("unknown command '%s'", argv[1]);
    print_usage(stderr);
    return EXIT_USAGE;
}
