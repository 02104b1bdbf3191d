#include <malloc.h>
#include <string.h>

#include "cli/options/command.h"
#include "cli/options/help.h"
#include "util/alloc.h"

#define HEAP_STEP (16 << 20)

const struct command *const commands[] = {
    &record_command, &start_command,    &stop_command,        &save_command, &report_command,
    &diff_command,   &open_command,     &convert_command,     &pack_command, &jit_command,
    &doctor_command, &gpu_test_command, &completions_command, &help_command,
};
const size_t command_count = ARRAY_SIZE(commands);

int main(int argc, char **argv)
{
    /* A message then leaves in one write, and stays whole among the game's own output. */
    setvbuf(stderr, NULL, _IOLBF, 0);
    /* A thread's heap would grow a page at a time, and each time interrupt the other threads. */
    mallopt(M_TOP_PAD, HEAP_STEP);

    if (argc < 2) {
        help_write_overview(stderr);
        return EXIT_USAGE;
    }
    if (!strcmp(argv[1], "--version")) {
        puts("qprof " QPROF_VERSION);
        return EXIT_SUCCESS;
    }

    bool wants_help = !strcmp(argv[1], "--help") || !strcmp(argv[1], "-h");
    const struct command *command = wants_help ? &help_command : command_find(argv[1]);
    return command ? command_run(command, argc - 1, argv + 1) : EXIT_USAGE;
}
