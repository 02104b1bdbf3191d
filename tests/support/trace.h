/*
 * Asks Perfetto's own trace processor what a trace holds. Opening a trace fails the test if
 * Perfetto reports an import fault. The scratch scope owns the trace and its processor.
 */
#pragma once

#include "process.h"

#include <stdint.h>

struct trace {
    const char *path;
    const char *warnings;    /* what `qprof convert` printed on standard error */
    struct process *program; /* what trace_command() ran */
    struct process *processor;
};

struct trace *trace_open(const char *path);

/* Runs `qprof convert` on a capture, and opens the result. */
struct trace *trace_convert(const char *input);

/* Waits until the capture of a running program holds `count` slices that meet a condition. */
void trace_await(struct process *program, const char *capture, const char *condition,
                 int64_t count);

/* Runs a command, which must succeed, with the layer on, and converts its capture. */
struct trace *trace_command(const struct command *command);

/* The same with validation below the layer. Any message from that fails the test. */
struct trace *trace_validated(const struct command *command);

/* Queries are printf formats, so write `glob '*x*'` rather than `like '%x%'`. */
#define TRACE_QUERY __attribute__((format(printf, 2, 3)))

/* The result must be one number, not NULL. */
int64_t trace_int(struct trace *trace, const char *sql, ...) TRACE_QUERY;
double trace_real(struct trace *trace, const char *sql, ...) TRACE_QUERY;

/* Any result, with tabs between cells, newlines between rows, and NULL spelt out. */
const char *trace_text(struct trace *trace, const char *sql, ...) TRACE_QUERY;

/* The number of slices that meet a condition, such as "category = 'gpu'". */
int64_t trace_slices(struct trace *trace, const char *condition, ...) TRACE_QUERY;

/* The number of slices in a category. */
int64_t trace_count(struct trace *trace, const char *category);
