/* GPU work that has no labels. */
#include "support/test.h"

#define ARG(name) "extract_arg(arg_set_id, 'debug." name "')"
#define RUNS "category = 'gpu.pass' and (name glob 'compute *' or name glob 'vertex *')"

struct variant {
    const char *mode;
    enum stack stack;
    const char *growth;
};

static void the_pipeline_that_grew_is_named(void **state)
{
    const struct variant *variant = *state;
    struct trace *trace = trace_validated(&(struct command){
        .argv = LIST(TEST_PROGRAM("unlabelled"), variant->mode, "2"),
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
}

int main(int argc, char **argv)
{
    static const struct variant compute = {"compute", STACK_CONDA, "70\t406\t8"};
    static const struct variant passes = {"passes", STACK_DEBIAN, "70\t609\t12"};
    static const struct variant draws = {"draws", STACK_CONDA, "70\t609\t12"};
    const struct CMUnitTest tests[] = {
        TEST_WITH(the_pipeline_that_grew_is_named, "dispatches", &compute),
        TEST_WITH(the_pipeline_that_grew_is_named, "a pass each", &passes),
        TEST_WITH(the_pipeline_that_grew_is_named, "in one pass", &draws),
        TEST_WITH(on_a_tiler_only_a_pass_with_one_pipeline_names_it, "a pass each", "passes"),
        TEST_WITH(on_a_tiler_only_a_pass_with_one_pipeline_names_it, "in one pass", "draws"),
    };

    return RUN_TESTS(tests, NULL);
}
