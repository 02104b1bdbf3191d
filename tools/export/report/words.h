/* The report's findings as sentences, for every writer to share. They hold users' text as it is,
 * but for long names, which are shortened. */
#pragma once

#include "report/report.h"

/* Borrows the report, and owns the sentences. Initialise one as {.report = report}. */
struct words {
    const struct report *report;
    struct strtab texts;
};

static inline void words_finish(struct words *words)
{
    strtab_finish(&words->texts);
}

/* "6.1 ms", "96 ms" or "2.05 s": words_ms(ms).text lasts until the end of the statement. */
struct words_ms {
    char text[32];
};
struct words_ms words_ms(double ms);

const char *words_printf(struct words *words, const char *format, ...)
    __attribute__((format(printf, 2, 3)));

const char *words_name(struct words *words, const char *name);
/* A thread's name in quotes, or a queue's. */
const char *words_executor(struct words *words, struct executor executor);
/* Such as ` on "main"`, or empty if it is not known. */
const char *words_on(struct words *words, struct executor executor);

/* "bound by the CPU: ..." */
const char *words_verdict(struct words *words, const struct process_report *process);
/* "llvmpipe; Mesa 22.3.6; DXVK 2.6.0" */
const char *words_device(struct words *words, const struct device_names *device);
/* "88 ms in inflate_fast on "loader"; "main" waited for it" */
const char *words_hitch(struct words *words, const struct hitch *hitch);
/* The same without the other threads and causes, or a word on how sure it is. */
const char *words_hitch_briefly(struct words *words, const struct hitch *hitch);
/* "the driver" */
const char *words_owner(enum owner owner);
/* "Player: ... Developer: ...", or NULL for NULL. */
const char *words_advice(struct words *words, const struct advice *advice);
/* "no frame in its last 12 s: 12 s in wait_for_server on "main"", or empty. */
const char *words_freeze(struct words *words, const struct freeze *freeze);
/* Its two halves. The cause is NULL if it is not known. */
const char *words_freeze_length(struct words *words, const struct freeze *freeze);
const char *words_freeze_cause(struct words *words, const struct freeze *freeze);
const char *words_series(struct words *words, const struct series *series);
/* When it was, and how much slower. words_hitch() of its blame says why. */
const char *words_slowdown(struct words *words, const struct slowdown *slowdown);
/* "every 1.00 s", or empty. */
const char *words_period(struct words *words, const struct group *group);
/* "inflate_fast on "loader"", for an item of any ranking. */
const char *words_ranked(struct words *words, const struct ranked *item);
const char *words_ranked_name(struct words *words, const struct ranked *item);
/* Such as "the CPU ("main")", for an item of the GPU's idle time. */
const char *words_idle(struct words *words, const struct ranked *item);
