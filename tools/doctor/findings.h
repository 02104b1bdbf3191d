/* What doctor prints, line by line as it finds it. */
#pragma once

#include <stdio.h>

#include "util/strtab.h"

enum severity {
    FINDING_OK,
    FINDING_NOTE,    /* a limit, which may well not matter */
    FINDING_PROBLEM, /* captures will lack something; findings_mend() must follow */
};

/* Initialise one as {.out = stream}. */
struct findings {
    FILE *out;
    unsigned problem_count;
    struct strtab texts;
};

void findings_finish(struct findings *findings);

#define FINDINGS_FORMAT(index) __attribute__((format(printf, index, (index) + 1)))

void findings_heading(struct findings *findings, const char *format, ...) FINDINGS_FORMAT(2);
void findings_add(struct findings *findings, enum severity severity, const char *format, ...)
    FINDINGS_FORMAT(3);
/* The command that mends the last finding. */
void findings_mend(struct findings *findings, const char *format, ...) FINDINGS_FORMAT(2);

/* Texts that last until findings_finish(): a formatted one, one that was on the heap (NULL stays
 * NULL), and a word quoted for the shell if it needs that. */
const char *findings_text(struct findings *findings, const char *format, ...) FINDINGS_FORMAT(2);
const char *findings_take(struct findings *findings, char *text);
const char *findings_quote(struct findings *findings, const char *word);
