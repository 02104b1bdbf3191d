/* What the tests of JIT code share. */
#pragma once

#include <json.h>

#include "record/sampling.h"

#define SCRIPT(name) (SOURCE_DIR "/tests/jit/scripts/" name)
#define RUNTIME(path) (DEPS_DIR "/" path)
#define PYTHON RUNTIME("python/bin/python")
#define TOY_JIT TEST_PROGRAM("toy_jit")

struct recorded {
    const char *capture;
    struct process *process;
};

/* `qprof record --jit -- COMMAND...`, which must succeed. `env` may be NULL. */
struct recorded record_jit(const char *const *command, const char *const *env);

/* `qprof jit ARGUMENTS...`, whatever its status. */
struct process *run_jit(const char *const *arguments);

/* The processes in the output of `qprof jit --json ARGUMENTS...`, and the only one. */
json_object *jit_processes(const char *const *arguments);
json_object *jit_process(const char *const *arguments);

#define json_foreach(item, array)                                                                  \
    for (size_t index_ = 0; index_ < json_object_array_length(array) &&                            \
                            ((item) = json_object_array_get_idx(array, index_));                   \
         index_++)

/* These fail the test if the member is missing. A null is NULL, 0 or "null". */
json_object *member(json_object *object, const char *key);
int64_t int_member(json_object *object, const char *key);
const char *text_member(json_object *object, const char *key);

/* Of a process's code whose name matches a shell pattern, that with the most total samples. */
json_object *hottest_code(json_object *process, const char *pattern);

/* The line with the most samples, of those whose innermost frame's name matches, as "file:12". */
const char *hottest_line(struct trace *trace, const char *pattern);

/* Of the samples whose stack matches `among`, there are some, and `share` or more match `pattern`.
 */
void assert_stack_share(struct trace *trace, const char *among, const char *pattern, double share);

/*
 * `turns` has lines of "N BEGIN_NS END_NS", which say when the function turnN ran. Of the samples
 * from then that are in a function of that kind or in unnamed code, returns the share in turnN.
 * `prefix` and `suffix` are glob patterns for what a frame's name has around "turnN".
 */
double share_named_right(struct trace *trace, const char *turns, const char *prefix,
                         const char *suffix);
