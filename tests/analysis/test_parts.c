/* Reading a part of a capture. */
#include "readers.h"
#include "support/test.h"

#include <sys/stat.h>

#define QPROF_WITH(...) (&(struct command){.argv = LIST(QPROF, __VA_ARGS__)})
#define MAIN "(p := j['processes'][0])"
#define LONG_HITCHES                                                                               \
    "[(h['frame'], h['cause'], h['culprit'], h['usual_ms']) for h in "                             \
    "j['processes'][0]['hitches'] "                                                                \
    "if h['duration_ms'] > 280]"

static const char *capture, *whole_report;
static struct trace *whole;

/* Two processes. The first has hitches in frames 33 and 98. */
static int record_demos(void **state)
{
    capture = scratch_path("capture");
    run_ok(&(struct command){
        .argv =
            LIST(QPROF, "record", "--no-verdict", "-o", capture, "--", "sh", "-c",
                 "\"$0\" --frames=120 --causes=blocked --least-ms=300; sleep 1; \"$0\" --frames=9",
                 QPROF_DEMO),
        .display = true,
        .foreign = true,
    });
    whole = trace_convert(capture);
    whole_report = run_ok(QPROF_WITH("report", "--json", capture))->out;
    return 0;
}

static const char *report(const char *option, const char *expression)
{
    return json_eval(run_ok(QPROF_WITH("report", "--json", capture, option))->out, expression);
}

static struct trace *convert(const char *option, const char *other)
{
    const char *path = scratch_unique_path("part.pftrace");

    run_ok(QPROF_WITH("convert", capture, "-o", path, option, other));
    return trace_open(path);
}

static void a_report_of_some_frames_agrees_with_the_whole(void **state)
{
    assert_string_equal(report("--frames=90-110", MAIN "['frames']['count']"), "21");
    assert_string_equal(report("--frames=-4", MAIN "['frames']['count']"), "5");
    assert_string_equal(report("--frames=98", LONG_HITCHES),
                        json_eval(whole_report, LONG_HITCHES "[1:]"));
    assert_string_equal(
        report("--frames=100-109", "9 <= " MAIN "['gpu']['queues'][0]['batches'] <= 12"), "True");
}

#define WORK                                                                                       \
    "select category, name, ts, dur from slice where category in ('vulkan', 'gpu', 'frame', "      \
    "'gpu.label') and ts + dur > %lld and ts < %lld order by 3, 1, 2"
#define FLOWS                                                                                      \
    "select a.ts, a.dur, b.ts, b.dur from flow join slice a on a.id = slice_out join slice b on "  \
    "b.id = slice_in where (a.ts + a.dur > %lld and a.ts < %lld) or "                              \
    "(b.ts + b.dur > %lld and b.ts < %lld) order by 1, 3"

static void check_window(struct trace *part, long long begin_ns, long long end_ns)
{
    assert_string_equal(trace_text(part, WORK, begin_ns, end_ns),
                        trace_text(whole, WORK, begin_ns, end_ns));
    assert_string_equal(trace_text(part, FLOWS, begin_ns, end_ns, begin_ns, end_ns),
                        trace_text(whole, FLOWS, begin_ns, end_ns, begin_ns, end_ns));
    assert_int_equal(trace_int(part, "select count(*) from perf_sample"),
                     trace_int(whole,
                               "select count(*) from perf_sample where ts between %lld and %lld",
                               begin_ns, end_ns));
}

static void slices_and_flows_at_a_windows_edge_stay_whole(void **state)
{
    struct trace *part = convert("--frames=30-39", *state);

    assert_int_equal(trace_count(part, "frame"), 10);
    assert_int_equal(trace_slices(part, "name = 'blocked: wait_for_server' and category = 'hitch'"),
                     1);
    check_window(part, trace_int(whole, "select ts from slice where name = 'Frame 30'"),
                 trace_int(whole, "select ts + dur from slice where name = 'Frame 39'"));
}

static void time_counts_from_the_start_of_the_trace(void **state)
{
    long long start_ns = trace_int(whole, "select start_ts from trace_bounds");
    long long ms =
        (trace_int(whole, "select ts from slice where name = 'Frame 50'") - start_ns) / 1000000;

    check_window(convert(scratch_printf("--time=%lldms-%lldms", ms, ms + 40), NULL),
                 start_ns + ms * 1000000, start_ns + (ms + 40) * 1000000);
}

static void one_process_can_be_chosen(void **state)
{
    const char *pid = json_eval(whole_report, "j['processes'][1]['pid']");
    const char *option = scratch_printf("--pid=%s", pid);
    struct trace *part = convert(option, NULL);

    assert_string_equal(report(option, "[p['frames']['count'] for p in j['processes']]"), "[9]");
    assert_int_equal(trace_count(part, "frame"), 9);
    assert_string_equal(trace_text(part, "select distinct pid from perf_sample join thread using "
                                         "(utid) join process using (upid)"),
                        pid);
}

static void around_hitches_leaves_the_rest_out(void **state)
{
    const char *option =
        scratch_printf("--pid=%s", json_eval(whole_report, "j['processes'][0]['pid']"));
    struct trace *part = convert("--around-hitches", option);

    assert_int_equal(trace_slices(part, "name in ('Frame 33', 'Frame 98')"), 2);
    assert_true(trace_count(part, "frame") < trace_count(whole, "frame"));
    assert_string_equal(report("--around-hitches", LONG_HITCHES),
                        json_eval(whole_report, LONG_HITCHES));
    assert_contains(run(QPROF_WITH("report", capture, "--around-hitches", "--time=0-0.001"))->err,
                    "no hitches in the chosen part");
}

static void past_the_read_limit_every_frame_still_counts(void **state)
{
    static const char frames[] = MAIN "['frames']['count'], p['frames']['p99_ms'], "
                                      "[h['frame'] for h in p['hitches']]";
    struct process *process = run_ok(QPROF_WITH("report", "--json", capture, "--read-limit=1K"));

    assert_string_equal(process->err, "");
    assert_string_equal(json_eval(process->out, frames), json_eval(whole_report, frames));
    assert_string_equal(json_eval(process->out, "{h['cause'] for h in j['processes'][0]['hitches'] "
                                                "if h['duration_ms'] > 280}"),
                        "{'unknown'}");
    assert_contains(process->out, "--read-limit");
}

static void a_trace_of_all_past_the_read_limit_is_announced(void **state)
{
    assert_contains(
        run_ok(QPROF_WITH("convert", capture, "-o", "all.pftrace", "--read-limit=1K"))->err,
        " MB into memory; --around-hitches");
    assert_lacks(run_ok(QPROF_WITH("convert", capture, "-o", "all.pftrace"))->err, "memory");
}

static void many_hitches_are_read_with_narrow_margins_and_stay_whole(void **state)
{
    const char *folder = scratch_path("long"), *path = scratch_path("long.pftrace");
    const char *query = "select category, count(*), sum(dur) from slice group by 1 union all "
                        "select 'flows', count(*), 0 from flow union all "
                        "select 'samples', count(*), sum(ts %% 1000) from perf_sample";

    assert_int_equal(mkdir(folder, 0700), 0);
    run_ok(&(struct command){.argv = LIST(TEST_PROGRAM("long_capture"), folder, "20")});
    run_ok(QPROF_WITH("convert", folder, "-o", path, "--around-hitches"));
    struct trace *in_one_pass = trace_open(path);
    const char *expected = trace_text(in_one_pass, query);
    assert_int_equal(trace_count(in_one_pass, "hitch"), 2);

    run_ok(QPROF_WITH("convert", folder, "-o", path, "--around-hitches", "--read-limit=1M"));
    assert_string_equal(trace_text(trace_open(path), query), expected);
}

static void a_range_that_is_wrong_or_empty_is_refused(void **state)
{
    static const char *const wrong[] = {"--frames=5-2",   "--frames=a-b", "--frames=1.5-2",
                                        "--frames=-",     "--time=3",     "--time=1--2",
                                        "--read-limit=0", "--pid=0"};
    static const char *const empty[] = {"--frames=500-", "--time=1h-", "--pid=1"};

    for (size_t i = 0; i < sizeof(wrong) / sizeof(*wrong); i++)
        assert_int_equal(run(QPROF_WITH("report", capture, wrong[i]))->status, 2);
    for (size_t i = 0; i < sizeof(empty) / sizeof(*empty); i++)
        assert_int_equal(run(QPROF_WITH("convert", capture, "-o", "out", empty[i]))->status, 1);
}

static void a_frame_that_never_ended_is_told(void **state)
{
    run(&(struct command){
        .argv = LIST(QPROF, "record", "--no-verdict", "-o", "frozen", "--", "sh", "-c",
                     "\"$0\" --causes=blocked --period=9 --least-ms=60000 >said & "
                     "until [ -s said ]; do sleep 0.05; done; "
                     "until \"$1\" report frozen 2>&1 | grep -q 'It froze'; do sleep 0.2; done; "
                     "kill -9 $!",
                     QPROF_DEMO, QPROF),
        .display = true,
        .foreign = true,
    });
    const char *text = run_ok(QPROF_WITH("report", "frozen"))->out;
    assert_contains(text, "It froze, with no frame in its last ");
    assert_contains(strstr(text, "It froze"), "blocked");

    text = run_ok(QPROF_WITH("report", "frozen", "--around-hitches"))->out;
    assert_contains(text, "It froze, with no frame in its last ");
    assert_contains(strstr(text, "It froze"), "blocked");
    assert_contains(run_ok(QPROF_WITH("report", "frozen", "--read-limit=1K"))->out,
                    "It froze, with no frame in its last ");

    assert_contains(run_ok(QPROF_WITH("diff", capture, "frozen"))->out,
                    "B froze, with no frame in");
    struct process *diff = run(QPROF_WITH("diff", capture, "frozen", "--threshold=1e9"));
    assert_int_equal(diff->status, 1);
    assert_contains(diff->err, "frozen: froze");
    assert_string_equal(json_eval(run_ok(QPROF_WITH("diff", "--json", capture, "frozen"))->out,
                                  "j['a']['freeze_ms'], j['b']['freeze_ms'] >= 1000"),
                        "0.0 True");
}

/* The layer alone records nothing while the program sleeps, and this one wakes after the stop. */
static void a_time_inside_a_freeze_can_be_chosen(void **state)
{
    run_ok(&(struct command){
        .argv = LIST("sh", "-c",
                     "QPROF=1 QPROF_DIR=silent \"$0\" --frames=12 --causes=blocked --period=9 "
                     "--least-ms=4500 >told & until [ -s told ]; do sleep 0.05; done; sleep 2; "
                     "\"$1\" stop silent; wait $!",
                     QPROF_DEMO, QPROF),
        .display = true,
        .foreign = true,
    });
    long long ms = trace_int(trace_convert(scratch_path("silent")),
                             "select (max(ts + dur) - min(ts)) / 1000000 from slice "
                             "where category = 'vulkan'");

    assert_contains(
        run_ok(QPROF_WITH("report", "silent", scratch_printf("--time=%lldms-", ms + 1000)))->out,
        "It froze");
}

int main(int argc, char **argv)
{
    const struct CMUnitTest tests[] = {
        TEST(a_report_of_some_frames_agrees_with_the_whole),
        TEST(slices_and_flows_at_a_windows_edge_stay_whole),
        TEST_WITH(slices_and_flows_at_a_windows_edge_stay_whole, "in two passes",
                  "--read-limit=1K"),
        TEST(time_counts_from_the_start_of_the_trace),
        TEST(one_process_can_be_chosen),
        TEST(around_hitches_leaves_the_rest_out),
        TEST(past_the_read_limit_every_frame_still_counts),
        TEST(a_trace_of_all_past_the_read_limit_is_announced),
        TEST(many_hitches_are_read_with_narrow_margins_and_stay_whole),
        TEST(a_range_that_is_wrong_or_empty_is_refused),
        TEST(a_frame_that_never_ended_is_told),
        TEST(a_time_inside_a_freeze_can_be_chosen),
    };

    return RUN_TESTS(tests, record_demos);
}
