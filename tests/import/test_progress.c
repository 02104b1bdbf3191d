/* The bar that slow work shows on a terminal. */
#include "support/test.h"

#define ERASE_LINE "\r\x1b[K"
#define CONVERT "\"$QPROF_BIN\" convert \"$CAPTURE\" -o /dev/stdout"
/* It writes to a pipe that is full until `wait` has ended. */
#define SLOW_CONVERT(wait)                                                                         \
    "{ head -c 65536 /dev/zero; " CONVERT "; } | { " wait "; cat >/dev/null; }"

static const char *on_terminal(const char *script)
{
    return run_ok(&(struct command){
                      .argv = LIST("script", "-qfec", script, "screen"),
                      .env = LIST("TERM=xterm", ("QPROF_BIN=" BUILD_DIR "/bin/qprof"),
                                  ("CAPTURE=" SOURCE_DIR "/tests/data/sideband-1.qprof")),
                  })
        ->out;
}

static void slow_work_shows_a_bar_and_removes_it(void **state)
{
    const char *text =
        on_terminal(SLOW_CONVERT("until grep -q ' s  [w]riting' screen; do sleep 0.05; done"));

    assert_contains(text, " s  writing ");
    assert_lacks(text, " 0 s ");
    assert_string_equal(text + strlen(text) - strlen(ERASE_LINE), ERASE_LINE);
}

/* There is no event to wait for. A terminal would have its bar after a second. */
static void a_file_gets_none(void **state)
{
    assert_string_equal(on_terminal("{ " SLOW_CONVERT("sleep 2.5") "; } 2>errors; cat errors"), "");
}

int main(int argc, char **argv)
{
    const struct CMUnitTest tests[] = {
        TEST(slow_work_shows_a_bar_and_removes_it),
        TEST(a_file_gets_none),
    };

    return RUN_TESTS(tests, NULL);
}
