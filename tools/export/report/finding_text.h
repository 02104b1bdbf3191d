/* The terminal's first screen: the verdict, and the findings that matter most. */
#pragma once

#include "export/report/terminal.h"
#include "export/report/words.h"

/* One process's part of the text. It notes what was said, so that nothing is said twice. */
struct screen {
    struct terminal *terminal;
    struct words *words;
    const struct process_report *process; /* NULL for a capture that has none */
    bool all;
    VEC(const struct finding *) findings; /* that were written, in order */
    size_t whole_count; /* the later ones did not fit, and have only their title and cause */
};

/* The verdict, with the caveats and the setup faults that qualify it. */
void screen_write_verdict(struct screen *screen);
void screen_write_findings(struct screen *screen, size_t most);
void screen_finish(struct screen *screen);

/* Whether a finding that was written has that culprit. */
bool screen_has_culprit(const struct screen *screen, const char *culprit);
bool screen_has_caveat(const struct screen *screen, const struct caveat *caveat);
