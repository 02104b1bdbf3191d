/* What the commands that read captures have in common: their options, and the reading. */
#pragma once

#include "analysis/report.h"
#include "cli/command.h"

/* Such a command's table begins with INPUT_OPTIONS. */
enum {
    OPTION_SYMBOLS,
    INPUT_OPTION_COUNT,
};

#define INPUT_OPTIONS                                                                              \
    [OPTION_SYMBOLS] = {"symbols", 0, "DIR", "also look here for debug files; may be repeated"}

/* Not to be moved. */
struct inputs {
    struct timeline timeline;
    struct report report;
};

/* Reads and analyses `paths`. Returns the exit status; only after EXIT_SUCCESS call finish. */
int inputs_init(struct inputs *inputs, const struct arguments *arguments, char *const *paths,
                size_t path_count);
/* The same for a trace: it adds the critical paths, and analyses nothing if there are no frames. */
int inputs_init_for_trace(struct inputs *inputs, const struct arguments *arguments);
void inputs_finish(struct inputs *inputs);

/* Says so if there is no such frame. */
bool inputs_find_frame(const struct inputs *inputs, uint32_t number, struct found_frame *frame);
