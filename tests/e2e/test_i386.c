/* A 32-bit build of the layer in a real i386 program. */
#include "support/test.h"

#define BUILD_32 BUILD_DIR "/tests/i386"
#define ROOT_32 DEPS_DIR "/i386"

static int build_layer(void **state)
{
    run_ok(&(struct command){
        .argv = LIST("cmake", "-S", SOURCE_DIR, "-B", (BUILD_32), "-DCMAKE_C_FLAGS=-m32",
                     "-DQPROF_BUILD_TOOLS=OFF", "-DBUILD_TESTING=OFF", "-DQPROF_WERROR=ON"),
        .env = LIST("CMAKE_GENERATOR=Ninja"),
    });
    run_ok(&(struct command){.argv = LIST("cmake", "--build", (BUILD_32)), .timeout_s = 600});
    return 0;
}

/* Both builds are in sight, the wrong one first, as with Steam on a user's machine. */
static void the_64_bit_tools_read_a_32_bit_capture(void **state)
{
    static const char driver[] = "{\"file_format_version\": \"1.0.0\", \"ICD\": {\"api_version\": "
                                 "\"1.3.0\", \"library_path\": \"libvulkan_lvp.so\"}}";
    struct trace *trace = trace_command(&(struct command){
        .argv = LIST((ROOT_32 "/usr/bin/vkcube"), "--c", "30"),
        .env = LIST(
            scratch_printf("VK_ICD_FILENAMES=%s",
                           scratch_write("lvp.json", driver, strlen(driver))),
            ("LD_LIBRARY_PATH=" ROOT_32 "/usr/lib/i386-linux-gnu:" ROOT_32 "/lib/i386-linux-gnu"),
            ("XDG_DATA_DIRS=" BUILD_DIR "/share:" BUILD_32 "/share"), "LD_PRELOAD"),
        .display = true,
    });

    assert_int_equal(trace_count(trace, "frame"), 30);
    assert_int_equal(trace_int(trace, "select count(*) from flow join slice submit on submit.id = "
                                      "slice_out join slice batch on batch.id = slice_in where "
                                      "submit.name = 'vkQueueSubmit' and batch.category = 'gpu' "
                                      "and batch.dur > 0"),
                     31);
    assert_string_equal(trace->warnings, "");
}

static void a_64_bit_program_passes_over_the_32_bit_layer(void **state)
{
    struct trace *trace = trace_command(&(struct command){
        .argv = LIST(TEST_PROGRAM("submit"), "3"),
        .env = LIST(("XDG_DATA_DIRS=" BUILD_32 "/share:" BUILD_DIR "/share")),
        .stack = stack_of(state),
    });

    assert_int_equal(trace_count(trace, "gpu"), 3);
}

int main(int argc, char **argv)
{
    const struct CMUnitTest tests[] = {
        TEST(the_64_bit_tools_read_a_32_bit_capture),
        TEST_ON_BOTH_STACKS(a_64_bit_program_passes_over_the_32_bit_layer),
    };

    return RUN_TESTS(tests, build_layer);
}
