#include <math.h>
#include <string.h>

#include "analysis/diff/compare.h"
#include "cli/inputs.h"
#include "export/report/diff_json.h"
#include "export/report/diff_text.h"
#include "util/alloc.h"
#include "util/message.h"

enum {
    OPTION_JSON = INPUT_OPTION_COUNT,
    OPTION_THRESHOLD,
};

static const struct command_option options[] = {
    INPUT_OPTIONS,
    [OPTION_JSON] = {"json", 0, NULL, "print JSON"},
    [OPTION_THRESHOLD] = {"threshold", 0, "PERCENT",
                          "fail if B froze, or is slower by more than this and than noise"},
};

static bool read_threshold(const char *text, double *percent)
{
    char *end;

    *percent = strtod(text, &end);
    return end != text && (!*end || !strcmp(end, "%")) && *percent >= 0;
}

static int compare(struct pipeline *sides, const struct arguments *arguments, double threshold)
{
    const char *const *names = (const char *const *)arguments->operands;
    struct comparison comparison;

    for (int side = 0; side < 2; side++) {
        if (!comparison_accepts(&sides[side].report)) {
            message("%s: no frames to compare", names[side]);
            return EXIT_FAILURE;
        }
    }
    comparison_init(&comparison, &sides[0].analysis, &sides[1].analysis);
    if (arguments_get(arguments, OPTION_JSON))
        diff_json_write(stdout, &comparison, names);
    else
        diff_text_write(stdout, &comparison, names);

    bool froze = comparison.freeze == TREND_SLOWER && isfinite(threshold);
    bool fails = froze || comparison.regression_percent > threshold;
    fflush(stdout);
    if (froze)
        message("%s: froze, which is past any threshold", names[1]);
    else if (fails)
        message("%s: %.1f%% slower than %s, past the threshold of %g%%", names[1],
                comparison.regression_percent, names[0], threshold);
    comparison_finish(&comparison);
    return fails ? EXIT_FAILURE : EXIT_SUCCESS;
}

static int run(const struct arguments *arguments)
{
    const char *threshold = arguments_get(arguments, OPTION_THRESHOLD);
    double percent = (double)INFINITY;
    struct pipeline sides[2];

    if (arguments->operand_count != 2)
        return command_usage_error(&diff_command, "name two captures");
    if (threshold && !read_threshold(threshold, &percent))
        return command_usage_error(&diff_command, "--threshold takes a percentage, not '%s'",
                                   threshold);

    int status = inputs_analyse(&sides[0], &diff_command, arguments, &arguments->operands[0], 1);
    if (status != EXIT_SUCCESS)
        return status;
    status = inputs_analyse(&sides[1], &diff_command, arguments, &arguments->operands[1], 1);
    if (status == EXIT_SUCCESS) {
        status = compare(sides, arguments, percent);
        pipeline_finish(&sides[1]);
    }
    pipeline_finish(&sides[0]);
    return status;
}

const struct command diff_command = {
    .name = "diff",
    .synopsis = "A B [--json] [--threshold PERCENT]",
    .summary = "Say what got slower or faster from one capture to another",
    .options = options,
    .option_count = ARRAY_SIZE(options),
    .run = run,
};
