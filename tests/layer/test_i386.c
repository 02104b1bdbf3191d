/* The 32-bit layer in a real i386 program. The loader has the manifests of both to pick from. */
#include "support/test.h"

#define ROOT_32 DEPS_DIR "/i386"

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
            "LD_PRELOAD"),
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

int main(int argc, char **argv)
{
    const struct CMUnitTest tests[] = {TEST(the_64_bit_tools_read_a_32_bit_capture)};

    return RUN_TESTS(tests, NULL);
}
