#include "support/test.h"

#define SCENARIO(name, ...)                                                                        \
    trace_command(&(struct command){.argv = LIST(TEST_PROGRAM("pipelines"), name), __VA_ARGS__})
#define ARG(name) "extract_arg(arg_set_id, 'debug." name "')"

/* The stage and its hash, as the program printed them. */
static const char *stage(const struct trace *trace, const char *name)
{
    const char *line = strstr(trace->program->out, name);

    assert_non_null(line);
    return scratch_printf("%.*s", (int)strcspn(line, "\n"), line);
}

static void code_has_one_hash_as_a_module_inline_or_by_identifier(void **state)
{
    struct trace *trace = SCENARIO("sources", .stack = STACK_CONDA, .layers = LAYER_FAKE_GPU);
    const char *code = stage(trace, "compute");

    assert_string_equal(
        trace_text(trace, "select " ARG("name") ", " ARG(
                              "stages") " from slice"
                                        " where name = 'vkCreateComputePipelines' order by ts"),
        scratch_printf("tone map\t%s\n%s\t%s\n%s\t%s", code, code, code, code, code));
    assert_int_equal(trace_slices(trace,
                                  "name = 'vkCreateShaderModule' and " ARG("stages") " glob '* %s'",
                                  strchr(code, ' ') + 1),
                     1);
}

static void feedback_is_read_whether_or_not_the_program_asks_for_it(void **state)
{
    struct trace *trace = SCENARIO("feedback", .layers = LAYER_VALIDATION);
    int flags = (int)number_after(trace->program->out, "flags ");

    assert_lacks(trace->program->out, "Validation");
    assert_true(flags & 1);
    assert_int_equal(
        trace_int(trace,
                  "select " ARG("driver_ns") " from slice where name = 'vkCreateComputePipelines' "
                                             "order by ts limit 1"),
        number_after(trace->program->out, "duration "));
    assert_string_equal(
        trace_text(
            trace,
            "select " ARG("name") ", " ARG("name_1") ", " ARG("cache_hit") ", " ARG(
                "driver_ns_1") " > 0"
                               " from slice where name = 'vkCreateComputePipelines' order by ts"),
        scratch_printf("CS_blur\tNULL\t%d\tNULL\nCS_blur\tsecond\t0\t1", !!(flags & 2)));
}

static void a_link_is_told_from_a_compile_and_named_after_its_libraries(void **state)
{
    struct trace *trace = SCENARIO("libraries", .stack = STACK_CONDA);

    assert_string_equal(
        trace_text(trace,
                   "select " ARG("kind") " from slice where name = 'vkCreateGraphicsPipelines'"
                                         " and " ARG("name") " = '%s' order by ts",
                   stage(trace, "vertex")),
        "library\nfast link\noptimized link\nfull compile");
}

static void entry_points_newer_than_the_headers_are_recorded(void **state)
{
    struct trace *trace = SCENARIO("newer-than-headers", .stack = STACK_CONDA);

    assert_string_equal(
        trace_text(trace, "select " ARG("stages") " from slice where name = 'vkCreateShadersEXT'"),
        stage(trace, "compute"));
    assert_int_equal(
        trace_int(trace, "select " ARG("size") " from slice where name glob 'vkMapMemory2*'"),
        4096);
}

int main(int argc, char **argv)
{
    const struct CMUnitTest tests[] = {
        TEST(code_has_one_hash_as_a_module_inline_or_by_identifier),
        TEST(feedback_is_read_whether_or_not_the_program_asks_for_it),
        TEST(a_link_is_told_from_a_compile_and_named_after_its_libraries),
        TEST(entry_points_newer_than_the_headers_are_recorded),
    };

    return RUN_TESTS(tests, NULL);
}
