#include "cli/inputs.h"

#include <inttypes.h>
#include <string.h>

#include "analysis/details.h"
#include "analysis/frames/vicinity.h"
#include "common/value.h"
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
    return ok && range->end_ns <= MAX_TIME_NS;
}

int inputs_read_range(struct selection *selection, const struct command *command,
                      const char *option, const char *text)
{
    bool is_time = selection->has_time;
    struct span range;

    if (!read_range(text, is_time ? value_seconds : read_frame, &range))
        return command_usage_error(command, "--%s takes a range such as %s, not '%s'", option,
                                   is_time ? "12.5-14 or 20min-21min" : "800-900", text);
    if (range.begin_ns > range.end_ns)
        return command_usage_error(command, "--%s %s ends before it begins", option, text);
    if (is_time && range.begin_ns == range.end_ns)
        return command_usage_error(command, "--%s %s is empty; give a range such as 12.5-14",
                                   option, text);

    selection->option = option;
    if (is_time) {
        selection->time = range;
    } else {
        selection->first_frame = (uint64_t)range.begin_ns;
        selection->last_frame = (uint64_t)range.end_ns;
    }
    return EXIT_SUCCESS;
}

int inputs_read_options(struct read_plan *plan, const struct command *command,
                        const struct arguments *arguments)
{
    const char *frames = arguments_get(arguments, OPTION_FRAMES);
    const char *time = arguments_get(arguments, OPTION_TIME);
    const char *limit = arguments_get(arguments, OPTION_READ_LIMIT);
    uint32_t pid = 0;

    if (frames && time)
        return command_usage_error(command, "give either --frames or --time");
    plan->budget = EXCERPT_DEFAULT_BUDGET;
    if (limit && (!value_bytes(limit, &plan->budget) || !plan->budget))
        return command_usage_error(command, "--read-limit takes a size such as 2G, not '%s'",
                                   limit);
    if (!arguments_number(command, arguments, OPTION_PID, 1, INT32_MAX, &pid))
        return EXIT_USAGE;

    plan->selection = (struct selection){
        .has_frames = frames,
        .has_time = time,
        .time = ALL_TIME,
        .around_hitches = arguments_get(arguments, OPTION_AROUND_HITCHES),
        .pid = (int32_t)pid,
    };
    if (!frames && !time)
        return EXIT_SUCCESS;
    return inputs_read_range(&plan->selection, command, frames ? "frames" : "time",
                             frames ? frames : time);
}

int inputs_import(struct pipeline *pipeline, const struct read_plan *plan,
                  const struct arguments *arguments, char *const *paths, size_t path_count)
{
    struct import_options options = {
        .paths = (const char *const *)paths,
        .path_count = path_count,
        .symbol_folders = arguments->options[OPTION_SYMBOLS].items,
        .symbol_folder_count = arguments->options[OPTION_SYMBOLS].count,
    };

    if (pipeline_import(pipeline, plan, &options))
        return EXIT_SUCCESS;
    pipeline_finish(pipeline);
    return EXIT_FAILURE;
}

static int import(struct pipeline *pipeline, struct read_plan *plan, const struct command *command,
                  const struct arguments *arguments, const uint32_t *frame)
{
    if (inputs_read_options(plan, command, arguments) != EXIT_SUCCESS)
        return EXIT_USAGE;
    if (frame && !selection_has_window(&plan->selection)) {
        plan->frame = *frame;
        plan->frame_budget =
            arguments_get(arguments, OPTION_READ_LIMIT) ? plan->budget : VICINITY_DEFAULT_BUDGET;
    }

    int status =
        inputs_import(pipeline, plan, arguments, arguments->operands, arguments->operand_count);
    if (status == EXIT_SUCCESS && pipeline->is_vicinity) {
        struct span span = *pipeline->shown.items;
        message("read only %.1f s around frame %" PRIu64
                "; a --read-limit of the capture's size reads all of it",
                (double)(span.end_ns - span.begin_ns) / NS_PER_S, plan->frame);
    }
    return status;
}

int inputs_analyse(struct pipeline *pipeline, const struct command *command,
                   const struct arguments *arguments, const uint32_t *frame)
{
    int status = import(pipeline, &(struct read_plan){0}, command, arguments, frame);

    if (status == EXIT_SUCCESS)
        pipeline_analyse(pipeline);
    return status;
}

int inputs_make_trace(struct input_trace *trace, const struct command *command,
                      const struct arguments *arguments, const uint32_t *frame)
{
    struct read_plan plan = {.is_for_trace = true};
    struct found_frame found = {0};
    struct pipeline pipeline;
    int status = import(&pipeline, &plan, command, arguments, frame);

    if (status != EXIT_SUCCESS)
        return status;
    if (pipeline.timeline.graphics.frames.count) {
        pipeline_analyse(&pipeline);
        details_add_paths(&pipeline.analysis);
    }
    if (frame && !inputs_find_frame(&pipeline, *frame, &found)) {
        pipeline_finish(&pipeline);
        return EXIT_FAILURE;
    }

    *trace = (struct input_trace){.window = pipeline.scope.window,
                                  .is_part = selection_has_window(&plan.selection) ||
                                             pipeline.is_vicinity};
    if (frame)
        trace->frame = (struct span){found.row->begin_ns, found.row->end_ns};
    trace_view_init(
        &trace->view, &pipeline.timeline, &pipeline.report,
        (struct trace_part){trace->is_part || plan.selection.pid ? &pipeline.shown : NULL,
                            plan.selection.pid});
    pipeline_finish(&pipeline);
    return EXIT_SUCCESS;
}

void inputs_warn_of_trace_size(const struct input_trace *trace, uint64_t event_count)
{
    if (event_count > MOST_TRACE_EVENTS)
        message("the trace has %s events, which may be too many for the Perfetto UI; %s",
                text_count(event_count).text,
                trace->is_part ? "a short --frames A-B or --time A-B takes less" : EXCERPT_ADVICE);
}

bool inputs_find_frame(const struct pipeline *pipeline, uint32_t number, struct found_frame *frame)
{
    *frame = report_find_frame(&pipeline->report, number);
    if (!frame->row)
        scope_refuse_frame(pipeline->scope, &pipeline->timeline, number);
    return frame->row;
}
