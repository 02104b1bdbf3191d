#include <string.h>

#include "cli/command.h"
#include "export/chrome_json.h"
#include "export/perfetto.h"
#include "import/import.h"
#include "util/alloc.h"

enum {
    OPTION_OUTPUT,
    OPTION_SYMBOLS,
};

static const struct command_option options[] = {
    [OPTION_OUTPUT] = {"output", 'o', "FILE",
                       "the trace to write; Chrome JSON if it ends in .json"},
    [OPTION_SYMBOLS] = {"symbols", 0, "DIR", "also look here for debug files; may be repeated"},
};

static bool write_trace(const struct timeline *timeline, const char *path)
{
    const char *suffix = strrchr(path, '.');
    struct output_file file;

    if (!output_file_init(&file, path))
        return false;
    if (suffix && !strcasecmp(suffix, ".json"))
        chrome_json_export(timeline, file.stream);
    else
        perfetto_export(timeline, file.stream);
    return output_file_finish(&file, true);
}

static int run(const struct arguments *arguments)
{
    const char *output = arguments_get(arguments, OPTION_OUTPUT);
    struct import_options inputs = {
        .paths = (const char *const *)arguments->operands,
        .path_count = arguments->operand_count,
        .symbol_folders = arguments->options[OPTION_SYMBOLS].items,
        .symbol_folder_count = arguments->options[OPTION_SYMBOLS].count,
    };
    struct timeline timeline;

    if (!inputs.path_count)
        return command_usage_error(&convert_command, "name a capture to convert");
    if (!output || !*output)
        return command_usage_error(&convert_command, "name the trace to write with -o FILE");

    timeline_init(&timeline);
    bool ok = import_inputs(&timeline, &inputs) && write_trace(&timeline, output);
    timeline_finish(&timeline);
    return ok ? EXIT_SUCCESS : EXIT_FAILURE;
}

const struct command convert_command = {
    .name = "convert",
    .synopsis = "INPUT... -o FILE",
    .summary = "Write captures as one Perfetto trace",
    .options = options,
    .option_count = ARRAY_SIZE(options),
    .run = run,
};
