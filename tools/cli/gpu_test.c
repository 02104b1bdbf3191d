#include "doctor/gpu_test.h"

#include "cli/options/command.h"
#include "util/alloc.h"

#define USUAL_PAIRS 5
#define MOST_PAIRS 1000

enum {
    OPTION_PAIRS,
};

static const struct command_option options[] = {
    [OPTION_PAIRS] = {"pairs", 0, "N",
                      "measure costs by N pairs of runs, or with 0 not at all (5)"},
};

static int run(const struct arguments *arguments)
{
    uint32_t pair_count = USUAL_PAIRS;

    if (!arguments_number(&gpu_test_command, arguments, OPTION_PAIRS, 0, MOST_PAIRS, &pair_count))
        return EXIT_USAGE;
    return gpu_test_run(stdout, pair_count) ? EXIT_SUCCESS : EXIT_FAILURE;
}

const struct command gpu_test_command = {
    .name = "gpu-test",
    .synopsis = "[--pairs N]",
    .summary = "Check qprof's GPU times here, and measure what its layer costs",
    .description = "It prints tables to paste into a report, for each GPU and each kind of queue. "
                   "It needs only a Vulkan driver, and fails unless the times held.",
    .options = options,
    .option_count = ARRAY_SIZE(options),
    .operand = "",
    .run = run,
};
