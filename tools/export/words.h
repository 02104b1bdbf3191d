/* The report's findings as sentences, for every writer to share. They hold users' text as it is,
 * but for long names, which are shortened. All of them belong to the report's timeline. */
#pragma once

#include "analysis/report.h"

/* "6.1 ms", "96 ms" or "2.05 s": words_ms(ms).text lasts until the end of the statement. */
struct words_ms {
    char text[32];
};
struct words_ms words_ms(double ms);

const char *words_printf(const struct report *report, const char *format, ...)
    __attribute__((format(printf, 2, 3)));

const char *words_name(const struct report *report, const char *name);
/* A thread's name in quotes, or a queue's. */
const char *words_place(const struct report *report, struct place place);

/* "bound by the CPU: ..." */
const char *words_verdict(const struct report *report, const struct process_report *process);
/* "llvmpipe; Mesa 22.3.6; DXVK 2.6.0" */
const char *words_device(const struct report *report, const struct device_names *device);
/* "88 ms in inflate_fast on "loader"; "main" waited for it" */
const char *words_hitch(const struct report *report, const struct hitch *hitch);
/* "no frame in its last 12 s: 12 s in wait_for_server on "main"", or empty. */
const char *words_freeze(const struct report *report, const struct freeze *freeze);
/* "every 1.00 s", or empty. */
const char *words_period(const struct report *report, const struct group *group);
/* "inflate_fast on "loader"", for an item of any ranking. */
const char *words_ranked(const struct report *report, const struct ranked *item);
/* Such as "the CPU ("main")", for an item of the GPU's idle time. */
const char *words_idle(const struct report *report, const struct ranked *item);
