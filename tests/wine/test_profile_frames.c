/* A report and a trace from a queue profile and perf's samples, with no layer. */
#include "analysis/readers.h"
#include "support/test.h"

#include <stdio.h>

#define FRAMES 120
#define FENCE "00000000012B0010"
#define QUEUE "family 0, DIRECT, tid 0x0144, prio 0, 00000000012A0F60"
#define REPORT(...)                                                                                \
    run_ok(&(struct command){.argv = LIST(QPROF, "report", "--json", __VA_ARGS__)})->out
#define HITCHES "[(h['frame'], h['cause'], h['culprit']) for h in j['processes'][0]['hitches']]"

static const char *profile_path, *samples_path;

struct player {
    FILE *profile, *samples;
    double now_us;
};

static void add_event(struct player *player, const char *name, const char *pid, const char *tid,
                      double begin_us, double end_us)
{
    fprintf(player->profile,
            "{ \"name\": \"%s\", \"ph\": \"X\", \"tid\": \"%s\", \"pid\": \"%s\", \"ts\": %f, "
            "\"dur\": %f },\n",
            name, tid, pid, begin_us, end_us - begin_us);
}

/* The game's thread is 0x0128 to Wine, and 501 to Linux. */
static void work(struct player *player, int ms, const char *function)
{
    for (; ms--; player->now_us += 1000)
        fprintf(player->samples,
                "game.exe 500/501 [000] %.6f: 1000000 cpu-clock:\n\t2 %s (/game.exe)\n\t1 main "
                "(/game.exe)\n\n",
                (player->now_us + 500) / 1e6, function);
}

/* It presents, and then waits for the GPU to finish the frame. */
static void play_frame(struct player *player, int frame)
{
    double begin_us = player->now_us;

    if (frame == 30) {
        work(player, 80, "convert_shader");
        add_event(player, "00000000deadbeef GFX OK", "pso", "0x0128", begin_us, player->now_us);
    }
    if (frame == 90)
        work(player, 70, "load_level");
    work(player, 2, "update");

    double at_us = player->now_us, done_us = at_us + (frame == 59 ? 90000 : 3000);
    add_event(player, scratch_printf("PRESENT (id = %d)", frame + 1), "IDXGISwapChain::Present()",
              "0x0128", at_us + 5, at_us + 10);
    add_event(player, "EXECUTE", "0x0140", "regions", at_us, at_us + 50);
    add_event(player, "SIGNAL", "0x0140", "regions", at_us + 50, at_us + 60);
    add_event(player, scratch_printf("SUBMIT #%d (1 lists)", frame + 1), "0x0140", QUEUE,
              at_us + 40, done_us);
    add_event(player,
              scratch_printf("event: 0000000000000050, fence: " FENCE ", value %d", frame + 1),
              "0x0140", "event", at_us + 20, done_us + 10);
    add_event(player, scratch_printf("SIGNAL " FENCE " %d", frame + 1), "0x0140", QUEUE, done_us,
              done_us + 20);
    player->now_us = done_us + 30;
}

static int play(void **state)
{
    profile_path = scratch_path("profile.json");
    samples_path = scratch_path("samples.txt");

    struct player player = {fopen(profile_path, "w"), fopen(samples_path, "w"), 100e6};
    fputs("[\n{ \"name\": \"dummy\", \"ph\": \"i\", \"tid\": \"0x0128\", \"pid\": 0, \"ts\": 0.0 "
          "},\n",
          player.profile);
    for (int frame = 0; frame < FRAMES; frame++)
        play_frame(&player, frame);
    return fclose(player.profile) | fclose(player.samples);
}

static void a_profile_alone_has_frames_and_hitches(void **state)
{
    const char *json = REPORT(profile_path);

    assert_valid_json(json, "report");
    assert_string_equal(json_eval(json, "j['processes'][0]['frames']['count']"), "120");
    assert_string_equal(json_eval(json, HITCHES), "[(30, 'compile', 'PSO 00000000deadbeef'), (60, "
                                                  "'gpu', 'batch'), (90, 'unknown', 'unknown')]");
    assert_string_equal(json_eval(json, "j['processes'][0]['hitches'][2]['thread']"),
                        "Wine thread 0128");
    assert_lacks(json, "Nothing was presented");
}

static void the_presents_add_up_under_one_name(void **state)
{
    assert_string_equal(json_eval(REPORT(profile_path),
                                  "[(w['name'], w['count']) for w in "
                                  "j['processes'][0]['waits'] if 'PRESENT' in w['name']]"),
                        "[('PRESENT', 120)]");
    assert_int_equal(
        trace_int(
            trace_convert(profile_path),
            "select max(extract_arg(arg_set_id, 'debug.id')) from slice where name = 'PRESENT'"),
        FRAMES);
}

static void samples_name_the_function_though_they_have_other_thread_ids(void **state)
{
    const char *json = REPORT(profile_path, samples_path);

    assert_string_equal(json_eval(json, HITCHES), "[(30, 'compile', 'PSO 00000000deadbeef'), (60, "
                                                  "'gpu', 'batch'), (90, 'cpu', 'load_level')]");
    assert_string_equal(json_eval(json, "[p['pid'] for p in j['processes']]"), "[500]");
}

static void the_trace_has_frames_and_an_arrow_from_each_signal(void **state)
{
    struct trace *trace = trace_convert(profile_path);

    assert_int_equal(trace_int(trace, "select count(*) from slice where category = 'frame'"),
                     FRAMES);
    assert_int_equal(
        trace_int(
            trace,
            "select count(*) from flow join slice a on a.id = slice_out join slice b on b.id = "
            "slice_in where b.name = 'event: 0000000000000050, fence: " FENCE ", value ' || "
            "replace(a.name, 'SIGNAL " FENCE " ', '')"),
        FRAMES);
}

int main(int argc, char **argv)
{
    const struct CMUnitTest tests[] = {
        TEST(a_profile_alone_has_frames_and_hitches),
        TEST(the_presents_add_up_under_one_name),
        TEST(samples_name_the_function_though_they_have_other_thread_ids),
        TEST(the_trace_has_frames_and_an_arrow_from_each_signal),
    };

    return RUN_TESTS(tests, play);
}
