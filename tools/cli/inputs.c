#include "cli/inputs.h"

#include <string.h>

#include "analysis/critical_slices.h"
#include "cli/reading.h"
#include "control/value.h"
#include "timeline/crop.h"
#include "util/alloc.h"
#include "util/message.h"
#include "util/text.h"

/* About what the Perfetto UI loads in a minute, within the memory of a browser's tab. */
#define MOST_TRACE_EVENTS 6000000

static bool read_frame(const char *text, int64_t *number)
{
    return text[strspn(text, "0123456789")] == '\0' && value_number(text, 1, number);
}

/* "A-B", "A-", "-B", or "A" for both. */
static bool read_range(const char *text, bool (*read)(const char *, int64_t *), struct span *range)
{
    char *first = xstrdup(text), *last = strchr(first, '-');

    if (last)
        *last++ = '\0';
    else
        last = first;
    *range = ALL_TIME;

    bool ok = (*first || *last) && (!*first || read(first, &range->begin_ns)) &&
              (!*last || read(last, &range->end_ns));
    free(first);
    return ok && range->begin_ns <= range->end_ns && range->end_ns <= MAX_TIME_NS;
}

static int read_options(struct reading *reading, const struct command *command,
                        const struct arguments *arguments)
{
    const char *frames = arguments_get(arguments, OPTION_FRAMES);
    const char *time = arguments_get(arguments, OPTION_TIME);
    const char *limit = arguments_get(arguments, OPTION_READ_LIMIT);
    struct span numbers = {0}, seconds = ALL_TIME;
    uint32_t pid = 0;

    if (frames && time)
        return command_usage_error(command, "give either --frames or --time");
    if (frames && !read_range(frames, read_frame, &numbers))
        return command_usage_error(command, "--frames takes a range such as 800-900, not '%s'",
                                   frames);
    if (time && (!read_range(time, value_seconds, &seconds) || seconds.begin_ns == seconds.end_ns))
        return command_usage_error(
            command, "--time takes a range such as 12.5-14 or 20min-21min, not '%s'", time);
    reading->budget = READING_DEFAULT_BUDGET;
    if (limit && (!value_bytes(limit, &reading->budget) || !reading->budget))
        return command_usage_error(command, "--read-limit takes a size such as 2G, not '%s'",
                                   limit);
    if (!arguments_number(command, arguments, OPTION_PID, 1, INT32_MAX, &pid))
        return EXIT_USAGE;

    reading->selection = (struct selection){
        .has_frames = frames,
        .first_frame = (uint64_t)numbers.begin_ns,
        .last_frame = (uint64_t)numbers.end_ns,
        .has_time = time,
        .time = seconds,
        .around_hitches = arguments_get(arguments, OPTION_AROUND_HITCHES),
        .pid = (int32_t)pid,
    };
    return EXIT_SUCCESS;
}

static int read_inputs(struct inputs *inputs, struct reading *reading,
                       const struct command *command, const struct arguments *arguments,
                       char *const *paths, size_t path_count)
{
    struct import_options options = {
        .paths = (const char *const *)paths,
        .path_count = path_count,
        .symbol_folders = arguments->options[OPTION_SYMBOLS].items,
        .symbol_folder_count = arguments->options[OPTION_SYMBOLS].count,
    };

    if (read_options(reading, command, arguments) != EXIT_SUCCESS)
        return EXIT_USAGE;
    inputs->report = (struct report){0};
    timeline_init(&inputs->timeline);
    inputs->timeline.jit.skips_listings = true;
    if (reading_run(reading, &inputs->timeline, &options)) {
        inputs->window = reading->scope.window;
        return EXIT_SUCCESS;
    }
    timeline_finish(&inputs->timeline);
    return EXIT_FAILURE;
}

int inputs_init(struct inputs *inputs, const struct command *command,
                const struct arguments *arguments, char *const *paths, size_t path_count)
{
    struct reading reading = {.purpose = FOR_REPORT};
    int status = read_inputs(inputs, &reading, command, arguments, paths, path_count);

    if (status == EXIT_SUCCESS)
        report_init(&inputs->report, &inputs->timeline, reading.scope);
    reading_finish(&reading);
    return status;
}

static bool prepare_trace(struct inputs *inputs, const struct reading *reading, uint32_t frame,
                          struct span *view)
{
    const struct selection *selection = &reading->selection;
    struct found_frame found;

    if (inputs->timeline.graphics.frames.count) {
        report_init(&inputs->report, &inputs->timeline, reading->scope);
        critical_slices_add(&inputs->report);
    }
    if (view && !inputs_find_frame(inputs, frame, &found))
        return false;
    if (view)
        *view = (struct span){found.row->begin_ns, found.row->end_ns};
    inputs->is_part = selection_has_window(selection);
    if (inputs->is_part || selection->pid)
        timeline_crop(&inputs->timeline, &reading->shown, selection->pid);
    return true;
}

int inputs_init_for_trace(struct inputs *inputs, const struct command *command,
                          const struct arguments *arguments, uint32_t frame, struct span *view)
{
    struct reading reading = {.purpose = FOR_TRACE};
    int status = read_inputs(inputs, &reading, command, arguments, arguments->operands,
                             arguments->operand_count);

    if (status == EXIT_SUCCESS && !prepare_trace(inputs, &reading, frame, view)) {
        inputs_finish(inputs);
        status = EXIT_FAILURE;
    }
    reading_finish(&reading);
    return status;
}

void inputs_warn_of_trace_size(const struct inputs *inputs, uint64_t event_count)
{
    if (event_count > MOST_TRACE_EVENTS)
        message("the trace has %s events, which may be too many for the Perfetto UI; %s",
                text_count(event_count).text,
                inputs->is_part ? "a short --frames A-B or --time A-B takes less"
                                : READING_PART_ADVICE);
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
        message("--frame %u: %s has no such frame", number,
                inputs->window.begin_ns || inputs->window.end_ns < MAX_TIME_NS ? "the chosen part"
                                                                               : "the capture");
    return frame->row;
}
