/* The gate and the frame watch, at times that the test makes up. */
#include "common/clock.h"
#include "recorder/frame_watch.h"
#include "support/unit.h"

#include <stdlib.h>
#include <unistd.h>

#define S NS_PER_S
#define MS NS_PER_MS

static struct gate gate;
static struct frame_watch watch;
static int64_t base_ns, frame_ns;
/* The latest time that was asked for only after the gate had let it go. */
static int64_t late_request_ns;

/* Takes the place of libc's. The real clock may not reach back far enough, soon after a boot. */
int clock_gettime(clockid_t clock_id, struct timespec *tp)
{
    *tp = (struct timespec){.tv_sec = 2000};
    return 0;
}

/* All the test's times count from 1,000 s ago. */
static void begin(struct gate_rules rules)
{
    base_ns = rules.origin_ns = now_ns() - 1000 * S;
    gate_init(&gate, &rules);
}

static void tell(enum journal_kind kind, int64_t time_ns)
{
    gate_follow(&gate, &(struct journal_entry){.kind = kind, .time_ns = base_ns + time_ns});
}

static enum gate_verdict judge(int64_t time_ns)
{
    return gate_judge(&gate, base_ns + time_ns, base_ns + time_ns + MS);
}

static void each_start_lasts_for_the_duration(void **state)
{
    begin((struct gate_rules){.delay_ns = 5 * S, .duration_ns = 2 * S});
    tell(JOURNAL_START, 20 * S);
    tell(JOURNAL_START, 21 * S);

    assert_int_equal(judge(4 * S), GATE_STOPPED);
    assert_int_equal(judge(6 * S), GATE_KEEP);
    assert_int_equal(judge(8 * S), GATE_STOPPED);
    assert_int_equal(judge(22 * S), GATE_KEEP);
    assert_int_equal(judge(24 * S), GATE_STOPPED);
}

static void a_stop_calls_off_the_delayed_start(void **state)
{
    begin((struct gate_rules){.delay_ns = 5 * S});
    tell(JOURNAL_STOP, S);
    assert_int_equal(judge(6 * S), GATE_STOPPED);
}

static void the_last_ten_seconds_are_held_until_something_later_is_wanted(void **state)
{
    begin((struct gate_rules){.paused = true});
    assert_int_equal(judge(989 * S), GATE_STOPPED);
    assert_int_equal(judge(992 * S), GATE_HOLD);
    tell(JOURNAL_SAVE, 995 * S);
    assert_int_equal(judge(986 * S), GATE_KEEP);
    assert_int_equal(judge(996 * S), GATE_HOLD);
    tell(JOURNAL_START, 998 * S);
    assert_int_equal(judge(996 * S), GATE_STOPPED);
}

static void it_remembers_the_latest_of_any_number_of_spans(void **state)
{
    begin((struct gate_rules){.keep_hitches = true});
    for (int i = 0; i < 200; i++)
        gate_keep_hitch(&gate, base_ns + (i ^ 1) * (2 * S), base_ns + (i ^ 1) * (2 * S) + S);
    for (int i = 180; i < 200; i++) {
        assert_int_equal(judge(i * (2 * S) + 500 * MS), GATE_KEEP);
        assert_int_equal(judge(i * (2 * S) + 1500 * MS), GATE_NO_HITCH);
    }
}

static void gates_on_one_folder_share_hitches_and_the_cap(void **state)
{
    static struct gate other;
    static const char bytes[600];

    begin((struct gate_rules){.keep_hitches = true, .max_bytes = 1000});
    gate_init(&other, &gate.rules);
    assert_true(gate_open(&gate, scratch_dir()) && gate_open(&other, scratch_dir()));

    gate_keep_hitch(&other, base_ns + S, base_ns + 2 * S);
    assert_int_equal(judge(S), GATE_NO_HITCH);
    gate_catch_up(&gate);
    assert_int_equal(judge(S), GATE_KEEP);

    scratch_write("holiday.mkv", bytes, sizeof(bytes));
    scratch_write("1.qprof", bytes, sizeof(bytes));
    gate_wrote(&gate, 20);
    assert_int_equal(judge(S), GATE_KEEP);
    scratch_write("perf.data", bytes, sizeof(bytes));
    gate_wrote(&gate, 20);
    assert_int_equal(judge(S), GATE_FULL);
    gate_finish(&gate);
    gate_finish(&other);
}

static void a_link_in_the_journals_place_is_not_followed(void **state)
{
    begin((struct gate_rules){0});
    assert_int_equal(symlink(scratch_write("diary", "", 0), scratch_path(JOURNAL_NAME)), 0);
    assert_false(gate_open(&gate, scratch_dir()));
    assert_int_equal(judge(S), GATE_KEEP);
}

/* Once a span is kept, all that is held from before it is let go. */
static void note_late_request(const struct gate_spans *before)
{
    int64_t begin_ns = before->count ? before->items[before->count - 1].begin_ns : INT64_MIN;

    for (size_t i = 0; i < gate.saves.count; i++) {
        if (gate.saves.items[i].begin_ns < begin_ns && gate.saves.items[i].end_ns > begin_ns)
            late_request_ns = begin_ns - base_ns;
    }
}

/* Returns when the first of them began. */
static int64_t present(int count, int64_t length_ns)
{
    static uint64_t number;
    int64_t begin_ns = frame_ns;

    while (count--) {
        frame_ns += length_ns;
        struct {
            struct sb_record header;
            struct sb_call call;
            struct sb_operand frame;
        } record = {{sizeof(record), SB_CALL, sizeof(record.call)},
                    {base_ns + frame_ns, base_ns + frame_ns, .call = SB_CALL_QueuePresentKHR},
                    {SB_OP_FRAME, .handle = 7, .value = ++number}};
        assert_true(frame_watch_wants(&record.header));

        struct gate_spans before = gate.saves;
        frame_watch_add(&watch, &gate, &record.header);
        frame_watch_tick(&watch, &gate, base_ns + frame_ns, false);
        note_late_request(&before);
    }
    return begin_ns;
}

static void begin_frames(void)
{
    begin((struct gate_rules){.keep_hitches = true});
    watch = (struct frame_watch){0};
    frame_ns = late_request_ns = 0;
    present(500, 10 * MS);
}

/* Presents come every 10 ms, to a display of 100 Hz that shows one frame in `step`. */
static int64_t display(int count, int step)
{
    int64_t begin_ns = frame_ns;

    while (count--) {
        present(step, 10 * MS);
        struct {
            struct sb_record header;
            struct sb_display report;
        } record = {{sizeof(record), SB_DISPLAY, sizeof(record.report)},
                    {base_ns + frame_ns, 9 * MS, 7 * MS, .swapchain = 7, .refresh_ns = 10 * MS}};
        assert_true(frame_watch_wants(&record.header));
        frame_watch_add(&watch, &gate, &record.header);
    }
    return begin_ns;
}

static void a_frame_that_stays_on_the_display_is_kept_and_judder_is_not(void **state)
{
    begin_frames();
    display(300, 1);
    int64_t judder_ns = display(1, 2);
    display(300, 1);
    int64_t late_ns = display(1, 3);
    display(300, 1);

    assert_int_equal(judge(judder_ns), GATE_NO_HITCH);
    assert_int_equal(judge(late_ns - 900 * MS), GATE_KEEP);
    assert_int_equal(judge(late_ns + 400 * MS), GATE_KEEP);
    assert_int_equal(judge(late_ns + 600 * MS), GATE_NO_HITCH);
    assert_int_equal(late_request_ns, 0);
}

static void a_hitch_is_a_frame_that_stands_out_from_those_before(void **state)
{
    begin_frames();
    int64_t slight_ns = present(1, 13 * MS);
    present(300, 10 * MS);
    int64_t hitch_ns = present(1, 15 * MS);
    present(300, 10 * MS);

    assert_int_equal(judge(10 * MS), GATE_KEEP);
    assert_int_equal(judge(slight_ns), GATE_NO_HITCH);
    assert_int_equal(judge(hitch_ns - 1100 * MS), GATE_NO_HITCH);
    assert_int_equal(judge(hitch_ns - 900 * MS), GATE_KEEP);
    assert_int_equal(judge(hitch_ns + 400 * MS), GATE_KEEP);
    assert_int_equal(judge(hitch_ns + 600 * MS), GATE_NO_HITCH);
}

static void frames_that_always_vary_are_no_hitches(void **state)
{
    begin_frames();
    for (int i = 0; i < 900; i++)
        present(1, (10 + i % 3 * 5) * MS);
    assert_int_equal(judge(frame_ns - S), GATE_NO_HITCH);
}

static void of_a_long_freeze_the_beginning_and_the_end_are_kept(void **state)
{
    begin_frames();
    int64_t freeze_ns = frame_ns;
    for (int64_t ns = 0; ns < 60 * S; ns += 10 * MS)
        frame_watch_tick(&watch, &gate, base_ns + freeze_ns + ns, false);

    assert_int_equal(judge(freeze_ns - 900 * MS), GATE_KEEP);
    assert_int_equal(judge(freeze_ns + 9 * S), GATE_KEEP);
    assert_int_equal(judge(freeze_ns + 11 * S), GATE_NO_HITCH);
    present(1, 60 * S);
    assert_int_equal(judge(freeze_ns + 59 * S), GATE_KEEP);
}

/* Frames for a time, each longer or shorter than `length_ns` by up to `noise_ns`. */
static int64_t play(int64_t duration_ns, int64_t length_ns, int64_t noise_ns)
{
    static unsigned seed = 1;
    int64_t begin_ns = frame_ns;

    while (frame_ns < begin_ns + duration_ns)
        present(1, length_ns + noise_ns * (rand_r(&seed) % 2001 - 1000) / 1000);
    return begin_ns;
}

static double kept_share(int64_t begin_ns, int64_t end_ns)
{
    int kept = 0, count = 0;

    for (int64_t ns = begin_ns; ns <= end_ns; ns += 50 * MS, count++)
        kept += judge(ns) == GATE_KEEP;
    return (double)kept / count;
}

static void assert_both_sides_are_kept(int64_t change_ns)
{
    assert_true(kept_share(change_ns - 2 * S, change_ns + 2 * S) == 1);
    /* Otherwise the writer would have thrown the earlier part away by then. */
    assert_true(late_request_ns <= change_ns - 2 * S || late_request_ns > change_ns + 2 * S);
}

static void both_sides_of_a_lasting_step_are_kept(void **state)
{
    static const int64_t cases_us[][3] = {
        {10000, 11500, 0},   {10000, 16000, 0},    {16600, 19200, 1500}, {3000, 4000, 300},
        {16600, 33300, 100}, {33300, 38500, 3000}, {16600, 22600, 5000}, {100000, 120000, 0},
    };

    for (size_t i = 0; i < sizeof(cases_us) / sizeof(*cases_us); i++) {
        int64_t noise_ns = cases_us[i][2] * 1000;

        begin_frames();
        play(30 * S + (int64_t)i * 70 * MS, cases_us[i][0] * 1000, noise_ns);
        int64_t step_ns = play(30 * S, cases_us[i][1] * 1000, noise_ns);

        assert_both_sides_are_kept(step_ns);
        assert_between(kept_share(step_ns - 15 * S, frame_ns), 0.08, 0.3);
    }
}

static void both_ends_of_a_burst_are_kept(void **state)
{
    for (int count = 10; count <= 2000; count += count / 2) {
        begin_frames();
        play(10 * S, 10 * MS, MS / 4);
        int64_t begin_ns = present(count, count % 2 ? 12 * MS : 25 * MS);
        int64_t end_ns = play(20 * S, 10 * MS, MS / 4);

        assert_both_sides_are_kept(begin_ns);
        assert_both_sides_are_kept(end_ns);
        assert_true(kept_share(end_ns + 6 * S, frame_ns) == 0);
    }
}

static void a_hitch_just_after_a_slight_step_does_not_cost_the_time_before_it(void **state)
{
    for (int64_t after_ns = 0; after_ns < 2 * S; after_ns += 50 * MS) {
        begin_frames();
        play(10 * S, 10 * MS, 2 * MS);
        int64_t step_ns = play(after_ns, 12 * MS, 2 * MS);
        present(1, 50 * MS);
        play(10 * S, 12 * MS, 2 * MS);
        assert_both_sides_are_kept(step_ns);
    }
}

static void a_creep_is_kept_each_time_that_it_has_added_up(void **state)
{
    begin_frames();
    int64_t begin_ns = frame_ns;
    for (int64_t length_ns = 10 * MS; length_ns < 14 * MS; length_ns += MS / 50)
        play(S, length_ns, MS / 4);

    assert_true(kept_share(begin_ns, begin_ns + 40 * S) == 0);
    assert_between(kept_share(begin_ns + 40 * S, begin_ns + 80 * S), 0.1, 0.2);
    assert_between(kept_share(begin_ns + 80 * S, frame_ns), 0.033, 0.1);
}

static void little_of_a_steady_or_noisy_run_is_kept(void **state)
{
    for (int64_t noise_ns = 0; noise_ns <= 8 * MS; noise_ns += 2 * MS) {
        begin_frames();
        play(20 * S, 16 * MS, noise_ns);
        int64_t begin_ns = play(600 * S, 16 * MS, noise_ns);
        assert_between(kept_share(begin_ns, frame_ns), 0, 0.05);
    }
}

static void a_level_that_never_settles_is_kept_only_in_part(void **state)
{
    begin_frames();
    for (int turn = 0; turn < 200; turn++)
        play(4 * S, turn % 2 ? 10 * MS : 12 * MS, 0);
    assert_between(kept_share(frame_ns - 200 * S, frame_ns), 0.1, 0.25);
}

static void a_hitch_is_kept_though_the_game_ends_with_it(void **state)
{
    begin_frames();
    int64_t hitch_ns = present(1, 50 * MS);
    frame_watch_tick(&watch, &gate, base_ns + frame_ns, true);
    assert_int_equal(judge(hitch_ns), GATE_KEEP);
}

int main(int argc, char **argv)
{
    const struct CMUnitTest tests[] = {
        TEST(each_start_lasts_for_the_duration),
        TEST(a_stop_calls_off_the_delayed_start),
        TEST(the_last_ten_seconds_are_held_until_something_later_is_wanted),
        TEST(it_remembers_the_latest_of_any_number_of_spans),
        TEST(gates_on_one_folder_share_hitches_and_the_cap),
        TEST(a_link_in_the_journals_place_is_not_followed),
        TEST(a_frame_that_stays_on_the_display_is_kept_and_judder_is_not),
        TEST(a_hitch_is_a_frame_that_stands_out_from_those_before),
        TEST(frames_that_always_vary_are_no_hitches),
        TEST(of_a_long_freeze_the_beginning_and_the_end_are_kept),
        TEST(both_sides_of_a_lasting_step_are_kept),
        TEST(both_ends_of_a_burst_are_kept),
        TEST(a_hitch_just_after_a_slight_step_does_not_cost_the_time_before_it),
        TEST(a_creep_is_kept_each_time_that_it_has_added_up),
        TEST(little_of_a_steady_or_noisy_run_is_kept),
        TEST(a_level_that_never_settles_is_kept_only_in_part),
        TEST(a_hitch_is_kept_though_the_game_ends_with_it),
    };

    return RUN_TESTS(tests, NULL);
}
