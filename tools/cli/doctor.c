#include "doctor/doctor.h"

#include "cli/options/command.h"

static int run(const struct arguments *arguments)
{
    (void)arguments;
    return doctor_run(stdout) ? EXIT_SUCCESS : EXIT_FAILURE;
}

const struct command doctor_command = {
    .name = "doctor",
    .synopsis = "",
    .summary = "Check this machine, and say how to mend what is wrong",
    .description = "It makes a small capture on each GPU, and measures the error of the GPU's "
                   "clock. It needs no display, changes nothing, and fails only if no Vulkan "
                   "capture can be made.",
    .operand = "",
    .run = run,
};
