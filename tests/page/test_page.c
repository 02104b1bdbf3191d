/* Writes pages, and has use_pages.js try them in real browsers as a person would. */
#include <stdlib.h>
#include <sys/stat.h>

#include "privacy/shell_paths.h"
#include "story_pages.h"
#include "support/test.h"

static struct process *shell(const char *script)
{
    return run(&(struct command){
        .argv = LIST("sh", "-ec", scratch_printf("PATH='" BUILD_DIR "/bin':$PATH\n%s", script),
                     TEST_PROGRAM("long_capture")),
        .env = LIST("USER=wilhelmina"),
    });
}

static void write_pages(void)
{
    write_story_pages();

    struct process *made = shell(
        "capture='wilhelmina/it'\\''s $(a) `cap`'; mkdir -p \"$capture\"\n"
        "$0 \"$capture\" 12\n"
        "qprof report \"$capture\" --frame 1300 --html asked.html\n"
        "qprof report \"$capture\" '" SOURCE_DIR "/tests/data/sideband-1.qprof' --html two.html\n"
        "qprof record -o nothing -- true; qprof report nothing --html empty.html");
    assert_int_equal(made->status, 0);
    assert_null(strstr(scratch_read(scratch_path("asked.html"), NULL), "wilhelmina"));
}

static void assert_command_works(const char *command)
{
    bool serves = strstr(command, "qprof open ");
    struct process *pasted =
        shell(scratch_printf("%s%s", command, serves ? " --port=0 --no-browser --wait=1" : ""));

    if (serves)
        assert_contains(pasted->out, "http://127.0.0.1:");
    else if (pasted->status)
        fail_msg("%s: %s", command, pasted->err);
}

/* It prints the commands that asked.html offers. */
static const char *use_pages(const char *browser)
{
    write_pages();
    return run_ok(&(struct command){
                      .argv = LIST("node", SOURCE_DIR "/tests/page/use_pages.js", browser),
                      .timeout_s = 600})
        ->out;
}

static void the_page_works_in_firefox(void **state)
{
    assert_contains(use_pages("firefox"), "--frame 1300\n");
}

static void the_page_works_in_chromium_and_so_do_its_commands(void **state)
{
    char *commands = scratch_printf("%s", use_pages("chromium"));

    assert_contains(commands, "--frame 1300\n");
    assert_contains(commands, "--html frame-");
    assert_contains(commands, "--against ");
    assert_contains(commands, "qprof pack ");
    for (const char *command; (command = strsep(&commands, "\n")) && *command;)
        assert_command_works(command);
}

static void assert_words(const char *path, const char *expected)
{
    char *words = shell_paths_without_users(&path, 1);
    const char *copy = scratch_printf("%s", words);

    free(words);
    assert_string_equal(copy, expected);
}

static void a_capture_is_named_without_its_user(void **state)
{
    setenv("HOME", "/home/maxwell", 1);
    assert_words("/home/maxwell/my caps/x", "~/'my caps/x'");
    assert_words("/home/xavier/cap", "/home/*/cap");
    assert_words("maxwell-box.tar.gz", "*-box.tar.gz");
    assert_words("../maxwell/maxwell-box.tar.gz", "../*/*-box.tar.gz");
    assert_words("-a\n\xff;b", "./-a*';b'");
}

static void ten_minutes_of_play_take_under_5_mb(void **state)
{
    struct stat status;

    write_ten_minute_page();
    assert_int_equal(stat(scratch_path("long.html"), &status), 0);
    assert_between(status.st_size, 1000000, 5000000);
}

int main(int argc, char **argv)
{
    const struct CMUnitTest tests[] = {
        TEST(the_page_works_in_chromium_and_so_do_its_commands),
        TEST(the_page_works_in_firefox),
        TEST(a_capture_is_named_without_its_user),
        TEST(ten_minutes_of_play_take_under_5_mb),
    };

    return RUN_TESTS(tests, NULL);
}
