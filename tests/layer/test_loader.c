/* How the layer is found, switched on and chained. */
#include "support/test.h"

#include <elf.h>
#include <glob.h>

#define SUBMIT LIST(TEST_PROGRAM("submit"), "3")
#define LIBRARY "libVkLayer_qprof.so"

static const char *only_match(const char *pattern)
{
    glob_t matches;

    assert_int_equal(glob(pattern, 0, NULL, &matches), 0);
    const char *match = scratch_printf("%s", matches.gl_pathv[0]);
    size_t count = matches.gl_pathc;
    globfree(&matches);
    assert_int_equal(count, 1);
    return match;
}

/* Chained twice, it would see each call twice. */
static void assert_recorded_once(const char *capture)
{
    struct trace *trace = trace_convert(capture);

    assert_int_equal(trace_slices(trace, "name = 'vkQueueSubmit'"), 3);
    assert_int_equal(trace_count(trace, "gpu"), 3);
}

static void assert_switches_on(enum stack stack, const char *first, const char *second)
{
    struct process *program = run_ok(&(struct command){
        .argv = SUBMIT, .env = LIST("QPROF_DIR=made/as/needed", first, second), .stack = stack});

    assert_string_equal(program->err, "");
    assert_recorded_once(scratch_path("made/as/needed"));
}

static void qprof_1_switches_it_on(void **state)
{
    assert_switches_on(stack_of(state), "QPROF=1", NULL);
}

static void vk_instance_layers_switches_it_on(void **state)
{
    assert_switches_on(stack_of(state), "VK_INSTANCE_LAYERS=VK_LAYER_qprof", NULL);
}

static void both_switches_together_chain_it_once(void **state)
{
    assert_switches_on(stack_of(state), "QPROF=1", "VK_INSTANCE_LAYERS=VK_LAYER_qprof");
}

static void switched_off_it_is_not_even_loaded(void **state)
{
    struct command command = {
        .argv = SUBMIT, .env = LIST("LD_DEBUG=files"), .stack = stack_of(state)};

    assert_lacks(run_ok(&command)->err, LIBRARY);
    command.capture = scratch_path("capture");
    assert_contains(run_ok(&command)->err, LIBRARY);
}

/* LLP_LAYER_18 */
static void the_program_is_given_the_same_device_functions(void **state)
{
    struct command command = {.argv = LIST(TEST_PROGRAM("functions")), .stack = stack_of(state)};
    const char *without = run_ok(&command)->out;

    command.capture = scratch_path("capture");
    assert_contains(without, "vkResetQueryPoolEXT 0\nvkQueueSubmit 1\n");
    assert_string_equal(run_ok(&command)->out, without);
}

static void without_qprof_dir_it_records_under_home_and_says_so_once(void **state)
{
    struct process *program = run_ok(&(struct command){
        .argv = LIST(TEST_PROGRAM("lifetime"), "instances-in-turn"), .env = LIST("QPROF=1")});
    const char *folder = only_match(scratch_path("qprof-captures/*"));

    assert_string_equal(program->err, scratch_printf("qprof: recording to %s\n", folder));
    assert_int_equal(trace_count(trace_convert(folder), "gpu"), 30);
}

static const char *install(void)
{
    const char *prefix = scratch_path("prefix");

    run_ok(&(struct command){.argv = LIST("cmake", "--install", BUILD_DIR, "--prefix", prefix)});
    return prefix;
}

static void the_loader_finds_an_installed_layer(void **state)
{
    const char *prefix = install(), *capture = scratch_path("capture");
    struct process *program = run_ok(&(struct command){
        .argv = SUBMIT,
        .env = LIST(scratch_printf("XDG_DATA_DIRS=%s/share", prefix), "LD_DEBUG=files"),
        .capture = capture,
        .stack = stack_of(state),
    });

    assert_contains(program->err, scratch_printf("file=%s/", prefix));
    assert_lacks(program->err, "file=" BUILD_DIR "/share");
    assert_recorded_once(capture);
}

static void an_installed_qprof_records_the_installed_demo_with_no_set_up(void **state)
{
    const char *prefix = install();

    run_ok(&(struct command){
        .argv = LIST(scratch_printf("%s/bin/qprof", prefix), "record", "-o", "capture", "--",
                     scratch_printf("%s/bin/qprof-demo", prefix), "--frames", "5"),
        .env = LIST("XDG_DATA_DIRS"),
    });
    assert_int_equal(trace_count(trace_convert(scratch_path("capture")), "frame"), 5);
}

static void it_exports_only_what_the_loader_needs(void **state)
{
    struct process *nm = run_ok(&(struct command){
        .argv = LIST("nm", "--dynamic", "--defined-only", "--just-symbols",
                     (BUILD_DIR "/lib/" LIBRARY)),
    });

    assert_string_equal(nm->out, "vkNegotiateLoaderLayerInterfaceVersion\n");
}

/* Steam's container is based on Debian 11. *state is the library. */
static void it_needs_only_glibc_2_31(void **state)
{
    const char *headers =
        run_ok(&(struct command){.argv = LIST("objdump", "--private-headers", *state)})->out;

    assert_int_equal(count_occurrences(headers, "NEEDED"),
                     2 + count_occurrences(headers, " libdl.so.2\n"));
    assert_contains(headers, " libc.so.6\n");
    assert_contains(headers, " libpthread.so.0\n");
    assert_contains(headers, "GLIBC_");
    for (const char *version = headers; (version = strstr(version, "GLIBC_")); version++)
        assert_between(number_after(version, "GLIBC_2."), 0, 31.9);
}

static void both_word_sizes_are_installed(void **state)
{
    const char *prefix = install();

    for (int bits = 32; bits <= 64; bits += 32) {
        const char *folder = scratch_printf("%s/share/vulkan/implicit_layer.d", prefix);
        const char *manifest =
            scratch_read(scratch_printf("%s/VkLayer_qprof.%d.json", folder, bits), NULL);
        const char *path = strstr(manifest, "\"../") + 1;
        const char *library =
            scratch_read(scratch_printf("%s/%.*s", folder, (int)strcspn(path, "\""), path), NULL);

        assert_contains(manifest, scratch_printf("\"library_arch\": \"%d\"", bits));
        assert_int_equal(library[EI_CLASS], bits == 32 ? ELFCLASS32 : ELFCLASS64);
    }
}

int main(int argc, char **argv)
{
    const struct CMUnitTest tests[] = {
        TEST_ON_BOTH_STACKS(qprof_1_switches_it_on),
        TEST_ON_BOTH_STACKS(vk_instance_layers_switches_it_on),
        TEST_ON_BOTH_STACKS(both_switches_together_chain_it_once),
        TEST_ON_BOTH_STACKS(switched_off_it_is_not_even_loaded),
        TEST_ON_BOTH_STACKS(the_program_is_given_the_same_device_functions),
        TEST(without_qprof_dir_it_records_under_home_and_says_so_once),
        TEST_ON_BOTH_STACKS(the_loader_finds_an_installed_layer),
        TEST(an_installed_qprof_records_the_installed_demo_with_no_set_up),
        TEST(it_exports_only_what_the_loader_needs),
#ifndef SANITIZER_RUNTIME
        TEST_WITH(it_needs_only_glibc_2_31, "64 bits", BUILD_DIR "/lib/" LIBRARY),
        TEST_WITH(it_needs_only_glibc_2_31, "ITT", BUILD_DIR "/lib/libqprof_itt.so"),
#endif
        TEST_WITH(it_needs_only_glibc_2_31, "32 bits", BUILD_DIR "/lib32/" LIBRARY),
        TEST_WITH(it_needs_only_glibc_2_31, "ITT, 32 bits", BUILD_DIR "/lib32/libqprof_itt.so"),
        TEST(both_word_sizes_are_installed),
    };

    return RUN_TESTS(tests, NULL);
}
