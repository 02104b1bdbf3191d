#include "sampling.h"

/* The tests spin for 30 ms or more. A virtual machine's timer can miss many of those. */
#define FEWEST_SAMPLES 5

const char *const *join_lists(const char *const *first, const char *const *second)
{
    size_t first_count = 0, second_count = 0;

    while (first[first_count])
        first_count++;
    while (second[second_count])
        second_count++;
    const char **both = scratch_alloc((first_count + second_count + 1) * sizeof(*both));
    memcpy(both, first, first_count * sizeof(*both));
    memcpy(both + first_count, second, second_count * sizeof(*both));
    return both;
}

struct command record_command(const char *capture, const char *const *arguments)
{
    /* The sanitizers' library is for Vulkan programs, and would not load in a 32-bit one. */
    static const char *const env[] = {"LD_PRELOAD", NULL};

    return (struct command){
        .argv = join_lists(LIST(QPROF, "record", "-o", capture), arguments),
        .env = env,
        .unprivileged = true,
    };
}

const char *record(const char *const *arguments)
{
    const char *capture = scratch_unique_path("capture");
    struct command command = record_command(capture, arguments);

    run_ok(&command);
    return capture;
}

struct trace *convert(const char *const *arguments, const char *const *env)
{
    const char *path = scratch_unique_path("trace.pftrace");
    struct process *process = run_ok(&(struct command){
        .argv = join_lists(LIST(QPROF, "convert", "-o", path), arguments), .env = env});
    struct trace *trace = trace_open(path);

    trace->warnings = process->err;
    trace_text(trace, "create perfetto table sample as with recursive path(id, stack) as ("
                      " select c.id, ';' || f.name || ';' from stack_profile_callsite c"
                      "  join stack_profile_frame f on f.id = frame_id where parent_id is null"
                      " union all select c.id, stack || f.name || ';' from path"
                      "  join stack_profile_callsite c on c.parent_id = path.id"
                      "  join stack_profile_frame f on f.id = frame_id) "
                      "select ts, pid, tid, thread.name as thread, stack from perf_sample"
                      " join path on path.id = callsite_id join thread using (utid)"
                      " left join process using (upid)");
    trace_text(trace, "create view sleep as select ts, dur, tid,"
                      " extract_arg(arg_set_id, 'debug.cause') as cause,"
                      " extract_arg(arg_set_id, 'debug.syscall') as syscall,"
                      " extract_arg(arg_set_id, 'debug.file') as file,"
                      " extract_arg(arg_set_id, 'debug.untimed') as untimed,"
                      " extract_arg(arg_set_id, 'debug.object') as object,"
                      " extract_arg(arg_set_id, 'debug.owner_tid') as owner,"
                      " ';' || replace(extract_arg(arg_set_id, 'debug.stack'), char(10), ';') ||"
                      " ';' as stack from slice"
                      " left join thread_track on thread_track.id = track_id"
                      " left join thread using (utid) where category = 'sleep'");
    return trace;
}

int64_t samples_in(struct trace *trace, const char *pattern)
{
    return trace_int(trace, "select count(*) from sample where stack glob '%s'", pattern);
}

void assert_share(struct trace *trace, const char *function, const char *pattern, double share)
{
    const char *inside = scratch_printf("stack glob '*;%s;*'", function);
    int64_t all = trace_int(trace, "select count(*) from sample where %s", inside);
    int64_t matching = trace_int(trace, "select count(*) from sample where %s and stack glob '%s'",
                                 inside, pattern);

    if (all < FEWEST_SAMPLES || (double)matching < share * (double)all)
        fail_test("%d of the %d samples in %s match %s. There are:\n%s", (int)matching, (int)all,
                  function, pattern,
                  trace_text(trace,
                             "select count(*), stack from sample group by stack "
                             "order by %s desc, 1 desc limit 30",
                             inside));
}
