/* Wine's threads and server, as Linux threads. */
#include "record/sampling.h"
#include "wine/wine.h"

#define WINE_STAND_IN_BASE 10000000

/* The worker calls no Vulkan, and its reads are known only by Wine's id, from the log. */
static void assert_worker_is_a_linux_thread(struct trace *trace)
{
    assert_string_equal(trace_text(trace,
                                   "select distinct process.name, tid < %d from slice "
                                   "join thread_track on track_id = thread_track.id "
                                   "join thread using (utid) join process using (upid) "
                                   "where category = 'wine.io' and thread.name glob 'game-sim*'",
                                   WINE_STAND_IN_BASE),
                        "game.exe\t1");
    assert_int_equal(trace_int(trace, "select count(*) from thread where name glob 'game-sim*'"),
                     1);
}

static void the_layer_alone_maps_threads_that_never_call_vulkan(void **state)
{
    const char *capture = scratch_path("capture");
    struct process *game = wine_run_ok(&(struct wine_command){
        .argv = LIST(TEST_PROGRAM("game.exe"), "frames=20"),
        .env = LIST("QPROF=1", scratch_printf("QPROF_DIR=%s", capture),
                    "WINEDEBUG=+timestamp,+pid,+file,+threadname"),
    });

    assert_worker_is_a_linux_thread(convert(LIST(capture, game->err_path), NULL));
}

static void the_recorder_maps_threads_of_a_program_without_vulkan(void **state)
{
    struct wine_run host = wine_record(&(struct wine_command){
        .argv = LIST(TEST_PROGRAM("host.exe"), TEST_PROGRAM("mingw.dll")),
        .options = LIST("--wine-log"),
    });
    struct trace *trace = convert(LIST(host.capture), NULL);

    assert_int_equal(trace_int(trace, "select count(*) from thread where name = 'mingw.dll'"), 1);
    assert_int_equal(trace_int(trace,
                               "select count(*) from thread join process using (upid) where "
                               "process.name = 'host.exe' and tid > %d",
                               WINE_STAND_IN_BASE),
                     0);
}

static void a_wineserver_that_was_running_is_followed(void **state)
{
    wine_start_server();
    struct wine_run host =
        wine_record(&(struct wine_command){.argv = LIST(TEST_PROGRAM("host.exe"))});
    struct trace *trace = convert(LIST(host.capture), NULL);

    assert_int_equal(trace_int(trace, "select count(*) from process where name glob 'wineserver*'"),
                     1);
    /* It ends the program's wait for an event, and so runs just before that ends. */
    assert_true(trace_int(trace,
                          "select count(*) from sleep, thread_state run join thread using (utid) "
                          "where stack glob '*;wait_for_event;*' and name glob 'wineserver*' and "
                          "state = 'Running' and run.ts between sleep.ts + sleep.dur / 2 and "
                          "sleep.ts + sleep.dur") > 0);
}

int main(int argc, char **argv)
{
    const struct CMUnitTest tests[] = {
        TEST(the_layer_alone_maps_threads_that_never_call_vulkan),
        TEST(the_recorder_maps_threads_of_a_program_without_vulkan),
        TEST(a_wineserver_that_was_running_is_followed),
    };

    return RUN_TESTS(tests, NULL);
}
