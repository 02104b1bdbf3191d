/* Where the layer's settings come from, and who can read what it writes. */
#include "support/test.h"

#include <sys/stat.h>
#include <unistd.h>

static void write_text(const char *name, const char *text)
{
    scratch_write(name, text, strlen(text));
}

static const char *shell(const char *script)
{
    return run_ok(&(struct command){.argv = LIST("sh", "-c", script)})->out;
}

static struct process *run_game(const char *const *env)
{
    return run_ok(&(struct command){.argv = LIST(TEST_PROGRAM("submit"), "1"), .env = env});
}

/* The folders that hold a capture, which are then removed. */
static const char *used_folders(void)
{
    return shell("for f in */*.qprof; do echo \"${f%/*}\"; rm -r \"${f%/*}\"; done");
}

static void each_source_overrides_the_one_before(void **state)
{
    write_text("vk_layer_settings.txt", "\xef\xbb\xbfqprof.dir = 'beside it' \t# why\r\n"
                                        "#qprof.dir = no\r\nother.dir = no\r\nqprof.dir\r\n");
    assert_string_equal(run_game(LIST("QPROF=1"))->err, "");
    assert_string_equal(used_folders(), "beside it\n");

    shell("mkdir .named; printf qprof.dir=~/named >.named/vk_layer_settings.txt");
    run_game(LIST("QPROF=1", "VK_LAYER_SETTINGS_PATH=.named"));
    assert_string_equal(used_folders(), "named\n");
    run_game(LIST("QPROF=1", "VK_LAYER_SETTINGS_PATH=.named/vk_layer_settings.txt"));
    assert_string_equal(used_folders(), "named\n");

    shell("d=.local/share/vulkan/settings.d; mkdir -p $d; "
          "printf 'qprof.dir = ~/vkconfig\nqprof.max_size = \n' >$d/vk_layer_settings.txt");
    run_game(LIST("QPROF=1", "VK_LAYER_SETTINGS_PATH=.named"));
    assert_string_equal(used_folders(), "vkconfig\n");
    run_game(LIST("QPROF=1", "VK_QPROF_DIR=long"));
    assert_string_equal(used_folders(), "long\n");
    run_game(LIST("QPROF=1", "VK_QPROF_DIR=long", "QPROF_DIR=short"));
    assert_string_equal(used_folders(), "short\n");
}

static void a_program_gives_settings_through_the_extension(void **state)
{
    struct command command = {
        .argv = LIST(TEST_PROGRAM("configured"), "asked"),
        .env = LIST("QPROF=1"),
        .stack = stack_of(state),
    };

    assert_contains(run_ok(&command)->err,
                    "qprof: VK_EXT_layer_settings: ignoring '-3', since duration takes a time");
    assert_int_equal(trace_count(trace_convert(scratch_path("asked")), "gpu"), 2);
    assert_string_equal(used_folders(), "asked\n");

    write_text("vk_layer_settings.txt", "qprof.dir=file");
    run_ok(&command);
    assert_string_equal(used_folders(), "file\n");
}

static void a_wrong_setting_costs_one_line_and_no_events(void **state)
{
    write_text("vk_layer_settings.txt", "qprof.keep_hitchez = true");

    struct trace *trace = trace_command(&(struct command){.argv = LIST(TEST_PROGRAM("submit"), "3"),
                                                          .env = LIST("QPROF_PAUSED=per\033haps")});
    assert_string_equal(trace->program->err,
                        "qprof: vk_layer_settings.txt: there is no setting 'keep_hitchez'\n"
                        "qprof: QPROF_PAUSED: ignoring 'per?haps', since paused takes 1 or 0\n");
    assert_int_equal(trace_count(trace, "gpu"), 3);
}

static void a_pipe_in_the_files_place_holds_nothing_up(void **state)
{
    assert_int_equal(mkfifo(scratch_path("vk_layer_settings.txt"), 0600), 0);
    run_game(LIST("QPROF=1", "QPROF_DIR=capture"));
    assert_string_equal(used_folders(), "capture\n");
}

static void only_its_owner_can_read_a_capture(void **state)
{
    mode_t mask = umask(0);

    run_game(LIST("QPROF=1"));
    run_game(LIST("QPROF=1", "QPROF_DIR=given/below"));
    umask(mask);
    assert_string_equal(shell("find qprof-captures given -printf '%y %m\n' | sort | uniq -c"),
                        "      4 d 700\n      4 f 600\n");
}

/* Anyone may write to the tests' home folder. A link to /tmp leads to a folder of root's. */
static void the_default_folder_is_never_inside_another_users(void **state)
{
    assert_int_equal(symlink("/tmp", scratch_path("qprof-captures")), 0);

    const char *err = run_ok(&(struct command){.argv = LIST(TEST_PROGRAM("submit"), "1"),
                                               .env = LIST("QPROF=1"),
                                               .unprivileged = true})
                          ->err;
    assert_contains(err, "recording to /tmp/qprof-submit-");

    const char *folder = strstr(err, "/tmp/");
    folder = scratch_printf("%.*s", (int)strcspn(folder, "\n"), folder);
    assert_string_equal(shell(scratch_printf("stat -c %%a '%s'; rm -r '%s'", folder, folder)),
                        "700\n");
}

int main(int argc, char **argv)
{
    const struct CMUnitTest tests[] = {
        TEST(each_source_overrides_the_one_before),
        TEST_ON_BOTH_STACKS(a_program_gives_settings_through_the_extension),
        TEST(a_wrong_setting_costs_one_line_and_no_events),
        TEST(a_pipe_in_the_files_place_holds_nothing_up),
        TEST(only_its_owner_can_read_a_capture),
        TEST(the_default_folder_is_never_inside_another_users),
    };

    return RUN_TESTS(tests, NULL);
}
