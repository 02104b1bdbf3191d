/* Frames that a runtime's own compiler made slow. */
#include "hitch_checks.h"
#include "jit_support.h"

#define NODE "node", "--allow-natives-syntax", SCRIPT("hitch.js"), FRAME_LIBRARY

static void a_lazy_compile_is_named_among_the_frames_other_loads(void **state)
{
    assert_compile_is_blamed(LIST(NODE, "lazy"), "*:~heavy *", false);
}

static void an_optimising_compile_is_named_with_its_tier(void **state)
{
    assert_compile_is_blamed(LIST(NODE, "optimize"), "*:[*]heavy *", false);
}

static void a_name_from_a_map_is_marked_as_a_guess(void **state)
{
    assert_compile_is_blamed(LIST("sh", "-c",
                                  "exec \"$0\" --noruntime -nostdinc++ -l \"$1\" <\"$2\"",
                                  RUNTIME("cling/bin/cling"), FRAME_LIBRARY, SCRIPT("hitch.cling")),
                             "*heavy", true);
}

static void slow_script_code_is_not_blamed_on_the_compiler(void **state)
{
    json_object *hitch = find_slow_frame(record_frames(LIST(NODE, "run")));

    assert_null(member(hitch, "jit"));
    if (!strcmp(text_member(hitch, "cause"), "cpu"))
        assert_contains(text_member(hitch, "culprit"), "spin");
}

int main(int argc, char **argv)
{
    const struct CMUnitTest tests[] = {
        TEST(a_lazy_compile_is_named_among_the_frames_other_loads),
        TEST(an_optimising_compile_is_named_with_its_tier),
        TEST(a_name_from_a_map_is_marked_as_a_guess),
        TEST(slow_script_code_is_not_blamed_on_the_compiler),
    };
    return RUN_TESTS(tests, NULL);
}
