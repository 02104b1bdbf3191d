#include "cli/inputs.h"

#include "analysis/critical_slices.h"
#include "import/import.h"
#include "util/message.h"

static int read_inputs(struct inputs *inputs, const struct arguments *arguments, char *const *paths,
                       size_t path_count)
{
    struct import_options options = {
        .paths = (const char *const *)paths,
        .path_count = path_count,
        .symbol_folders = arguments->options[OPTION_SYMBOLS].items,
        .symbol_folder_count = arguments->options[OPTION_SYMBOLS].count,
    };

    timeline_init(&inputs->timeline);
    if (!import_inputs(&inputs->timeline, &options)) {
        timeline_finish(&inputs->timeline);
        return EXIT_FAILURE;
    }
    inputs->report = (struct report){0};
    return EXIT_SUCCESS;
}

int inputs_init(struct inputs *inputs, const struct arguments *arguments, char *const *paths,
                size_t path_count)
{
    int status = read_inputs(inputs, arguments, paths, path_count);

    if (status == EXIT_SUCCESS)
        report_init(&inputs->report, &inputs->timeline);
    return status;
}

int inputs_init_for_trace(struct inputs *inputs, const struct arguments *arguments)
{
    int status = read_inputs(inputs, arguments, arguments->operands, arguments->operand_count);

    if (status == EXIT_SUCCESS && inputs->timeline.graphics.frames.count) {
        report_init(&inputs->report, &inputs->timeline);
        critical_slices_add(&inputs->report);
    }
    return status;
}

void inputs_finish(struct inputs *inputs)
{
    report_finish(&inputs->report);
    timeline_finish(&inputs->timeline);
}

bool inputs_find_frame(const struct inputs *inputs, uint32_t number, struct found_frame *frame)
{
    *frame = report_find_frame(&inputs->report, number);
    if (!frame->row)
        message("--frame %u: the capture has no such frame", number);
    return frame->row;
}
