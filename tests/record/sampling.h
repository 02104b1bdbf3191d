/* What the sampler's tests share. A stack is written root first, as ";main;spin;leaf;". */
#pragma once

#include "support/test.h"

#define WORKLOAD TEST_PROGRAM("workload")
#define WORKLOAD_32 TEST_PROGRAM("workload32")

/* Runs a shell script that must succeed. Its arguments are $1 and on. */
#define SHELL(script, ...)                                                                         \
    run_ok(&(struct command){.argv = LIST("sh", "-ec", (script), "sh", __VA_ARGS__)})

/* Two lists, such as LIST() makes, as one. */
const char *const *join_lists(const char *const *first, const char *const *second);

/* `qprof record -o CAPTURE ARGUMENTS...`, as an ordinary user. */
struct command record_command(const char *capture, const char *const *arguments);
/* Runs that, and returns the capture. */
const char *record(const char *const *arguments);

/*
 * `qprof convert ARGUMENTS...`, opened with two more tables:
 *   sample(ts, pid, tid, thread, stack)
 *   sleep(ts, dur, tid, cause, syscall, file, untimed, object, owner, stack), innermost first.
 * `env` may be NULL.
 */
struct trace *convert(const char *const *arguments, const char *const *env);

/* The number of samples whose stack matches a glob pattern. */
int64_t samples_in(struct trace *trace, const char *pattern);

/* Of the samples in `function`, there are some, and `share` of them or more match `pattern`. */
void assert_share(struct trace *trace, const char *function, const char *pattern, double share);
#define assert_stacks(trace, function, pattern) assert_share(trace, function, pattern, 1)
