/* GPU work that has no labels. */
#include "../analysis/readers.h"
#include "support/test.h"

#define ARG(name) "extract_arg(arg_set_id, 'debug." name "')"
#define RUNS "category = 'gpu.pass' and (name glob 'compute *' or name glob 'vertex *')"

struct variant {
    const char *mode;
    enum stack stack;
    const char *growth;
    const char *buffers;
};

static void the_pipeline_that_grew_is_named(void **state)
{
    const struct variant *variant = *state;
    struct trace *trace = trace_validated(&(struct command){
        .argv = LIST(TEST_PROGRAM("unlabelled"), variant->mode, "2", variant->buffers),
        .capture = scratch_path("capture"),
        .stack = variant->stack,
        .display = true,
    });

    assert_string_equal(
        trace_text(trace, "select count(*), count(distinct name) from slice where " RUNS),
        "280\t4");
    assert_int_equal(trace_slices(trace, "name = 'render pass 8x8 B8G8R8A8_UNORM'"), 280);
    assert_int_equal(trace_slices(trace, "name = 'first use'"), 4);
    assert_string_equal(
        trace_text(trace,
                   "select count(*), max(amount), min(amount) from (select coalesce(" ARG(
                       "draws") ", " ARG("workgroups") ") as amount from slice) where amount"),
        variant->growth);
    /* Frame 50 has 200 times the work in the second pipeline. Load can only add to its time. */
    trace_text(trace, "create table second as select ts, dur from slice where " RUNS
                      " and name glob '* #2'");
    assert_between(trace_int(trace, "select dur from second order by ts limit 1 offset 50"),
                   10 * trace_int(trace, "select min(dur) from second"), INT64_MAX);
}

static void a_pipeline_has_its_name_though_its_creation_was_not_read(void **state)
{
    const char *capture = scratch_path("capture");

    run_ok(&(struct command){.argv = LIST(TEST_PROGRAM("unlabelled"), "compute", "5"),
                             .capture = capture,
                             .display = true});

    struct process *report = run_ok(&(struct command){
        .argv = LIST(QPROF, "report", capture, "--frame=110", "--read-limit=16K")});
    assert_contains(report->err, "around frame 110");
    assert_contains(report->out, "  compute ");
    assert_null(strstr(report->out, "pipeline 0x"));
}

static void on_a_tiler_only_a_pass_with_one_pipeline_names_it(void **state)
{
    struct trace *trace = trace_command(&(struct command){
        .argv = LIST(TEST_PROGRAM("unlabelled"), *state, "1"),
        .env = LIST("FAKE_GPU_VENDOR=0x5143"),
        .layers = LAYER_FAKE_GPU,
        .display = true,
    });
    bool is_one_pass = !strcmp(*state, "draws");

    assert_int_equal(trace_slices(trace, "name glob 'render pass 128x128 *'"),
                     is_one_pass ? 50 : 200);
    assert_int_equal(trace_slices(trace, RUNS), is_one_pass ? 0 : 200);
    assert_int_equal(trace_slices(trace, RUNS " and depth = 0"), 0);
}

static void secondaries_with_one_pipeline_name_their_pass_on_a_tiler(void **state)
{
    struct trace *trace = trace_command(&(struct command){
        .argv = LIST(TEST_PROGRAM("unlabelled"), "passes", "1", "secondaries"),
        .env = LIST("FAKE_GPU_VENDOR=0x5143"),
        .layers = LAYER_FAKE_GPU,
        .display = true,
    });

    assert_string_equal(
        trace_text(trace, "select count(*), count(distinct name) from slice where " RUNS),
        "200\t4");
}

static const char *report(const char *capture)
{
    return run_ok(&(struct command){.argv = LIST(QPROF, "report", "--json", capture)})->out;
}

static const char *of_hitch(const char *json, int frame, const char *expression)
{
    return json_eval(json, scratch_printf("[%s for h in j['processes'][0]['hitches'] "
                                          "if h['frame'] == %d][0]",
                                          expression, frame));
}

/* The budget is too small for any timestamp. */
static void without_timestamps_counts_name_the_pipeline(void **state)
{
    const struct variant *variant = *state;
    const char *capture = scratch_path("capture");

    trace_validated(&(struct command){
        .argv = LIST(TEST_PROGRAM("unlabelled"), variant->mode, "2", variant->buffers),
        .env = LIST("QPROF_TIMESTAMP_BUDGET=0.001", "UNLABELLED_GROWTH=2000"),
        .capture = capture,
        .stack = variant->stack,
        .display = true,
    });

    const char *json = report(capture);
    assert_valid_json(json, "report");
    assert_string_equal(of_hitch(json, 30, "h['culprit'].count('#')"), "0");
    assert_contains(of_hitch(json, 30, "h['text']"),
                    "grew most in batch, which was timed as a whole");
    assert_contains(of_hitch(json, 50, "h['culprit']"), " #2");
    assert_string_equal(of_hitch(json, 50, "h['inferred'] and 0 < h['confidence'] < 0.9"), "True");
    assert_contains(of_hitch(json, 50, "h['text']"), variant->growth);
}

/* Only the first 15 pipelines of a pass are timed as a rule. */
static void a_pipeline_whose_constants_changed_is_timed_among_many(void **state)
{
    struct trace *trace = trace_validated(&(struct command){
        .argv = LIST(TEST_PROGRAM("unlabelled"), "draws", "4", "pushed"),
        .env = LIST("UNLABELLED_GROWTH=1"),
        .capture = scratch_path("capture"),
        .stack = STACK_CONDA,
        .display = true,
    });

    assert_string_equal(
        trace_text(trace,
                   "select frame, iif(name glob '* #?', substr(name, -1), '1') from (select name, "
                   "dense_rank() over (order by parent_id) - 1 as frame, "
                   "rank() over (partition by parent_id order by ts) as place "
                   "from slice where " RUNS ") where frame > 0 and place = 16 order by 1"),
        "30\t1\n50\t2\n70\t3\n90\t4");
}

static void every_command_that_pushes_constants_counts(void **state)
{
    struct trace *trace = trace_validated(&(struct command){
        .argv = LIST(TEST_PROGRAM("runs"), "pushes"),
        .capture = scratch_path("capture"),
        .stack = STACK_CONDA,
    });

    assert_string_equal(
        trace_text(trace, "select round from (select name, dense_rank() over (order by parent_id) "
                          "- 1 as round from slice where " RUNS ") "
                          "where round > 0 and name glob '* #3' order by 1"),
        "20\n40\n60");
}

/* No memory is so fast that the copy takes under 2 ms, and the rest of the batch is far shorter. */
static void a_batch_begins_before_its_untimed_copy(void **state)
{
    struct trace *trace = trace_validated(&(struct command){
        .argv = LIST(TEST_PROGRAM("runs"), "huge-copies"),
        .env = LIST("QPROF_TIMESTAMP_BUDGET=0.001"),
        .capture = scratch_path("capture"),
        .stack = *(const enum stack *)*state,
    });

    assert_int_equal(trace_slices(trace, "dur > 2e6 and " ARG("bytes_copied") " > 1e8"), 3);
}

static const char *record_untimed(const char *option)
{
    const char *capture = scratch_unique_path("capture");

    run_ok(&(struct command){.argv = LIST(TEST_PROGRAM("unlabelled"), "draws", "1", option),
                             .env = LIST("QPROF_TIMESTAMP_BUDGET=0.001", "UNLABELLED_GROWTH=400"),
                             .capture = capture,
                             .display = true});
    return capture;
}

static void a_diff_names_the_pipeline_by_both_captures_counts(void **state)
{
    const char *before = record_untimed(NULL), *after = record_untimed("always");

    assert_contains(run(&(struct command){.argv = LIST(QPROF, "diff", before, after)})->out, " #2");
}

static void without_timestamps_counts_name_the_label(void **state)
{
    const char *capture = scratch_path("capture");

    run_ok(&(struct command){
        .argv = LIST(QPROF_DEMO, "--frames", "50", "--causes", "gpu", "--least-ms", "300"),
        .env = LIST("QPROF_TIMESTAMP_BUDGET=0.001"),
        .capture = capture,
        .display = true,
    });
    assert_string_equal(of_hitch(report(capture), 33, "h['culprit']"), "smoke");
}

static struct trace *trace_runs(const char *scenario)
{
    return trace_validated(&(struct command){.argv = LIST(TEST_PROGRAM("runs"), scenario),
                                             .capture = scratch_path("capture"),
                                             .stack = STACK_CONDA});
}

static void large_copies_are_runs_and_uploads_are_counted_in_bytes(void **state)
{
    struct trace *trace = trace_runs("copies");

    assert_string_equal(
        trace_text(trace, "select name from slice where category = 'gpu.pass' order by ts"),
        "buffer copies\nimage uploads\nimage copies\nimage readbacks");
    assert_string_equal(
        trace_text(trace, "select " ARG("bytes_copied") ", " ARG("bytes_uploaded") ", " ARG(
                              "texels_copied") " from slice where category = 'gpu'"),
        "2097216\t8912896\t2097152");
}

static void ray_tracing_is_a_run_of_its_pipeline(void **state)
{
    struct trace *trace = trace_runs("rays");

    assert_int_equal(trace_slices(trace, "category = 'gpu.pass' and name glob 'ray*gen* *'"), 1);
    assert_string_equal(trace_text(trace, "select " ARG("ray_commands") ", " ARG(
                                              "rays") " from slice where category = 'gpu'"),
                        "2\t256");
}

static void each_part_of_a_suspended_pass_has_its_runs(void **state)
{
    assert_string_equal(
        trace_text(trace_runs("suspended"),
                   "select count(*), count(distinct name), min(depth) from slice where " RUNS),
        "8\t4\t1");
}

static void every_shader_object_of_a_call_has_a_name(void **state)
{
    struct trace *trace = trace_runs("shader-objects");

    assert_int_equal(trace_int(trace, "select count(distinct name) from slice where " RUNS), 10);
    assert_int_equal(trace_slices(trace, "name = 'first use'"), 10);
}

static void a_hitch_tells_what_its_frame_uploaded_and_allocated(void **state)
{
    const char *capture = scratch_path("capture");

    run_ok(&(struct command){.argv = LIST(TEST_PROGRAM("runs"), "loading"), .capture = capture});

    const char *json = report(capture);
    assert_valid_json(json, "report");
    assert_string_equal(of_hitch(json, 39, "h['culprit']"), "image uploads");
    assert_string_equal(
        of_hitch(json, 39,
                 "[(w['what'], int(w['amount']), int(w['usual'])) for w in h['more_work']]"),
        "[('bytes_uploaded', 1677721600, 0), ('bytes_allocated', 8388608, 0)]");
    assert_contains(of_hitch(json, 39, "h['text']"),
                    "the frame had 1,677,721,600 bytes uploaded (usually 0), 8,388,608 bytes "
                    "allocated (usually 0)");
}

int main(int argc, char **argv)
{
    static const struct variant compute = {"compute", STACK_CONDA, "70\t406\t8"};
    static const struct variant passes = {"passes", STACK_DEBIAN, "70\t609\t12"};
    static const struct variant draws = {"draws", STACK_CONDA, "70\t609\t12"};
    static const struct variant secondaries = {"draws", STACK_CONDA, "70\t609\t12", "secondaries"};
    static const struct variant counted = {"draws", STACK_DEBIAN, "6,009 draws (usually 12)"};
    static const struct variant reused = {"compute", STACK_DEBIAN, "4,006 workgroups (usually 8)",
                                          "reused"};
    const struct CMUnitTest tests[] = {
        TEST_WITH(the_pipeline_that_grew_is_named, "dispatches", &compute),
        TEST_WITH(the_pipeline_that_grew_is_named, "a pass each", &passes),
        TEST_WITH(the_pipeline_that_grew_is_named, "in one pass", &draws),
        TEST_WITH(the_pipeline_that_grew_is_named, "in secondaries", &secondaries),
        TEST_WITH(on_a_tiler_only_a_pass_with_one_pipeline_names_it, "a pass each", "passes"),
        TEST_WITH(on_a_tiler_only_a_pass_with_one_pipeline_names_it, "in one pass", "draws"),
        TEST(a_pipeline_has_its_name_though_its_creation_was_not_read),
        TEST(secondaries_with_one_pipeline_name_their_pass_on_a_tiler),
        TEST_WITH(without_timestamps_counts_name_the_pipeline, "in one pass", &counted),
        TEST_WITH(without_timestamps_counts_name_the_pipeline, "in reused buffers", &reused),
        TEST(a_pipeline_whose_constants_changed_is_timed_among_many),
        TEST(every_command_that_pushes_constants_counts),
        TEST_WITH(a_batch_begins_before_its_untimed_copy, "lavapipe 22", &passes.stack),
        TEST_WITH(a_batch_begins_before_its_untimed_copy, "lavapipe 26", &draws.stack),
        TEST(a_diff_names_the_pipeline_by_both_captures_counts),
        TEST(without_timestamps_counts_name_the_label),
        TEST(large_copies_are_runs_and_uploads_are_counted_in_bytes),
        TEST(ray_tracing_is_a_run_of_its_pipeline),
        TEST(each_part_of_a_suspended_pass_has_its_runs),
        TEST(every_shader_object_of_a_call_has_a_name),
        TEST(a_hitch_tells_what_its_frame_uploaded_and_allocated),
    };

    return RUN_TESTS(tests, NULL);
}
