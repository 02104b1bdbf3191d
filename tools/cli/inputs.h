/* What the commands that read captures have in common: their options, and the reading. */
#pragma once

#include "cli/options/command.h"
#include "cli/pipeline.h"
#include "export/trace/trace.h"

/* Such a command's table begins with INPUT_OPTIONS. */
enum {
    OPTION_FRAMES,
    OPTION_TIME,
    OPTION_AROUND_HITCHES,
    OPTION_PID,
    OPTION_READ_LIMIT,
    OPTION_SYMBOLS,
    INPUT_OPTION_COUNT,
};

#define INPUT_OPTIONS                                                                              \
    [OPTION_FRAMES] = {"frames", 0, "A-B", "only these frames; either end may be left out"},       \
    [OPTION_TIME] = {"time", 0, "A-B", "only these seconds, from the start of the capture"},       \
    [OPTION_AROUND_HITCHES] = {"around-hitches", 0, NULL, "only the time around slow frames"},     \
    [OPTION_PID] = {"pid", 0, "PID", "only this process"},                                         \
    [OPTION_READ_LIMIT] = {"read-limit", 0, "SIZE", "read a larger capture in part (400M)"},       \
    [OPTION_SYMBOLS] = {"symbols", 0, "DIR", "also look here for debug files; may be repeated"}

struct input_trace {
    struct trace_view view;
    struct span window, frame; /* that the options chose */
    bool is_part;              /* of the time */
};

/* These return the exit status. Only after EXIT_SUCCESS is there a pipeline or a view to finish.
 * `frame` is NULL, or the only one that is asked about. */
int inputs_analyse(struct pipeline *pipeline, const struct command *command,
                   const struct arguments *arguments, const uint32_t *frame);
/* The first steps of that, for a command with a plan of its own. */
int inputs_read_options(struct read_plan *plan, const struct command *command,
                        const struct arguments *arguments);
/* Gives a selection of frames, or of time, the range that `option` has as its `text`. */
int inputs_read_range(struct selection *selection, const struct command *command,
                      const char *option, const char *text);
int inputs_import(struct pipeline *pipeline, const struct read_plan *plan,
                  const struct arguments *arguments, char *const *paths, size_t path_count);
int inputs_make_trace(struct input_trace *trace, const struct command *command,
                      const struct arguments *arguments, const uint32_t *frame);

/* If it is too large for the Perfetto UI, names the options that take a part. */
void inputs_warn_of_trace_size(const struct input_trace *trace, uint64_t event_count);

/* Says so if there is no such frame. */
bool inputs_find_frame(const struct pipeline *pipeline, uint32_t number, struct found_frame *frame);
