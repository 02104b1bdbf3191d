/* qprof start, stop and save. */
#include "cli/options/command.h"
#include "record/remote.h"

static int send(const struct arguments *arguments, enum journal_kind kind)
{
    bool ok = arguments->operand_count || remote_tell(NULL, kind);

    for (size_t i = 0; i < arguments->operand_count; i++)
        ok &= remote_tell(arguments->operands[i], kind);
    return ok ? EXIT_SUCCESS : EXIT_FAILURE;
}

static int start(const struct arguments *arguments)
{
    return send(arguments, JOURNAL_START);
}

static int stop(const struct arguments *arguments)
{
    return send(arguments, JOURNAL_STOP);
}

static int save(const struct arguments *arguments)
{
    return send(arguments, JOURNAL_SAVE);
}

#define WHICH " With no DIR, this goes to all your running captures, so a hotkey can call it."

const struct command start_command = {
    .name = "start",
    .synopsis = "[DIR...]",
    .summary = "Start recording in a capture that is paused or stopped",
    .description = "If the capture has a duration, that counts from now." WHICH,
    .operand = "DIR",
    .run = start,
};

const struct command stop_command = {
    .name = "stop",
    .synopsis = "[DIR...]",
    .summary = "Stop recording, and leave the program running",
    .description = "The capture can be read, and started again." WHICH,
    .operand = "DIR",
    .run = stop,
};

const struct command save_command = {
    .name = "save",
    .synopsis = "[DIR...]",
    .summary = "Keep the last 10 seconds of a running capture",
    .description = "A capture that is stopped, or keeps only hitches, holds them in memory." WHICH,
    .operand = "DIR",
    .run = save,
};
