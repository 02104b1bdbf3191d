#include "support/test.h"

#define ARG(name) "extract_arg(arg_set_id, 'debug." name "')"

/* With validation below, which must have nothing to say. */
static struct trace *run_scenario(const char *name, void **state, const char *const *env)
{
    struct trace *trace = trace_command(&(struct command){
        .argv = LIST(TEST_PROGRAM("labels"), name),
        .env = env,
        .stack = *(enum stack *)*state,
        .layers = LAYER_VALIDATION,
    });

    assert_string_equal(trace->program->out, "");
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
    struct trace *trace = run_scenario("passes", state, NULL);

    assert_string_equal(
        trace_text(trace, "select name, " ARG(
                              "inferred") " from slice where category glob 'gpu.*' order by 1"),
        "in a secondary\tNULL\ninline\tNULL\nmultiview\tNULL");
}

static void a_region_is_inferred_where_no_timestamp_may_go(void **state)
{
    struct trace *trace = trace_command(&(struct command){
        .argv = LIST(TEST_PROGRAM("labels"), "misplaced"), .layers = LAYER_VALIDATION});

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

static void render_passes_are_timed_on_request(void **state)
{
    struct trace *trace =
        run_scenario("passes", state, LIST("QPROF_RENDER_PASSES=1", "QPROF_LABELS=0"));

    assert_string_equal(
        trace_text(
            trace,
            "select category, name, dur > 0 from slice where category glob 'gpu.*' order by ts"),
        "gpu.pass\trender pass 32x16\t1\ngpu.pass\tboth eyes\t1\ngpu.pass\trender pass 32x16\t1");
}

static void labels_stay_timed_in_a_program_that_uses_no_fence(void **state)
{
    struct trace *trace = trace_command(&(struct command){
        .argv = LIST(TEST_PROGRAM("labels"), "unfenced"), .layers = LAYER_FAKE_GPU});

    assert_int_equal(trace_count(trace, "gpu.label"), 40000);
    assert_int_equal(
        trace_slices(trace, "category = 'gpu.label' and " ARG("inferred") " is not null"), 0);
}

/* Only the newer validation layers follow each query's state. */
static struct trace *trace_resets(const char *scenario)
{
    return trace_validated(
        &(struct command){.argv = LIST(TEST_PROGRAM("resets"), scenario), .stack = STACK_CONDA});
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

#define ON_BOTH(test)                                                                              \
    TEST_WITH(test, "lavapipe 22", &debian), TEST_WITH(test, "lavapipe 26", &conda)

int main(int argc, char **argv)
{
    static const enum stack debian = STACK_DEBIAN, conda = STACK_CONDA;
    const struct CMUnitTest tests[] = {
        ON_BOTH(regions_nest_and_are_timed_on_the_gpu),
        ON_BOTH(a_region_can_span_command_buffers_or_be_the_queues),
        ON_BOTH(each_run_of_a_buffer_has_its_own_times),
        ON_BOTH(regions_are_timed_inside_any_kind_of_pass),
        TEST(a_region_is_inferred_where_no_timestamp_may_go),
        TEST(no_timestamp_comes_before_a_resume_that_was_recorded_first),
        TEST(labels_stay_timed_in_a_program_that_uses_no_fence),
        ON_BOTH(render_passes_are_timed_on_request),
        TEST_WITH(queries_are_reset_in_an_untimed_batch, "no timer", "no-timer"),
        TEST_WITH(queries_are_reset_in_an_untimed_batch, "no scratch", "no-scratch"),
        TEST_WITH(queries_are_reset_in_an_untimed_batch, "no host reset", "no-timer-or-host-reset"),
        TEST(queries_are_reset_though_the_layer_could_not_note_their_use),
        TEST(without_host_query_reset_only_some_labels_inside_a_pass_are_inferred),
    };

    return RUN_TESTS(tests, NULL);
}
