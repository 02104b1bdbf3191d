/* A D3D11 game on real DXVK and Wine, recorded by an ordinary user. */
#include <json.h>
#include <stdio.h>

#include "wine/wine.h"

#define FRAMES 60
#define STALL_MS 300
#define WORKER "game-simulation-worker"
#define GAME(...) LIST(TEST_PROGRAM("game.exe"), "frames=60", "stall=40", ##__VA_ARGS__)
#define LOGGED_GAME                                                                                \
    ((struct wine_command){.argv = GAME("compile=1", "wait=address"),                              \
                           .options = LIST("--labels", "--wine-log")})

#define THREAD_SLICES                                                                              \
    "slice join thread_track on slice.track_id = thread_track.id join thread using (utid)"

static struct wine_run game;
static struct trace *trace;

static int record_game(void **state)
{
    game = wine_record(&LOGGED_GAME);
    assert_contains(game.process->out, "presented=60");
    trace = trace_convert(game.capture);
    return 0;
}

static const char *text_at(json_object *object, const char *pointer)
{
    json_object *value = NULL;

    json_pointer_get(object, pointer, &value);
    return value ? json_object_get_string(value) : "";
}

static void put_json(void *object)
{
    json_object_put(object);
}

/* The report must be of the game alone. */
static json_object *find_hitch(const char *capture, const char *frame)
{
    const char *text =
        run_ok(&(struct command){.argv = LIST(QPROF, "report", "--json", capture)})->out;
    json_object *report = json_tokener_parse(text), *hitches = NULL;

    scratch_defer(put_json, report);
    assert_string_equal(text_at(report, "/processes/0/name"), "game.exe");
    assert_string_equal(text_at(report, "/processes/1"), "");
    assert_int_equal(json_pointer_get(report, "/processes/0/hitches", &hitches), 0);
    for (size_t i = 0; i < json_object_array_length(hitches); i++) {
        if (!strcmp(text_at(json_object_array_get_idx(hitches, i), "/frame"), frame))
            return json_object_array_get_idx(hitches, i);
    }
    fail_test("frame %s is no hitch:\n%s", frame, text);
}

typedef bool hitch_check(json_object *hitch);

static bool says(json_object *hitch, const char *pointer, const char *text)
{
    return !strcmp(text_at(hitch, pointer), text);
}

/* An ordinary user's wakers are inferred, which a loaded machine can mislead. So how often the
 * answer is right is a rate, which `tests/bench/run dxvk-answers` takes from these lines. What must
 * always hold is that no other part of the game is blamed for certain. */
static void assert_explained(const char *capture, const char *frame, hitch_check *is_right)
{
    json_object *hitch = find_hitch(capture, frame);

    print_message("answer: %s\n", is_right(hitch) ? "right" : "wrong");
    if (!is_right(hitch) && !says(hitch, "/inferred", "true") &&
        !says(hitch, "/cause", "unknown") && !says(hitch, "/cause", "preempted"))
        fail_test("a wrong answer, given as certain: %s", json_object_to_json_string(hitch));
}

/* On a loaded machine the worker may wait for a CPU for longer than it runs. */
static bool blames_worker(json_object *stall)
{
    return !strncmp(text_at(stall, "/thread"), WORKER, 15) &&
           (says(stall, "/cause", "preempted") ||
            (says(stall, "/cause", "cpu") && says(stall, "/culprit", "rebuild_navmesh"))) &&
           strstr(text_at(stall, "/critical_path"), "\"dxvk-submit\"") &&
           says(stall, "/shares/compile", "");
}

static bool blames_worker_through_server(json_object *stall)
{
    return blames_worker(stall) && strstr(text_at(stall, "/critical_path"), "\"wineserver");
}

static bool blames_worker_by_full_name(json_object *stall)
{
    return blames_worker(stall) && says(stall, "/thread", WORKER);
}

static bool blames_wait(json_object *hitch)
{
    return says(hitch, "/cause", "blocked") && says(hitch, "/culprit", "wait_for_lobby");
}

static void a_stall_behind_wineserver_is_not_misjudged(void **state)
{
    assert_explained(wine_record(&(struct wine_command){.argv = GAME()}).capture, "40",
                     blames_worker_through_server);
}

static void a_stall_behind_an_older_wineserver_is_not_misjudged(void **state)
{
    wine_start_server();
    assert_explained(wine_record(&(struct wine_command){.argv = GAME("compile=1")}).capture, "40",
                     blames_worker_through_server);
}

static void a_timeout_beside_a_busy_thread_is_not_misjudged(void **state)
{
    struct wine_command command = {.argv =
                                       LIST(TEST_PROGRAM("game.exe"), "frames=40", "timeout=20")};

    assert_explained(wine_record(&command).capture, "20", blames_wait);
}

static void a_stall_beside_an_unawaited_compile_is_not_misjudged(void **state)
{
    assert_true(trace_int(trace,
                          "select count(*) from " THREAD_SLICES ", slice frame "
                          "where thread.name glob 'dxvk-shader*' and frame.name = 'Frame 40' and "
                          "slice.name = 'vkCreateGraphicsPipelines' and slice.ts between frame.ts "
                          "and frame.ts + frame.dur") > 0);
    assert_explained(game.capture, "40", blames_worker_by_full_name);
}

static void every_present_is_a_frame_with_gpu_work(void **state)
{
    assert_int_equal(trace_count(trace, "frame"), FRAMES);
    assert_true(trace_slices(trace, "category = 'gpu' and dur > 0") >= FRAMES);
    assert_string_equal(trace_text(trace, "select distinct thread.name from " THREAD_SLICES
                                          " where slice.name = 'vkQueuePresentKHR'"),
                        "dxvk-submit");
}

static void dxvk_gives_its_version_its_shaders_names_and_the_games_markers(void **state)
{
    assert_int_equal(trace_slices(trace,
                                  "extract_arg(arg_set_id, 'debug.engine') = 'DXVK' and "
                                  "extract_arg(arg_set_id, 'debug.engine_release') glob '2.*'"),
                     1);
    assert_true(
        trace_slices(
            trace,
            "category = 'vulkan' and extract_arg(arg_set_id, 'debug.name') glob 'VS_* + FS_*'") >
        0);
    assert_int_equal(trace_slices(trace, "category = 'gpu.label' and name = 'Draw the world'"),
                     FRAMES);
}

static void without_labels_draws_go_by_the_shaders_that_dxvk_dumps(void **state)
{
    const char *folder = scratch_path("shaders");

    run_ok(&(struct command){.argv = LIST("mkdir", "-m777", folder)});

    struct wine_run run = wine_record(&(struct wine_command){
        .argv = LIST(TEST_PROGRAM("game.exe"), "frames=10"),
        .env = LIST(scratch_printf("DXVK_SHADER_DUMP_PATH=%s", folder)),
    });
    const char *dumped = run_ok(&(struct command){.argv = LIST("ls", folder)})->out;
    const char *name = trace_text(trace_convert(run.capture),
                                  "select distinct name from slice where category = 'gpu.pass' "
                                  "and name glob 'VS_*'");
    char vertex[64], fragment[64];

    assert_int_equal(sscanf(name, "%63s + %63s", vertex, fragment), 2);
    assert_contains(dumped, scratch_printf("%s.spv", vertex));
    assert_contains(dumped, scratch_printf("%s.spv", fragment));
}

static void the_log_is_read_whole_and_keeps_the_environment_out(void **state)
{
    const char *log = scratch_read(scratch_printf("%s/wine.log", game.capture), NULL);

    assert_contains(trace->warnings, "and 0 damaged");
    assert_lacks(log, "WINEDLLOVERRIDES");
    assert_int_equal(trace_slices(trace, "category = 'wine.io' and name = 'Read game.exe'"),
                     FRAMES);
}

/* On the wrong clock, the signal would lie outside the stalled frame. */
static void the_workers_signal_has_a_flow_to_the_main_threads_wait(void **state)
{
    static const char from[] =
        "from flow join slice signal on signal.id = slice_out join slice wait on wait.id = "
        "slice_in "
        "join slice frame on frame.name = 'Frame 40' where signal.category = 'wine.signal' and "
        "wait.category = 'wine.wait' and signal.name = printf('Wake thread %04x', ";
    const char *query = scratch_printf("%s%d) and wait.dur > %d * 0.8e6", from,
                                       (int)number_after(game.process->out, "main_tid="), STALL_MS);

    assert_between(
        trace_real(trace, "select max((signal.ts - frame.ts) * 1.0 / frame.dur) %s", query), 0.5,
        1);
    assert_int_equal(trace_int(trace, "select count(*) from thread where name = '" WORKER "'"), 1);
    assert_int_equal(trace_int(trace, "select count(*) from thread where tid >= 10000000"), 0);
}

static void helper_processes_have_no_slices(void **state)
{
    assert_true(trace_int(trace, "select count(*) from process where name = 'explorer.exe'") > 0);
    assert_string_equal(trace_text(trace, "select distinct process.name from " THREAD_SLICES
                                          " join process using (upid) "
                                          "where process.name glob '*.exe'"),
                        "game.exe");
}

static void chrome_json_holds_the_same_slices_and_flows(void **state)
{
    static const char totals[] = "select category, count(*) from slice group by 1 "
                                 "union all select 'flows', count(*) from flow";
    const char *path = scratch_path("trace.json");
    static const char time[] = "select avg(ts + dur) from slice";

    /* Wine's helpers outlive the game, and go on writing to its log. */
    run_ok(&(struct command){.argv = LIST("cp", "-r", game.capture, "copy")});
    run_ok(&(struct command){.argv = LIST(QPROF, "convert", "copy", "-o", path)});
    assert_contains(scratch_read(path, NULL), "\"traceEvents\": [");

    struct trace *json = trace_open(path), *native = trace_convert(scratch_path("copy"));
    assert_string_equal(trace_text(json, "%s", totals), trace_text(native, "%s", totals));
    assert_between(trace_real(json, "%s", time) - trace_real(native, "%s", time), -100, 100);
}

int main(int argc, char **argv)
{
    const struct CMUnitTest tests[] = {
        TEST(a_stall_behind_wineserver_is_not_misjudged),
        TEST(a_stall_behind_an_older_wineserver_is_not_misjudged),
        TEST(a_timeout_beside_a_busy_thread_is_not_misjudged),
        TEST(a_stall_beside_an_unawaited_compile_is_not_misjudged),
        TEST(every_present_is_a_frame_with_gpu_work),
        TEST(dxvk_gives_its_version_its_shaders_names_and_the_games_markers),
        TEST(without_labels_draws_go_by_the_shaders_that_dxvk_dumps),
        TEST(the_log_is_read_whole_and_keeps_the_environment_out),
        TEST(the_workers_signal_has_a_flow_to_the_main_threads_wait),
        TEST(helper_processes_have_no_slices),
        TEST(chrome_json_holds_the_same_slices_and_flows),
    };

    return RUN_TESTS(tests, record_game);
}
