/* The gate and the frame watch, at times that the test makes up. */
#include "common/clock.h"
#include "recorder/frame_watch.h"
#include "support/unit.h"

#include <unistd.h>

#define S NS_PER_S
#define MS NS_PER_MS

static struct gate gate;
static struct frame_watch watch;
static int64_t base_ns, frame_ns;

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
        frame_watch_add(&watch, &gate, &record.header);
        frame_watch_tick(&watch, &gate, base_ns + frame_ns);
    }
    return begin_ns;
}

static void begin_frames(void)
{
    begin((struct gate_rules){.keep_hitches = true});
    watch = (struct frame_watch){0};
    frame_ns = 0;
    present(500, 10 * MS);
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
        frame_watch_tick(&watch, &gate, base_ns + freeze_ns + ns);

    assert_int_equal(judge(freeze_ns - 900 * MS), GATE_KEEP);
    assert_int_equal(judge(freeze_ns + 9 * S), GATE_KEEP);
    assert_int_equal(judge(freeze_ns + 11 * S), GATE_NO_HITCH);
    present(1, 60 * S);
    assert_int_equal(judge(freeze_ns + 59 * S), GATE_KEEP);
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
        TEST(a_hitch_is_a_frame_that_stands_out_from_those_before),
        TEST(frames_that_always_vary_are_no_hitches),
        TEST(of_a_long_freeze_the_beginning_and_the_end_are_kept),
    };

    return RUN_TESTS(tests, NULL);
}
