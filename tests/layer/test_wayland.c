/* Display times from a real compositor: a headless Weston of the test's own. */
#include "../analysis/readers.h"
#include "support/test.h"

#include <signal.h>
#include <string.h>
#include <unistd.h>

#define DISPLAYED "extract_arg(arg_set_id, 'debug.displayed_ns')"
#define DISCARDED "extract_arg(arg_set_id, 'debug.discarded')"
#define MAILBOX "1"
#define FIFO "2"
#define STOP_MS 400

static struct process *start_weston(void)
{
    static const char config[] = "[core]\nrepaint-window=15\n[shell]\nstartup-animation=none\n";
    const char *path = scratch_write("weston.ini", config, strlen(config));
    struct process *weston = process_start(&(struct command){
        .argv = LIST("weston", "--backend=headless-backend.so", "--socket=weston", "--idle-time=0",
                     "--log=/dev/stdout", scratch_printf("--config=%s", path)),
    });

    /* It listens before it loads its shell. */
    process_await_output(weston, "desktop-shell.so");
    return weston;
}

static struct command cube(const char *mode, const char *frames, const char *setting)
{
    const char *argv[] = {"vkcube-wayland", "--width", "64",  "--height", "64",
                          "--present_mode", mode,      "--c", frames,     NULL};
    const char *env[] = {scratch_printf("WAYLAND_DISPLAY=%s", scratch_path("weston")), setting,
                         NULL};

    return (struct command){
        .argv = (const char **)memcpy(scratch_alloc(sizeof(argv)), (void *)argv, sizeof(argv)),
        .env = (const char **)memcpy(scratch_alloc(sizeof(env)), (void *)env, sizeof(env)),
        .capture = scratch_path("capture"),
        .foreign = true,
    };
}

static const char *report_json(void)
{
    const char *json =
        run_ok(&(struct command){.argv = LIST(QPROF, "report", "--json", "capture")})->out;

    assert_valid_json(json, "report");
    return json;
}

static void each_frame_is_displayed_after_its_present(void **state)
{
    start_weston();

    struct command command = cube(FIFO, "40", NULL);
    struct trace *trace = trace_validated(&command);

    assert_string_equal(trace->warnings, "");
    assert_between(trace_slices(trace, DISPLAYED " is not null"), 30, 40);
    /* With FIFO here, a present waits until the frame before it has been drawn. */
    assert_int_equal(trace_slices(trace, DISPLAYED " < ts"), 0);
    assert_string_equal(
        json_eval(report_json(),
                  "'%(source)s %(refresh_ms).1f' % j['processes'][0]['frames']['screen']"),
        "wayland 16.7");
}

static void frames_that_outrun_the_display_are_discarded(void **state)
{
    start_weston();

    struct command command = cube(MAILBOX, "1000", NULL);
    struct trace *trace = trace_command(&command);
    int64_t discarded = trace_slices(trace, DISCARDED);

    assert_between(discarded, 1, 999);
    /* Only the last few are never answered. */
    assert_int_equal(trace_slices(trace,
                                  "category = 'frame' and " DISCARDED " is null and " DISPLAYED
                                  " is null and ts < (select max(ts) from slice where " DISPLAYED
                                  " is not null)"),
                     0);
    assert_string_equal(
        json_eval(report_json(), "j['processes'][0]['frames']['screen']['discarded_frames']"),
        scratch_printf("%d", (int)discarded));
}

static void the_setting_turns_the_feedback_off(void **state)
{
    start_weston();

    struct command command = cube(FIFO, "10", "QPROF_DISPLAY_TIMES=0");
    assert_int_equal(trace_slices(trace_command(&command), DISPLAYED " is not null"), 0);
}

static void a_compositor_that_stops_is_blamed(void **state)
{
    struct process *weston = start_weston();
    struct command command = cube(FIFO, "1000000", NULL);
    struct process *game = process_start(&command);

    trace_await(game, command.capture, DISPLAYED " is not null", 30);
    process_signal(weston, SIGSTOP);
    usleep(STOP_MS * 1000);
    process_signal(weston, SIGCONT);
    trace_await(game, command.capture,
                scratch_printf(DISPLAYED " is not null and ts > (select min(ts) from slice where "
                                         "category = 'frame' and dur > %de6)",
                               STOP_MS * 3 / 4),
                20);
    process_signal(game, SIGTERM);
    process_wait(game);

    const char *json = report_json();
    assert_string_equal(
        json_eval(json,
                  "max(j['processes'][0]['hitches'], key=lambda h: h['duration_ms'])['owner']"),
        "compositor");
    assert_string_equal(
        json_eval(json, "j['processes'][0]['frames']['screen']['missed_when_ready'] >= 18"),
        "True");
}

/* The driver leaks a swapchain that is never destroyed. */
static void a_window_may_go_before_its_swapchain(void **state)
{
    start_weston();

    struct trace *trace = trace_command(&(struct command){
        .argv = LIST(TEST_PROGRAM("wayland"), *state),
        .env = LIST(scratch_printf("WAYLAND_DISPLAY=%s", scratch_path("weston")),
                    "WAYLAND_DEBUG=client", "ASAN_OPTIONS=detect_leaks=0:verify_asan_link_order=0"),
    });

    assert_contains(trace->program->err, ".feedback(");
    assert_int_equal(trace_count(trace, "frame"), 3);
}

int main(int argc, char **argv)
{
    const struct CMUnitTest tests[] = {
        TEST(each_frame_is_displayed_after_its_present),
        TEST(frames_that_outrun_the_display_are_discarded),
        TEST(the_setting_turns_the_feedback_off),
        TEST(a_compositor_that_stops_is_blamed),
        TEST_WITH(a_window_may_go_before_its_swapchain, "the surface", "window-first"),
        TEST_WITH(a_window_may_go_before_its_swapchain, "the connection too", "connection-first"),
    };

    return RUN_TESTS(tests, NULL);
}
