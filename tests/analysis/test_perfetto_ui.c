/* `qprof open` and the real Perfetto UI. It is a long test since it needs port 9001 for itself. */
#include "support/test.h"

static void the_ui_loads_the_trace_and_shows_the_frame(void **state)
{
    run_ok(&(struct command){.argv = LIST(QPROF, "record", "-o", "capture", "--", QPROF_DEMO,
                                          "--frames=60", "--least-ms=200")});
    const char *shown =
        run_ok(&(struct command){
                   .argv = LIST(SOURCE_DIR "/tests/tools/uishot",
                                scratch_printf("exec:'%s' open capture --frame 33 --no-browser "
                                               "--ui \"$UI\"",
                                               QPROF),
                                "ui.png",
                                "js:(({start, end}) => `start=${start} end=${end}`)"
                                "(globals.timeline.visibleWindow.toTimeSpan())")})
            ->out;
    struct trace *trace = trace_convert(scratch_path("capture"));
    double begin_ns = trace_real(trace, "select ts from slice where name = 'Frame 33'");
    double length_ns = trace_real(trace, "select dur from slice where name = 'Frame 33'");

    assert_between(number_after(shown, "start="), begin_ns - 0.51 * length_ns, begin_ns);
    assert_between(number_after(shown, "end="), begin_ns + length_ns, begin_ns + 1.51 * length_ns);
}

int main(int argc, char **argv)
{
    const struct CMUnitTest tests[] = {TEST(the_ui_loads_the_trace_and_shows_the_frame)};

    return RUN_TESTS(tests, NULL);
}
