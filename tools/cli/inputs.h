/* What the commands that read captures have in common: their options, and the reading. */
#pragma once

#include "analysis/report.h"
#include "cli/command.h"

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

/* Not to be moved. */
struct inputs {
    struct timeline timeline;
    struct report report;
    struct span window; /* that the options chose */
    bool is_part;       /* of the time, in a trace */
};

/* These return the exit status. Only after EXIT_SUCCESS call finish. */

/* Reads and analyses `paths`. */
int inputs_init(struct inputs *inputs, const struct command *command,
                const struct arguments *arguments, char *const *paths, size_t path_count);
/* Reads the operands, and leaves the timeline as a trace is to show it, and the report of no use.
 * Unless `view` is NULL, it gets the time of `frame`. */
int inputs_init_for_trace(struct inputs *inputs, const struct command *command,
                          const struct arguments *arguments, uint32_t frame, struct span *view);
void inputs_finish(struct inputs *inputs);

/* If it is too large for the Perfetto UI, names the options that take a part. */
void inputs_warn_of_trace_size(const struct inputs *inputs, uint64_t event_count);

/* Says so if there is no such frame. */
bool inputs_find_frame(const struct inputs *inputs, uint32_t number, struct found_frame *frame);
