/* The bar that slow work shows on a terminal. */
#include "support/test.h"

#define ERASE_LINE "\r\x1b[K"
#define CONVERT "\"$QPROF_BIN\" convert \"$CAPTURE\" -o /dev/stdout"
/* It writes to a pipe that is full for a while. */
#define SLOW_CONVERT "{ head -c 65536 /dev/zero; " CONVERT "; } | { sleep 2.5; cat >/dev/null; }"

static const char *on_terminal(const char *script)
{
    return run_ok(&(struct command){
                      .argv = LIST("script", "-qec", script, "/dev/null"),
                      .env = LIST("TERM=xterm", ("QPROF_BIN=" BUILD_DIR "/bin/qprof"),
                                  ("CAPTURE=" SOURCE_DIR "/tests/data/sideband-1.qprof")),
                  })
        ->out;
}

static void slow_work_shows_a_bar_and_removes_it(void **state)
{
    const char *text = on_terminal(SLOW_CONVERT);

    assert_contains(text, "]   1 s  writing ");
    assert_lacks(text, " 0 s ");
    assert_string_equal(text + strlen(text) - strlen(ERASE_LINE), ERASE_LINE);
}

static void a_file_gets_none(void **state)
{
    assert_string_equal(on_terminal("{ " SLOW_CONVERT "; } 2>errors; cat errors"), "");
}

int main(int argc, char **argv)
{
    const struct CMUnitTest tests[] = {
        TEST(slow_work_shows_a_bar_and_removes_it),
        TEST(a_file_gets_none),
    };

    return RUN_TESTS(tests, NULL);
}
