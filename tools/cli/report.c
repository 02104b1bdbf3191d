#include "analysis/details.h"
#include "analysis/gains/gains.h"
#include "analysis/overview/overview.h"
#include "cli/inputs.h"
#include "export/report/csv.h"
#include "export/report/frame_text.h"
#include "export/report/html.h"
#include "export/report/json.h"
#include "export/report/text.h"
#include "import/import.h"
#include "privacy/shell_paths.h"
#include "util/alloc.h"
#include "util/file.h"

enum {
    OPTION_ALL = INPUT_OPTION_COUNT,
    OPTION_FRAME,
    OPTION_JSON,
    OPTION_CSV,
    OPTION_HTML,
};

static const struct command_option options[] = {
    INPUT_OPTIONS,
    [OPTION_ALL] = {"all", 'a', NULL, "list every hitch, and more of everything else"},
    [OPTION_FRAME] = {"frame", 0, "N", "print this frame's critical path, and the stack to blame"},
    [OPTION_JSON] = {"json", 0, NULL, "print JSON"},
    [OPTION_CSV] = {"csv", 0, NULL, "print a row per frame"},
    [OPTION_HTML] = {"html", 0, "FILE", "also write one page that works offline"},
};

static bool write_page(struct analysis *analysis, const struct arguments *arguments,
                       struct found_frame opening)
{
    struct output_file file;
    struct overview overview;

    if (!output_file_init(&file, arguments_get(arguments, OPTION_HTML)))
        return false;

    char *capture = shell_paths_without_users((const char *const *)arguments->operands,
                                              arguments->operand_count);
    overview_init(&overview, analysis, opening);
    report_html_write(file.stream, &overview,
                      (struct page_inputs){capture, arguments->operand_count});
    overview_finish(&overview);
    free(capture);
    return output_file_finish(&file, true);
}

static bool answer(struct pipeline *pipeline, const struct arguments *arguments, uint32_t number)
{
    const char *page = arguments_get(arguments, OPTION_HTML);
    struct found_frame frame = {0};

    if (arguments_get(arguments, OPTION_FRAME) && !inputs_find_frame(pipeline, number, &frame))
        return false;
    if (page || !(frame.row || arguments_get(arguments, OPTION_CSV)))
        gains_find(&pipeline->analysis);
    if (page || arguments_get(arguments, OPTION_JSON) || arguments_get(arguments, OPTION_ALL))
        analysis_explain_idle(&pipeline->analysis);
    if (page && !write_page(&pipeline->analysis, arguments, frame))
        return false;

    if (frame.row)
        details_add(&pipeline->analysis, frame);
    if (frame.row)
        frame_text_write(stdout, &pipeline->report, frame);
    else if (arguments_get(arguments, OPTION_JSON))
        report_json_write(stdout, &pipeline->report);
    else if (arguments_get(arguments, OPTION_CSV))
        report_csv_write(stdout, &pipeline->report);
    else
        report_text_write(stdout, &pipeline->report, arguments_get(arguments, OPTION_ALL));
    return true;
}

static int run(const struct arguments *arguments)
{
    const char *page = arguments_get(arguments, OPTION_HTML);
    uint32_t number = 0;
    struct pipeline pipeline;
    int forms = 0;

    for (size_t option = OPTION_FRAME; option <= OPTION_CSV; option++)
        forms += arguments_get(arguments, option) != NULL;
    if (!arguments->operand_count)
        return command_usage_error(&report_command, "name a capture to report on");
    if (forms > 1)
        return command_usage_error(&report_command, "choose one of --frame, --json and --csv");
    if (page && !*page)
        return command_usage_error(&report_command, "the page's name is empty");
    if (!arguments_number(&report_command, arguments, OPTION_FRAME, 0, UINT32_MAX, &number))
        return EXIT_USAGE;
    if (page && !import_may_replace(page))
        return EXIT_FAILURE;

    bool is_one_frame = arguments_get(arguments, OPTION_FRAME) && !page;
    int status =
        inputs_analyse(&pipeline, &report_command, arguments, is_one_frame ? &number : NULL);
    if (status != EXIT_SUCCESS)
        return status;
    status = answer(&pipeline, arguments, number) ? EXIT_SUCCESS : EXIT_FAILURE;
    pipeline_finish(&pipeline);
    return status;
}

const struct command report_command = {
    .name = "report",
    .synopsis = "INPUT... [--json | --csv | --frame N] [--html FILE]",
    .summary = "Say what limits the frame rate, and why each slow frame was slow",
    .options = options,
    .option_count = ARRAY_SIZE(options),
    .run = run,
};
