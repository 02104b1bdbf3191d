#include <math.h>
#include <pthread.h>
#include <string.h>

#include "analysis/diff/compare.h"
#include "cli/inputs.h"
#include "export/report/diff_json.h"
#include "export/report/diff_text.h"
#include "util/alloc.h"
#include "util/message.h"
#include "util/progress.h"

enum {
    OPTION_AGAINST = INPUT_OPTION_COUNT,
    OPTION_JSON,
    OPTION_THRESHOLD,
};

static const struct command_option options[] = {
    INPUT_OPTIONS,
    [OPTION_AGAINST] = {"against", 0, "C-D",
                        "the frames or seconds of B, where --frames or --time gives A's"},
    [OPTION_JSON] = {"json", 0, NULL, "print JSON"},
    [OPTION_THRESHOLD] = {"threshold", 0, "PERCENT",
                          "fail if B froze, or is slower by more than this and than noise"},
};

/* A capture, or a part of one. */
struct input {
    const struct arguments *arguments;
    char *path, *name;
    struct read_plan plan;
    struct pipeline pipeline;
    int status;
};

static bool read_threshold(const char *text, double *percent)
{
    char *end;

    *percent = strtod(text, &end);
    return end != text && (!*end || !strcmp(end, "%")) && *percent >= 0;
}

static int compare(struct input *inputs, const struct arguments *arguments, double threshold)
{
    const char *const names[] = {inputs[0].name, inputs[1].name};
    struct comparison comparison;

    for (int side = 0; side < 2; side++) {
        if (!comparison_accepts(&inputs[side].pipeline.report)) {
            message("%s: no frames to compare", names[side]);
            return EXIT_FAILURE;
        }
    }
    comparison_init(&comparison, &inputs[0].pipeline.analysis, &inputs[1].pipeline.analysis);
    if (arguments_get(arguments, OPTION_JSON))
        diff_json_write(stdout, &comparison, (const char *const[]){inputs[0].path, inputs[1].path});
    else
        diff_text_write(stdout, &comparison, names);

    bool froze = comparison.freeze == TREND_SLOWER && isfinite(threshold);
    bool is_slower = comparison.regression_percent > threshold;
    bool is_too_short = !comparison_can_tell(&comparison) && isfinite(threshold);
    fflush(stdout);
    if (froze)
        message("%s: froze, which is past any threshold", names[1]);
    else if (is_slower)
        message("%s: %.1f%% slower than %s, past the threshold of %g%%", names[1],
                comparison.regression_percent, names[0], threshold);
    else if (is_too_short)
        message("%s: too few frames to check a threshold; each side needs over %d",
                names[side_frame_count(&comparison.sides[1]) < side_frame_count(comparison.sides)],
                COMPARISON_LEAST_FRAMES);
    comparison_finish(&comparison);
    return froze || is_slower || is_too_short ? EXIT_FAILURE : EXIT_SUCCESS;
}

static void analyse(struct input *input)
{
    input->status =
        inputs_import(&input->pipeline, &input->plan, input->arguments, &input->path, 1);
    if (input->status == EXIT_SUCCESS)
        pipeline_analyse(&input->pipeline);
}

static void *analyse_aside(void *input)
{
    progress_leave();
    analyse(input);
    return NULL;
}

static void analyse_captures(struct input *inputs)
{
    pthread_t thread;
    bool has_thread = !pthread_create(&thread, NULL, analyse_aside, &inputs[1]);

    analyse(&inputs[0]);
    if (has_thread) {
        progress_step(0, "reading %s", inputs[1].path);
        pthread_join(thread, NULL);
        progress_end();
    } else {
        analyse(&inputs[1]);
    }
}

/* B has only an analysis and a report of its own, on A's timeline. */
static void analyse_parts(struct input *inputs)
{
    struct pipeline *a = &inputs[0].pipeline, *b = &inputs[1].pipeline;

    inputs[0].plan.also = &inputs[1].plan;
    analyse(&inputs[0]);
    if (inputs[0].status != EXIT_SUCCESS ||
        !selection_resolve(&inputs[1].plan.selection, &a->timeline, &b->scope)) {
        inputs[1].status = EXIT_FAILURE;
        return;
    }
    analysis_init(&b->analysis, &a->graph, b->scope, &b->report);
    analysis_run(&b->analysis);
}

static int read_inputs(struct input *inputs, const struct arguments *arguments)
{
    const char *against = arguments_get(arguments, OPTION_AGAINST);
    const char *frames = arguments_get(arguments, OPTION_FRAMES);
    const char *ranges[] = {frames ? frames : arguments_get(arguments, OPTION_TIME), against};

    if (arguments->operand_count != 2 && (arguments->operand_count != 1 || !against))
        return command_usage_error(&diff_command,
                                   "name two captures, or one and two parts of it with --against");
    if (against && !ranges[0])
        return command_usage_error(
            &diff_command,
            "--against needs --frames or --time, for the part that it is compared with");
    if (inputs_read_options(&inputs[0].plan, &diff_command, arguments) != EXIT_SUCCESS)
        return EXIT_USAGE;
    inputs[1].plan = inputs[0].plan;
    if (against && inputs_read_range(&inputs[1].plan.selection, &diff_command, "against",
                                     against) != EXIT_SUCCESS)
        return EXIT_USAGE;

    for (size_t side = 0; side < 2; side++) {
        struct input *input = &inputs[side];

        input->arguments = arguments;
        input->path = arguments->operands[MIN(side, arguments->operand_count - 1)];
        input->name =
            against ? xasprintf("%s (%s %s)", input->path, frames ? "frames" : "time", ranges[side])
                    : xstrdup(input->path);
    }
    return EXIT_SUCCESS;
}

static int run(const struct arguments *arguments)
{
    const char *threshold = arguments_get(arguments, OPTION_THRESHOLD);
    double percent = (double)INFINITY;
    static struct input inputs[2]; /* left to the exit, which frees them sooner */

    if (threshold && !read_threshold(threshold, &percent))
        return command_usage_error(&diff_command, "--threshold takes a percentage, not '%s'",
                                   threshold);
    if (read_inputs(inputs, arguments) != EXIT_SUCCESS)
        return EXIT_USAGE;
    if (arguments->operand_count == 2)
        analyse_captures(inputs);
    else
        analyse_parts(inputs);
    if (inputs[0].status != EXIT_SUCCESS || inputs[1].status != EXIT_SUCCESS)
        return EXIT_FAILURE;
    return compare(inputs, arguments, percent);
}

const struct command diff_command = {
    .name = "diff",
    .synopsis = "A [B] [--frames A-B --against C-D] [--json] [--threshold PERCENT]",
    .summary = "Say what got slower or faster between two captures, or two parts of one",
    .options = options,
    .option_count = ARRAY_SIZE(options),
    .run = run,
};
