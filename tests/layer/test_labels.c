#include "support/test.h"

#define DEFAULT_BUDGET "QPROF_TIMESTAMP_BUDGET"
#define LABELS_ALONE "QPROF_RENDER_PASSES=0"
#define ARG(name) "extract_arg(arg_set_id, 'debug." name "')"

struct device {
    enum stack stack;
    unsigned layers;
};

/* With validation below, which must have nothing to say. */
static struct trace *run_scenario(const char *name, void **state, const char *const *env)
{
    const struct device *device = *state;
    struct trace *trace = trace_command(&(struct command){
        .argv = LIST(TEST_PROGRAM("labels"), name),
        .env = env,
        .stack = device->stack,
        .layers = LAYER_VALIDATION | device->layers,
    });

    assert_string_equal(trace->program->out, "");
    if (device->layers & LAYER_FAKE_GPU)
        assert_int_equal(number_after(trace->program->err, "query_copies="), 0);
    return trace;
}

static int64_t time_of(struct trace *trace, const char *what, const char *condition)
{
    return trace_int(trace, "select %s from slice where %s", what, condition);
}

static void regions_nest_and_are_timed_on_the_gpu(void **state)
{
    struct trace *trace = run_scenario("nested", state, NULL);

    assert_string_equal(
        trace_text(trace, "select name, depth, dur > 0, " ARG(
                              "inferred") " from slice"
                                          " where category = 'gpu.label' order by ts, depth"),
        "scene\t0\t1\tNULL\nlight\t1\t1\tNULL\n\"odd\" "
        "<b>\x1b[0m\xef\xbf\xbd\t1\t0\tNULL\nheavy\t1\t1\tNULL");
    assert_between(time_of(trace, "dur", "name = 'heavy'"), time_of(trace, "dur", "name = 'light'"),
                   time_of(trace, "dur", "category = 'gpu'"));
}

static void a_region_can_span_command_buffers_or_be_the_queues(void **state)
{
    struct trace *trace = run_scenario("spanning", state, NULL);
    const char *first = "category = 'gpu' and " ARG("batch") " = 1";
    const char *last = "category = 'gpu' and " ARG("batch") " = 3";

    assert_int_equal(time_of(trace, "ts", "name = 'on the queue'"), time_of(trace, "ts", first));
    assert_int_equal(time_of(trace, "ts + dur", "name = 'on the queue'"),
                     time_of(trace, "ts + dur", last));
    assert_between(time_of(trace, "ts", "name = 'across buffers'"), time_of(trace, "ts", first),
                   time_of(trace, "ts + dur", first));
    assert_between(time_of(trace, "ts + dur", "name = 'across buffers'"),
                   time_of(trace, "ts", last), time_of(trace, "ts + dur", last));
}

static void each_run_of_a_buffer_has_its_own_times(void **state)
{
    struct trace *trace = run_scenario("repeated", state, NULL);

    assert_string_equal(
        trace_text(trace, "select name, count(distinct ts), min(dur) > 0, max(depth), count(" ARG(
                              "inferred") ")"
                                          " from slice where category = 'gpu.label' group by 1"),
        "again\t33\t1\t0\t0\nanew\t100\t1\t0\t0");
    assert_int_equal(trace_slices(trace, "category = 'gpu'"), 52);
    assert_int_equal(
        trace_int(
            trace,
            "select count(*) from slice l join slice b on l.ts >= b.ts and l.ts < b.ts + b.dur"
            " where l.name = 'again' and b.category = 'gpu' and extract_arg(b.arg_set_id, "
            "'debug.batch') = 30"),
        3);
}

static void regions_are_timed_inside_any_kind_of_pass(void **state)
{
    struct trace *trace = run_scenario("passes", state, LIST(LABELS_ALONE));

    assert_string_equal(
        trace_text(trace, "select name, " ARG(
                              "inferred") " from slice where category glob 'gpu.*' order by 1"),
        "in a secondary\tNULL\ninline\tNULL\nmultiview\tNULL");
}

static void a_region_is_inferred_where_no_timestamp_may_go(void **state)
{
    struct trace *trace =
        trace_command(&(struct command){.argv = LIST(TEST_PROGRAM("labels"), "misplaced"),
                                        .env = LIST(LABELS_ALONE),
                                        .layers = LAYER_VALIDATION});

    assert_string_equal(trace->program->out, "");
    assert_string_equal(
        trace_text(trace, "select name, depth, " ARG(
                              "inferred") " from slice where category = 'gpu.label' order by 1"),
        "around a secondary\t0\t1\nin a secondary\t1\tNULL");
}

static void no_timestamp_comes_before_a_resume_that_was_recorded_first(void **state)
{
    struct trace *trace = trace_validated(&(struct command){
        .argv = LIST(TEST_PROGRAM("labels"), "resumed-first"), .stack = STACK_CONDA});

    assert_string_equal(
        trace_text(trace, "select name, " ARG(
                              "inferred") " from slice where category = 'gpu.label' order by 1"),
        "between\t1\nresumes\t1\nsuspends\t1\nthen work\tNULL\nwork alone\tNULL");
}

static void render_passes_are_timed(void **state)
{
    struct trace *trace = run_scenario("passes", state, LIST("QPROF_LABELS=0"));

    assert_string_equal(
        trace_text(
            trace,
            "select category, name, dur > 0 from slice where category glob 'gpu.*' order by ts"),
        "gpu.pass\trender pass 32x16\t1\ngpu.pass\tboth eyes\t1\ngpu.pass\trender pass 32x16\t1");
}

static void labels_stay_timed_in_a_program_that_uses_no_fence(void **state)
{
    struct trace *trace =
        trace_command(&(struct command){.argv = LIST(TEST_PROGRAM("labels"), "unfenced"),
                                        .env = LIST(*state),
                                        .layers = LAYER_FAKE_GPU});

    assert_int_equal(trace_count(trace, "gpu.label"), 40000);
    assert_int_equal(
        trace_slices(trace, "category = 'gpu.label' and " ARG("inferred") " is not null"), 0);
}

/* Only the newer validation layers follow each query's state. */
static struct trace *trace_resets(const char *scenario)
{
    return trace_validated(&(struct command){.argv = LIST(TEST_PROGRAM("resets"), scenario),
                                             .env = LIST(LABELS_ALONE),
                                             .stack = STACK_CONDA});
}

static void queries_are_reset_in_an_untimed_batch(void **state)
{
    assert_int_equal(trace_count(trace_resets(*state), "gpu.untimed"), 6);
}

static void queries_are_reset_though_the_layer_could_not_note_their_use(void **state)
{
    assert_int_equal(trace_count(trace_resets("unnoted"), "gpu"), 6);
}

static void without_host_query_reset_only_some_labels_inside_a_pass_are_inferred(void **state)
{
    assert_string_equal(trace_text(trace_resets("no-host-reset"),
                                   "select name, count(*), count(" ARG(
                                       "inferred") ") from slice"
                                                   " where category = 'gpu.label' group by 1"),
                        "inside\t80\t16\noutside\t80\t0\nsecondary\t80\t80");
}

static void a_buffer_that_is_used_again_at_once_keeps_its_times(void **state)
{
    assert_string_equal(
        trace_text(run_scenario("reused", state, NULL),
                   "select count(distinct ts), count(" ARG(
                       "inferred") "),"
                                   " min(dur) > 0 from slice where category = 'gpu.label'"),
        "60\t0\t1");
}

static void a_run_that_a_later_one_overwrites_has_no_times_but_its_own(void **state)
{
    struct trace *trace = run_scenario("repeated", state, NULL);

    assert_int_equal(trace_slices(trace, "name = 'again' and category = 'gpu.label'"), 33);
    assert_int_equal(trace_slices(trace, "name = 'again' and category = 'gpu.label' and dur = 0"),
                     0);
    assert_between(trace_slices(trace, "name = 'again' and " ARG("inferred") " is not null"), 2,
                   32);
    assert_int_equal(trace_slices(trace, "name = 'anew' and " ARG("inferred") " is null"), 100);
}

static int64_t untimed_regions(struct trace *trace)
{
    return trace_int(trace, "select sum(" ARG("untimed_regions") ") from slice");
}

static const char *report(void)
{
    return run_ok(&(struct command){.argv = LIST(QPROF, "report", scratch_path("capture"))})->out;
}

static struct trace *trace_labels(const char *scenario, const char *const *env)
{
    return trace_command(&(struct command){.argv = LIST(TEST_PROGRAM("labels"), scenario),
                                           .env = env,
                                           .capture = scratch_path("capture"),
                                           .layers = LAYER_FAKE_GPU});
}

static void on_a_tiler_no_timestamp_goes_inside_a_pass(void **state)
{
    struct trace *trace =
        trace_labels("passes", LIST("FAKE_GPU_VENDOR=0x5143", "QPROF_RENDER_PASSES=1"));

    assert_int_equal(trace_count(trace, "gpu.pass"), 3);
    assert_int_equal(trace_count(trace, "gpu.label"), 0);
    assert_int_equal(untimed_regions(trace), 3);
    assert_contains(report(), "on a tiling GPU");
}

static void no_timestamp_goes_beside_performance_queries(void **state)
{
    struct trace *trace = trace_labels("counters", NULL);

    assert_int_equal(untimed_regions(trace), 4);
    assert_int_equal(number_after(trace->program->err, " timestamps="), 2);
    assert_contains(report(), "VK_KHR_performance_query");
}

static void labels_past_the_budget_are_counted(void **state)
{
    struct trace *trace = trace_command(&(struct command){
        .argv = LIST(TEST_PROGRAM("many_labels"), "20", "2000"),
        .env = LIST(DEFAULT_BUDGET, LABELS_ALONE),
        .capture = scratch_path("capture"),
        .display = true,
    });
    int64_t shown = trace_count(trace, "gpu.label");

    assert_int_equal(shown + untimed_regions(trace), 20 * 2004);
    assert_between(shown, 1, 20 * 200);
    assert_int_equal(trace_slices(trace, "name = 'draw' and category = 'gpu.label' and depth != 1"),
                     0);
    assert_int_equal(trace_slices(trace, "category = 'gpu.label' and " ARG("inferred")), 0);
    assert_contains(report(), "left untimed, the innermost first");
}

static void a_label_that_is_left_out_can_end_in_a_later_buffer(void **state)
{
    struct trace *trace = trace_labels("left-open", LIST(DEFAULT_BUDGET));
    const char *last = "category = 'gpu' and " ARG("batch") " = 2";

    assert_int_equal(trace_slices(trace, "name = 'left out'"), 0);
    assert_between(time_of(trace, "ts + dur", "name = 'outer' and category = 'gpu.label'"),
                   time_of(trace, "ts", last), time_of(trace, "ts + dur", last));
}

#define ON_BOTH(test)                                                                              \
    TEST_WITH(test, "lavapipe 22", &debian), TEST_WITH(test, "lavapipe 26", &conda)

#define ON_ALL(test) ON_BOTH(test), TEST_WITH(test, "fake GPU", &fake)

int main(int argc, char **argv)
{
    static const struct device debian = {STACK_DEBIAN}, conda = {STACK_CONDA};
    static const struct device fake = {STACK_CONDA, LAYER_FAKE_GPU};
    const struct CMUnitTest tests[] = {
        ON_ALL(regions_nest_and_are_timed_on_the_gpu),
        ON_ALL(a_region_can_span_command_buffers_or_be_the_queues),
        ON_BOTH(each_run_of_a_buffer_has_its_own_times),
        ON_ALL(regions_are_timed_inside_any_kind_of_pass),
        TEST(a_region_is_inferred_where_no_timestamp_may_go),
        TEST(no_timestamp_comes_before_a_resume_that_was_recorded_first),
        TEST_WITH(labels_stay_timed_in_a_program_that_uses_no_fence, "copied", "FAKE_GPU_CPU=1"),
        TEST_WITH(labels_stay_timed_in_a_program_that_uses_no_fence, "read", "FAKE_GPU_CPU=0"),
        TEST_WITH(a_buffer_that_is_used_again_at_once_keeps_its_times, "fake GPU", &fake),
        TEST_WITH(a_run_that_a_later_one_overwrites_has_no_times_but_its_own, "fake GPU", &fake),
        TEST(on_a_tiler_no_timestamp_goes_inside_a_pass),
        TEST(no_timestamp_goes_beside_performance_queries),
        TEST(labels_past_the_budget_are_counted),
        TEST(a_label_that_is_left_out_can_end_in_a_later_buffer),
        ON_ALL(render_passes_are_timed),
        TEST_WITH(queries_are_reset_in_an_untimed_batch, "no timer", "no-timer"),
        TEST_WITH(queries_are_reset_in_an_untimed_batch, "no scratch", "no-scratch"),
        TEST_WITH(queries_are_reset_in_an_untimed_batch, "no host reset", "no-timer-or-host-reset"),
        TEST(queries_are_reset_though_the_layer_could_not_note_their_use),
        TEST(without_host_query_reset_only_some_labels_inside_a_pass_are_inferred),
    };

    return RUN_TESTS(tests, NULL);
}
