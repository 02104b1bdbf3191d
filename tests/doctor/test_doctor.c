/* What doctor finds on machines with a known fault, and that its commands mend them. */
#include "doctor_support.h"

#include <signal.h>

#define ROOT_32 DEPS_DIR "/i386"
#define FLATPAK ".var/app/com.valvesoftware.Steam"
#define WITH_MOUNTS "bwrap", "--dev-bind", "/", "/"
/* Where the GPU does not matter, this saves the time of its test. */
#define NO_DRIVER "VK_ICD_FILENAMES=/nonexistent"
#define OFF_LOADER_PATH "XDG_DATA_DIRS=/usr/share"

static const char *write_text(const char *name, const char *text)
{
    return scratch_write(name, text, strlen(text));
}

static void mend(const char *output, const char *finding)
{
    SHELL("eval \"$1\"", mend_of(output, finding));
}

static void a_sound_machine_has_no_problem_and_is_left_clean(void **state)
{
    SHELL("mkdir -m 777 \"$1\"", "tmp");
    const char *output = doctor(
        (struct command){.unprivileged = true,
                         .env = LIST("TMPDIR=tmp", "QPROF_MAX_SIZE=1K", "VK_QPROF_DELAY=60")},
        0);

    assert_lacks(output, "PROBLEM");
    assert_contains(output, "/lib32/libVkLayer_qprof.so\n");
    assert_contains(output, "ok       loader 1.3.239\n");
    assert_contains(output, "ok       captured 240 batches on llvmpipe");
    assert_contains(output, " samples with stacks, and the stacks of sleeps\n");
    assert_contains(output, "\nCaptures work.\n");
    assert_string_equal(SHELL("ls -A \"$1\"", "tmp")->out, "");
}

static void an_interrupt_leaves_nothing_behind(void **state)
{
    SHELL("mkdir \"$1\"", "tmp");
    struct process *process =
        process_start(&(struct command){.argv = LIST(QPROF, "doctor"), .env = LIST("TMPDIR=tmp")});

    process_await_output(process, "GPU 0");
    process_signal(process, SIGINT);
    assert_int_equal(process_wait(process)->status, 128 + SIGINT);
    assert_string_equal(SHELL("ls -A \"$1\"", "tmp")->out, "");
}

static void a_32_bit_capture_is_made_where_there_is_a_driver(void **state)
{
    const char *driver = write_text("lvp.json", "{\"file_format_version\": \"1.0.0\", \"ICD\": "
                                                "{\"api_version\": \"1.3.0\", \"library_path\": "
                                                "\"libvulkan_lvp.so\"}}");
    const char *output = doctor(
        (struct command){.env = LIST(scratch_printf("VK_ICD_FILENAMES=%s", driver),
                                     ("LD_LIBRARY_PATH=" ROOT_32 "/usr/lib/i386-linux-gnu:" ROOT_32
                                      "/lib/i386-linux-gnu"))},
        0);

    assert_contains(line_of(output, "Vulkan, 32-bit"), "ok       captured 240 batches");
}

static void settings_that_slow_games_are_noted(void **state)
{
    const char *clock = write_text("clock", "hpet\n");
    const char *output = doctor(
        (struct command){
            .argv = LIST(WITH_MOUNTS, "--ro-bind", clock,
                         "/sys/devices/system/clocksource/clocksource0/current_clocksource"),
            .env = LIST(NO_DRIVER, "VK_LOADER_LAYERS_ENABLE=*validation", "PROTON_LOG=0",
                        "WINEDEBUG=-all,+relay,+pid")},
        1);

    assert_contains(output, "note     The clock source is hpet");
    assert_contains(output, "note     VK_LOADER_LAYERS_ENABLE switches the validation layer on");
    assert_contains(output, "note     WINEDEBUG switches verbose logging on. Unset ");
    assert_lacks(
        doctor((struct command){.env = LIST(NO_DRIVER, "WINEDEBUG=-all,+pid,warn+seh")}, 1),
        "switches verbose");
}

static void with_no_driver_it_fails_and_checks_the_rest(void **state)
{
    const char *output = doctor((struct command){.env = LIST(NO_DRIVER)}, 1);

    assert_string_equal(mend_of(output, "no driver finds a GPU"), "unset VK_ICD_FILENAMES");
    assert_contains(output, "samples with stacks");
    assert_contains(output, "\nNo Vulkan capture can be made here.\n");

    output =
        doctor((struct command){.argv = LIST(WITH_MOUNTS, "--tmpfs", "/usr/share/vulkan/icd.d"),
                                .env = LIST("VK_ICD_FILENAMES")},
               1);
    assert_string_equal(mend_of(output, "no driver finds a GPU"),
                        "sudo apt install mesa-vulkan-drivers");
}

static void a_missing_loader_gets_the_command_of_the_distribution(void **state)
{
    const char *loader =
        SHELL("printf %s \"$(realpath \"$(cc -print-file-name=\"$1\")\")\"", "libvulkan.so")->out;
    const char *release = write_text("os-release", "NAME=\"SteamOS\"\nID=steamos\nID_LIKE=arch\n");
    const char *output =
        doctor((struct command){.argv = LIST(WITH_MOUNTS, "--ro-bind", "/dev/null", loader,
                                             "--ro-bind", release, "/usr/lib/os-release")},
               1);

    assert_string_equal(mend_of(output, "PROBLEM  no loader"), "sudo pacman -S vulkan-icd-loader");
}

static void a_driver_that_fails_is_told_from_a_fault_of_ours(void **state)
{
    const char *output =
        doctor((struct command){.layers = LAYER_FAKE_GPU, .env = LIST("FAKE_GPU_FAIL_FROM=1")}, 1);

    assert_contains(output, "PROBLEM  the test fails even without qprof: vkCreate");
}

static void a_driver_that_crashes_is_a_finding(void **state)
{
    write_text("driver.json", "{\"file_format_version\": \"1.0.0\", \"ICD\": {\"api_version\": "
                              "\"1.3.0\", \"library_path\": \"./driver.so\"}}");
    SHELL("echo \"$1\" | cc -shared -fPIC -o driver.so -x c -",
          "void abort(void); __attribute__((constructor)) void load(void) { abort(); }");
    const char *driver = scratch_printf("VK_ICD_FILENAMES=%s", scratch_path("driver.json"));

    assert_contains(doctor((struct command){.env = LIST(driver)}, 1),
                    "PROBLEM  Vulkan fails even without qprof: it crashed: Aborted");
}

static void a_variable_that_keeps_the_layer_off_is_named(void **state)
{
    const char *output = doctor((struct command){.env = LIST("QPROF_DISABLE=1")}, 1);

    assert_string_equal(mend_of(output, "PROBLEM  QPROF_DISABLE"), "unset QPROF_DISABLE");
    assert_contains(output, "PROBLEM  nothing was captured");
}

static void forbidden_sampling_is_a_problem_but_no_failure(void **state)
{
    const char *output =
        doctor((struct command){.argv = LIST(WITH_MOUNTS, "--ro-bind", write_text("level", "4\n"),
                                             "/proc/sys/kernel/perf_event_paranoid",
                                             TEST_PROGRAM("forbid_sampling"))},
               0);

    assert_string_equal(mend_of(output, "kernel.perf_event_paranoid is 4"),
                        "sudo sysctl kernel.perf_event_paranoid=2");
    assert_contains(output, "\nCaptures work, with 1 problem.\n");

    output = doctor((struct command){.argv = LIST(TEST_PROGRAM("forbid_sampling")),
                                     .env = LIST(NO_DRIVER, "FLATPAK_ID=org.example.Game")},
                    1);
    assert_string_equal(mend_of(output, "forbidden by Flatpak"),
                        "flatpak override --user --allow=devel org.example.Game");
}

static void its_command_puts_the_layer_where_the_loader_looks(void **state)
{
    const char *home = scratch_printf("HOME=%s", scratch_path("it's home"));
    const struct command settings = {.env = LIST(NO_DRIVER, OFF_LOADER_PATH, home)};

    mend(doctor(settings, 1), "QPROF=1 alone does not");
    assert_contains(doctor(settings, 1), "ok       the loader finds it");

    struct trace *trace = trace_command(&(struct command){
        .argv = LIST(TEST_PROGRAM("submit"), "3"),
        .env = LIST(OFF_LOADER_PATH, home),
    });
    assert_int_equal(trace_count(trace, "gpu"), 3);
}

static void what_an_older_qprof_left_is_found_and_removed(void **state)
{
    const struct command settings = {.env = LIST(NO_DRIVER, OFF_LOADER_PATH)};

    mend(doctor(settings, 1), "QPROF=1 alone does not");
    SHELL("echo >>\"$1\"", ".local/lib32/libVkLayer_qprof.so");
    assert_contains(doctor(settings, 1), "/.local/share has the layer of another qprof");

    SHELL("rm \"$1\"", ".local/lib/libVkLayer_qprof.so");
    mend(doctor(settings, 1), "/libVkLayer_qprof.so: No such file");
    assert_lacks(doctor(settings, 1), "/.local/share has");
}

static void a_damaged_installation_is_named(void **state)
{
    const char *output = doctor(
        (struct command){
            .argv = LIST(WITH_MOUNTS, "--ro-bind", write_text("cut", "{\"layer\": ["),
                         (BUILD_DIR "/share/vulkan/explicit_layer.d/VkLayer_qprof.64.json"),
                         "--ro-bind", (BUILD_DIR "/lib/libVkLayer_qprof.so"),
                         (BUILD_DIR "/lib32/libVkLayer_qprof.so")),
            .env = LIST(NO_DRIVER, OFF_LOADER_PATH),
        },
        1);

    assert_contains(mend_of(output, "VkLayer_qprof.64.json: it is damaged"), "cmake --build");
    assert_contains(output, "lib32/libVkLayer_qprof.so is not a 32-bit library");
}

static void steam_gets_launch_options_and_its_flatpak_a_copy(void **state)
{
    const struct command settings = {.env = LIST(NO_DRIVER)};

    SHELL("mkdir -p .local/share/Steam \"$1\"", FLATPAK);
    const char *output = doctor(settings, 1);
    assert_contains(output, "launch options: " BUILD_DIR "/bin/qprof record");
    assert_contains(mend_of(line_of(output, "Vulkan, 32-bit"), "PROBLEM"), "libvulkan1:i386");

    mend(output, "Steam's Flatpak cannot see the layer");
    assert_contains(doctor(settings, 1), "ok       Steam's Flatpak has the layer");
    struct trace *trace = trace_command(&(struct command){
        .argv = LIST(TEST_PROGRAM("submit"), "3"),
        .env = LIST(OFF_LOADER_PATH,
                    scratch_printf("XDG_DATA_HOME=%s", scratch_path(FLATPAK "/.local/share"))),
    });
    assert_int_equal(trace_count(trace, "gpu"), 3);
}

static void a_full_or_read_only_folder_gets_a_better_one(void **state)
{
    const char *small = scratch_path("small\x1b[2J");
    const char *output = doctor(
        (struct command){
            .argv = LIST(WITH_MOUNTS, "--size", "8000000", "--tmpfs", small, "--ro-bind", "/usr",
                         "/usr", "--chdir", "/usr"),
            .env = LIST(NO_DRIVER, scratch_printf("QPROF_DIR=%s/new/folder", small)),
        },
        1);

    assert_contains(mend_of(output, "PROBLEM  cannot write in /usr"), "cd /");
    assert_contains(mend_of(output, "PROBLEM  only 8 MB in"), "export QPROF_DIR=/");
    assert_contains(output, "small\\x1b[2J");
}

int main(int argc, char **argv)
{
    const struct CMUnitTest tests[] = {
        TEST(a_sound_machine_has_no_problem_and_is_left_clean),
        TEST(an_interrupt_leaves_nothing_behind),
        TEST(a_32_bit_capture_is_made_where_there_is_a_driver),
        TEST(settings_that_slow_games_are_noted),
        TEST(with_no_driver_it_fails_and_checks_the_rest),
        TEST(a_missing_loader_gets_the_command_of_the_distribution),
        TEST(a_driver_that_fails_is_told_from_a_fault_of_ours),
        TEST(a_driver_that_crashes_is_a_finding),
        TEST(a_variable_that_keeps_the_layer_off_is_named),
        TEST(forbidden_sampling_is_a_problem_but_no_failure),
        TEST(its_command_puts_the_layer_where_the_loader_looks),
        TEST(what_an_older_qprof_left_is_found_and_removed),
        TEST(a_damaged_installation_is_named),
        TEST(steam_gets_launch_options_and_its_flatpak_a_copy),
        TEST(a_full_or_read_only_folder_gets_a_better_one),
    };

    return RUN_TESTS(tests, NULL);
}
