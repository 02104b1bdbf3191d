#include "jit_support.h"

#include <fnmatch.h>
#include <stdio.h>

#define FEWEST_SAMPLES 5
#define FEWEST_TURN_SAMPLES 100

struct recorded record_jit(const char *const *command, const char *const *env)
{
    const char *capture = scratch_unique_path("capture");
    /* The sanitizers' library is for Vulkan programs. */
    struct command recorder = {
        .argv = join_lists(LIST(QPROF, "record", "--jit", "-o", capture, "--"), command),
        .env = join_lists(LIST("LD_PRELOAD", "PYTHONDONTWRITEBYTECODE=1"), env ? env : LIST(NULL)),
    };

    return (struct recorded){capture, run_ok(&recorder)};
}

struct process *run_jit(const char *const *arguments)
{
    return run(&(struct command){.argv = join_lists(LIST(QPROF, "jit"), arguments)});
}

static void release(void *json)
{
    json_object_put(json);
}

json_object *jit_processes(const char *const *arguments)
{
    const struct process *process = run_jit(join_lists(LIST("--json"), arguments));
    json_object *root = json_tokener_parse(process->out);

    if (process->status || !root)
        fail_test("no JSON:\n%.2000s\n%s", process->out, process->err);
    scratch_defer(release, root);
    assert_int_equal(int_member(root, "schema"), 1);
    return member(root, "processes");
}

json_object *jit_process(const char *const *arguments)
{
    json_object *processes = jit_processes(arguments);

    assert_int_equal(json_object_array_length(processes), 1);
    return json_object_array_get_idx(processes, 0);
}

json_object *member(json_object *object, const char *key)
{
    json_object *value;

    if (!json_object_object_get_ex(object, key, &value))
        fail_test("no \"%s\" in %.1000s", key, json_object_to_json_string(object));
    return value;
}

int64_t int_member(json_object *object, const char *key)
{
    return json_object_get_int64(member(object, key));
}

const char *text_member(json_object *object, const char *key)
{
    return member(object, key) ? json_object_get_string(member(object, key)) : "null";
}

json_object *hottest_code(json_object *process, const char *pattern)
{
    json_object *code, *hottest = NULL;

    json_foreach (code, member(process, "code")) {
        if (!fnmatch(pattern, text_member(code, "name"), 0) &&
            (!hottest || int_member(code, "total_samples") > int_member(hottest, "total_samples")))
            hottest = code;
    }
    if (!hottest)
        fail_test("no code is named %s", pattern);
    return hottest;
}

const char *hottest_line(struct trace *trace, const char *pattern)
{
    return trace_text(trace,
                      "select source_file || ':' || line_number from perf_sample"
                      " join stack_profile_callsite c on c.id = callsite_id"
                      " join stack_profile_frame f on f.id = frame_id"
                      " join stack_profile_symbol using (symbol_set_id)"
                      " where f.name glob '%s' group by 1 order by count(*) desc limit 1",
                      pattern);
}

void assert_stack_share(struct trace *trace, const char *among, const char *pattern, double share)
{
    int64_t all = samples_in(trace, among);
    int64_t matching =
        trace_int(trace, "select count(*) from sample where stack glob '%s' and stack glob '%s'",
                  among, pattern);

    if (all < FEWEST_SAMPLES || (double)matching < share * (double)all)
        fail_test("%d of the %d samples in %s match %s. There are:\n%s", (int)matching, (int)all,
                  among, pattern,
                  trace_text(trace,
                             "select count(*), stack from sample group by stack order by "
                             "stack glob '%s' desc, 1 desc limit 6",
                             among));
}

double share_named_right(struct trace *trace, const char *turns, const char *prefix,
                         const char *suffix)
{
    char *rows = scratch_printf("%s", turns);

    for (char *at = rows; (at = strchr(at, ' '));)
        *at = ',';
    char *values = scratch_alloc(2 * strlen(rows) + 1), *out = values;
    for (char *row; (row = strsep(&rows, "\n")) && *row;)
        out += sprintf(out, "%s(%s)", out > values ? "," : "", row);

    trace_text(trace,
               "create or replace perfetto table judged as"
               " with turn(number, begin_ns, end_ns) as (values %s),"
               " leaf as materialized (select ts, f.name from perf_sample"
               "  join stack_profile_callsite c on c.id = callsite_id"
               "  join stack_profile_frame f on f.id = frame_id"
               "  where f.name glob '%sturn[0-9]*' or f.name glob '[[]anon]*')"
               " select name glob '%sturn' || number || '%s' as is_right"
               " from leaf join turn on ts between begin_ns and end_ns",
               values, prefix, prefix, suffix);

    int64_t count = trace_int(trace, "select count(*) from judged");
    int64_t right = count ? trace_int(trace, "select sum(is_right) from judged") : 0;
    print_message("%d of %d samples have the right name\n", (int)right, (int)count);
    assert_between(count, FEWEST_TURN_SAMPLES, INT32_MAX);
    return (double)right / (double)count;
}
