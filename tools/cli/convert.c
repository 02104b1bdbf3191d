#include <string.h>

#include "cli/inputs.h"
#include "export/chrome/chrome_json.h"
#include "export/perfetto/perfetto.h"
#include "import/import.h"
#include "util/alloc.h"
#include "util/file.h"

enum {
    OPTION_OUTPUT = INPUT_OPTION_COUNT,
    OPTION_FRAME,
};

static const struct command_option options[] = {
    [OPTION_OUTPUT] = {"output", 'o', "FILE",
                       "the trace to write; Chrome JSON if it ends in .json"},
    INPUT_OPTIONS,
    [OPTION_FRAME] = {"frame", 0, "N", "of a large capture, only the time around this frame"},
};

static bool write_trace(const struct input_trace *inputs, const char *path)
{
    const struct timeline *timeline = &inputs->view.contents;
    const char *suffix = strrchr(path, '.');
    struct output_file file;

    if (!output_file_init(&file, path))
        return false;
    if (suffix && !strcasecmp(suffix, ".json"))
        inputs_warn_of_trace_size(inputs, chrome_json_export(timeline, file.stream));
    else
        inputs_warn_of_trace_size(inputs, perfetto_export(timeline, file.stream));
    return output_file_finish(&file, true);
}

static int run(const struct arguments *arguments)
{
    const char *output = arguments_get(arguments, OPTION_OUTPUT);
    static struct input_trace inputs; /* left to the exit, which frees it sooner */
    uint32_t frame = 0;

    if (!arguments->operand_count)
        return command_usage_error(&convert_command, "name a capture to convert");
    if (!output || !*output)
        return command_usage_error(&convert_command, "name the trace to write with -o FILE");

    if (strstr(output, ".json.gz") || strstr(output, ".json.zst"))
        return command_usage_error(&convert_command, "Chrome JSON is written plain; name it .json");
    if (!arguments_number(&convert_command, arguments, OPTION_FRAME, 0, UINT32_MAX, &frame))
        return EXIT_USAGE;
    if (!import_may_replace(output))
        return EXIT_FAILURE;

    int status = inputs_make_trace(&inputs, &convert_command, arguments,
                                   arguments_get(arguments, OPTION_FRAME) ? &frame : NULL);
    if (status != EXIT_SUCCESS)
        return status;
    return write_trace(&inputs, output) ? EXIT_SUCCESS : EXIT_FAILURE;
}

const struct command convert_command = {
    .name = "convert",
    .synopsis = "INPUT... -o FILE",
    .summary = "Write captures as one Perfetto trace",
    .options = options,
    .option_count = ARRAY_SIZE(options),
    .run = run,
};
