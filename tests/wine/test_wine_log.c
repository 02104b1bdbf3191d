/* Wine's logs. No packaged Wine has fsync, esync or ntsync, so those samples follow its source. */
#include "formats/wine_channels.h"
#include "timeline/wine_threads.h"
#include "util/time.h"
#include "wine/text_inputs.h"

#define FSYNC_LOG SAMPLE("wine_log/proton-fsync.log")
#define LOADER "loader \xc3\xa9\xf0\x9f\x98\x80 \"1\""

/* Lines of the threads 0128, 012c and 0130, at a time in microseconds. */
#define LINE(time, tid, text) "100.000" #time ":0124:" #tid ":trace:fsync:" text "\n"
#define WAIT(time, tid)                                                                            \
    LINE(time, tid, "__fsync_wait_objects Waiting for any of 1 handles: 0x4, timeout = INFINITE.")
#define WOKEN(time, tid) LINE(time, tid, "__fsync_wait_objects Woken up by handle 0x4 [0].")
#define SET(time, tid) LINE(time, tid, "fsync_set_event 0x4.")
#define POLL(time, tid)                                                                            \
    LINE(time, tid,                                                                                \
         "__fsync_wait_objects Waiting for any of 1 handles: 0x4, timeout = 0.0000000 sec.")       \
    LINE(time, tid, "__fsync_wait_objects Wait timed out.")

#define PORT_WAIT(time, tid, ms)                                                                   \
    LINE(time, tid, "GetQueuedCompletionStatus (0000000000000030,00A0,00A8,00B0," #ms ")")         \
    LINE(time, tid, "NtRemoveIoCompletion (0x30, 0xa8, 0xb0, 0xc0, (nil))")
#define POST(time, tid) LINE(time, tid, "NtSetIoCompletion (0x30, 7, 0, 0, 1000)")

static const char fsync_slices[] =
    LOADER ": Read level.pak 120-420 success\n" LOADER ": Release semaphore 0x20 500-500\n"
           "main: Wait for any of 0x1c 0x20 100-530 success <- 500\n" LOADER
           ": Wait for 0x1c 600-1650 timeout\n"
           "main: Set event 0x1c 1800-1800\n"
           "main: Release mutex 0x24 1900-1900\n" LOADER
           ": Wait for all of 0x1c 0x24 1700-1950 success <- 1800 <- 1900\n"
           "main: Wait for any of 0x24 0x30 2000-2100 abandoned\n"
           "main: Wait for 0x1c 2200-2300 apc\n"
           "main: Wait for 0x28 2400-2500 error\n" LOADER ": Reset event 0x1c 3000-3000\n"
           "main: Wait for 0x1c 2600-3000 unknown unfinished\n";

static const char *slices_of(const char *log)
{
    return reading_slices(reading_add_text(NULL, log));
}

static void fsync_waits_end_in_every_way(void **state)
{
    struct reading *log = reading_add_filtered(NULL, FSYNC_LOG, "cat");

    assert_string_equal(reading_slices(log), fsync_slices);
    assert_string_equal(reading_arg(log, "Read level.pak", "file"), "Z:\\games\\level.pak");
    assert_string_equal(reading_arg(log, "Read level.pak", "bytes"), "4096");
    assert_string_equal(reading_arg(log, "Wait for 0x1c", "timeout_ms"), "1");
    assert_string_equal(reading_arg(log, "Wine log", "proton"), "1718000000 proton-9.0-2");
    assert_string_equal(reading_arg(log, "Wine log", "dxvk"), "v2.3.1");
    assert_string_equal(reading_arg(log, "Wine log", "vkd3d_proton"), "2.12.0");
    assert_string_equal(reading_arg(log, "Wine log", "helper_lines"), "1");
    assert_contains(log->messages, "read 27 of Wine's lines; skipped 10 of other output and 0");
}

static void ntsync_waits_end_in_every_way(void **state)
{
    struct reading *log = reading_add_filtered(NULL, SAMPLE("wine_log/ntsync.log"), "cat");

    assert_string_equal(reading_slices(log),
                        "Wine thread 012c: Set event 0x1c 200-200\n"
                        "Wine thread 0128: Wait for 0x1c 100-250 success <- 200\n"
                        "Wine thread 012c: Release semaphore 0x20 400-400\n"
                        "Wine thread 0128: Wait for any of 0x1c 0x20 300-450 success <- 400\n"
                        "Wine thread 0128: Wait for all of 0x1c 0x24 500-1550 timeout\n"
                        "Wine thread 0128: Wait for 0x24 1600-1650 abandoned\n"
                        "Wine thread 0128: Wait for 0x1c 1700-1750 apc\n"
                        "Wine thread 0128: Wait for 0x99 1800-1810 error\n"
                        "Wine thread 0128: Signal 0x1c 1900-1900\n"
                        "Wine thread 012c: Release mutex 0x24 2000-2000\n"
                        "Wine thread 0128: Wait for 0x24 1900-2000 unknown inferred <- 2000\n"
                        "Wine thread 012c: Wake thread 0128 2200-2200\n"
                        "Wine thread 0128: Wait on address 0x2332108 2110-2250 success <- 2200\n");
    assert_string_equal(reading_arg(log, "Wait on address 0x2332108", "timeout_ms"), "10");
    assert_string_equal(log->messages, "");
}

static void every_saved_form_gives_the_same_slices(void **state)
{
    static const char *const filters[] = {
        "sed s/fsync/esync/g",
        "sed 's/$/\\r/'",
        "sed 's/$/\\r\\r/'",
        "tr '\\n' '\\r'",
        "sed 's/$/ /'",
        "sed 's/^/    /'",
        "sed 's/^/[game] /'",
        "sed G",
        "head -c -1",
        "printf '\\357\\273\\277'; tail -n +9",
        "iconv -t UTF-16",
        "sed 's/ /\\xc2\\xa0/g'",
        "sed '1~2s/ /\\xe2\\x80\\xaf/2'",
        "sed 's/ /\\xc2\\xa0/g' | iconv -f UTF-8 -t UTF-16",
        "printf '\\376\\377'; iconv -t UTF-16BE",
        "gzip",
        "zstd",
        "xz",
        "gzip | xz | gzip",
        "iconv -t UTF-16 | gzip",
        "split -l 7 --filter=gzip",
        "sed 's/^100.0017/\\xff\\xfe\\x00 caf\\xe9\\n&/'",
        "sed 's/^100.0018/fps: 60&/'",
        "sed 's/^100.0019/100.001850:0124:0128:trace:fsync:fsync_set_ev&/'",
        "sed 's/^100.0020/0.001990:0124:0128:trace:fsync:fsync_set_event 0x8.\\n&/'",
        "head -c 3000000 /dev/zero | tr '\\0' x; echo; cat",
    };

    for (size_t i = 0; i < sizeof(filters) / sizeof(*filters); i++) {
        const char *slices = reading_slices(reading_add_filtered(NULL, FSYNC_LOG, filters[i]));
        if (strcmp(slices, fsync_slices) != 0)
            fail_test("after `%s`:\n%s", filters[i], slices);
    }
}

static void a_log_without_process_ids_is_read(void **state)
{
    assert_contains(reading_slices(reading_add_filtered(NULL, FSYNC_LOG, "sed 's/:0124:/:/'")),
                    "main: Wait for any of 0x1c 0x20 100-530 success <- 500\n");
}

static void torn_lines_are_counted(void **state)
{
    struct reading *log = reading_add_text(
        NULL, WAIT(100, 0128) "100.000150:0124:012c:trace:fsync:fsync_set_event 0x\n"
                              "100.000160:0124:012c:trace:fsync:fsync_set_event " SET(200, 012c)
                                  WOKEN(300, 0128));

    assert_contains(reading_slices(log), "100-300 success <- 200\n");
    assert_contains(log->messages, "and 2 damaged");
}

static void a_cut_archive_gives_the_lines_before_the_cut(void **state)
{
    struct reading *log = reading_add_filtered(NULL, FSYNC_LOG, "gzip | head -c -60");

    assert_true(log->ok);
    assert_contains(log->messages, "file: cut off at byte");
    assert_contains(reading_slices(log), "100-530 success <- 500\n");
}

static void a_log_without_times_names_the_channels_to_use(void **state)
{
    struct reading *log = reading_add_filtered(NULL, FSYNC_LOG, "sed 's/^100[.0-9]*://'");

    assert_false(log->ok);
    assert_contains(log->messages, "without times; run the game with WINEDEBUG=" WINE_CHANNELS);
}

static void tick_counts_are_marked_coarse(void **state)
{
    struct reading *log = reading_add_filtered(NULL, FSYNC_LOG, "sed 's/^\\(100....\\).../\\1/'");

    assert_string_equal(reading_arg(log, "Read level.pak", "coarse"), "1");
    assert_contains(reading_slices(log), "main/Wine log, coarse times: Wait for any of 0x1c 0x20 "
                                         "0-0 success inferred <- 0\n");
}

static void one_signal_ends_each_wait_for_a_manual_event(void **state)
{
    const char *slices =
        slices_of(WAIT(100, 0128) WAIT(110, 0130) SET(200, 012c) WOKEN(300, 0128) WOKEN(310, 0130));

    assert_contains(slices, "100-300 success <- 200\n");
    assert_contains(slices, "110-310 success <- 200\n");
}

static void each_release_of_a_semaphore_ends_one_wait(void **state)
{
    const char *slices = slices_of(WAIT(100, 0128) WAIT(110, 0130)
                                       LINE(200, 012c, "fsync_release_semaphore 0x4, 1, (nil).")
                                           LINE(250, 012c, "fsync_release_semaphore 0x4, 1, (nil).")
                                               WOKEN(300, 0128) WOKEN(310, 0130));

    assert_contains(slices, "100-300 success <- 200\n");
    assert_contains(slices, "110-310 success <- 250\n");
}

static void each_packet_of_a_port_ends_the_oldest_wait(void **state)
{
    const char *slices = slices_of(PORT_WAIT(100, 0128, -1) PORT_WAIT(110, 0130, -1) POST(200, 012c)
                                       POST(250, 012c) SET(300, 0130) SET(400, 0128));

    assert_contains(slices, "0128: Wait for 0x30 100-200 unknown inferred <- 200\n");
    assert_contains(slices, "0130: Wait for 0x30 110-250 unknown inferred <- 250\n");
}

static void a_packet_goes_to_the_thread_that_is_seen_to_wake(void **state)
{
    const char *slices =
        slices_of(PORT_WAIT(100, 0128, -1) PORT_WAIT(110, 0130, -1) POST(200, 012c) SET(300, 0130));

    assert_contains(slices, "0130: Wait for 0x30 110-200 unknown inferred <- 200\n");
    assert_contains(slices, "0128: Wait for 0x30 100-300 unknown unfinished\n");
}

static void packets_wait_in_their_port(void **state)
{
    const char *slices =
        slices_of(PORT_WAIT(050, 0128, 0) POST(100, 012c) POST(110, 012c) POST(120, 012c)
                      PORT_WAIT(200, 0128, -1)
                          LINE(300, 0128, "NtRemoveIoCompletionEx 0x30 0xa0 16 0xb0 (nil) 0")
                              PORT_WAIT(400, 0128, -1) POST(500, 012c));

    assert_contains(slices, "50-50 timeout\n");
    assert_contains(slices, "200-200 unknown inferred <- 100\n");
    assert_contains(slices, "300-300 unknown inferred <- 110\n");
    assert_contains(slices, "400-500 unknown inferred <- 500\n");
}

static void a_port_wait_ends_with_its_inner_wait_where_that_is_logged(void **state)
{
    assert_string_equal(
        slices_of(PORT_WAIT(100, 0128, -1) LINE(
            110, 0128, "NtWaitForSingleObject handle 0x44, alertable 0, timeout (infinite)")
                      POST(200, 012c) LINE(230, 0128, "NtWaitForSingleObject -> 0")),
        "Wine thread 012c: Post to port 0x30 200-200\n"
        "Wine thread 0128: Wait for 0x30 100-230 success <- 200\n");
}

static void a_signal_that_is_over_ends_no_wait(void **state)
{
    assert_contains(slices_of(SET(100, 012c) WAIT(200, 0128) WOKEN(300, 0128)), "success <- 100\n");
    assert_lacks(slices_of(SET(100, 012c) LINE(150, 012c, "fsync_reset_event 0x4.") WAIT(200, 0128)
                               WOKEN(300, 0128)),
                 "<-");
    assert_lacks(slices_of(SET(100, 012c) LINE(150, 012c, "fsync_close 0x4.") WAIT(200, 0128)
                               WOKEN(300, 0128)),
                 "<-");
}

static void a_handle_belongs_to_its_process_unless_fsync_shares_it(void **state)
{
    static const char other[] = "100.000200:0200:0204:trace:fsync:fsync_set_event 0x4.\n";
    static const char shared[] = LINE(
        050, 0128,
        "get_object Got shm index 7 for handle 0x4.") "100.000060:0200:0204:trace:fsync:get_object "
                                                      "Got shm index 7 for handle 0x4.\n";

    assert_lacks(slices_of(scratch_printf(WAIT(100, 0128) "%s" WOKEN(300, 0128), other)), "<-");
    assert_contains(
        slices_of(scratch_printf("%s" WAIT(100, 0128) "%s" WOKEN(300, 0128), shared, other)),
        "<- 200");
}

static void a_polling_loop_is_one_slice(void **state)
{
    struct reading *log = reading_add_text(NULL, POLL(100, 0128) POLL(200, 0128) POLL(300, 0128));

    assert_string_equal(reading_slices(log), "Wine thread 0128: Wait for 0x4 100-300 timeout\n");
    assert_string_equal(reading_arg(log, "Wait for 0x4", "polls"), "3");
}

static void a_call_on_two_channels_is_one_slice(void **state)
{
    assert_string_equal(
        slices_of(
            LINE(100, 0128, "NtWaitForSingleObject handle 0x4, alertable 0, timeout (infinite)")
                WAIT(101, 0128) LINE(200, 012c, "NtSetEvent handle 0x4, prev_state (nil)")
                    SET(201, 012c) WOKEN(300, 0128) LINE(301, 0128, "NtWaitForSingleObject -> 0")),
        "Wine thread 012c: Set event 0x4 200-200\n"
        "Wine thread 0128: Wait for 0x4 100-300 success <- 200\n");
}

static void a_long_log_loses_nothing_between_its_batches(void **state)
{
    static const char round[] = WAIT(100, 0128) SET(100, 012c) WOKEN(100, 0128);
    enum {
        ROUNDS = 30000
    };
    char *text = scratch_alloc(ROUNDS * sizeof(round)), *end = text;

    for (int i = 0; i < ROUNDS; i++)
        end = stpcpy(end, round);

    const struct timeline *timeline = &reading_add_text(NULL, text)->timeline;
    assert_int_equal(timeline->edges.count, ROUNDS);
    vec_foreach (edge, &timeline->edges)
        assert_int_equal(edge->to, edge->from + 1);
}

static void wineservers_own_lines_give_linux_ids(void **state)
{
    struct reading *log = reading_create();

    reading_add_thread(log, 501, "main");
    reading_add_text(log, "0128: init_thread( unix_tid=501, reply_fd=9 )\n" SET(100, 0128));
    assert_string_equal(reading_slices(log), "main: Set event 0x4 100-100\n");
}

/* On the wrong clock, the four signals would come from inside a Vulkan call. */
static struct reading *read_beside_capture(int64_t raw_ahead_ns, int64_t boottime_ahead_ns)
{
    struct reading *log = reading_create();
    thread_id thread = reading_add_thread(log, 501, "main");

    reading_add_clocks(log, raw_ahead_ns, boottime_ahead_ns);
    wine_ids_bind(&log->timeline, 0x124, 0x128, thread, 0);
    reading_add_call(log, thread, -151000, -149000);
    return reading_add_text(log, SET(100, 0128) SET(200, 0128) SET(300, 0128) SET(400, 0128));
}

static void the_clock_is_the_one_that_agrees_with_the_capture(void **state)
{
    assert_contains(reading_slices(read_beside_capture(5 * NS_PER_MS, 150 * NS_PER_MS)),
                    "main: Set event 0x4 -4900--4900\n");
    assert_contains(reading_slices(read_beside_capture(150 * NS_PER_MS, 7 * NS_PER_MS)),
                    "main: Set event 0x4 -6900--6900\n");
    assert_contains(reading_slices(read_beside_capture(-60ll * NS_PER_S, 0)),
                    "main: Set event 0x4 100-100\n");
}

static void a_clock_in_doubt_is_reported(void **state)
{
    struct reading *log = read_beside_capture(5 * NS_PER_MS, 50 * NS_PER_MS);

    assert_contains(log->messages,
                    "does not show which clock it is on; taking CLOCK_MONOTONIC_RAW");
    assert_contains(reading_slices(log), "-4900--4900 inferred\n");
    assert_contains(read_beside_capture(60ll * NS_PER_S, 70ll * NS_PER_S)->messages,
                    "from another run?");
}

/* Linux keeps 15 bytes of a name, and gives it to the threads that a thread makes. */
static void a_thread_without_its_wine_id_is_found_by_name(void **state)
{
    struct reading *log = reading_create();
    thread_id child = reading_add_thread(log, 502, "a-long-thread-n");
    thread_id parent = reading_add_thread(log, 501, "a-long-thread-n");
    const struct timeline *timeline = &log->timeline;

    reading_add_text(
        log, LINE(050, 0128, "NtSetInformationThread Thread renamed to L\"a-long-thread-name\"")
                 SET(100, 0128));
    assert_string_equal(strtab_get(&timeline->strings, timeline->threads.items[parent].name),
                        "a-long-thread-name");
    assert_null(wine_ids_of(timeline, child));
}

int main(int argc, char **argv)
{
    const struct CMUnitTest tests[] = {
        TEST(fsync_waits_end_in_every_way),
        TEST(ntsync_waits_end_in_every_way),
        TEST(every_saved_form_gives_the_same_slices),
        TEST(a_log_without_process_ids_is_read),
        TEST(torn_lines_are_counted),
        TEST(a_cut_archive_gives_the_lines_before_the_cut),
        TEST(a_log_without_times_names_the_channels_to_use),
        TEST(tick_counts_are_marked_coarse),
        TEST(one_signal_ends_each_wait_for_a_manual_event),
        TEST(each_release_of_a_semaphore_ends_one_wait),
        TEST(each_packet_of_a_port_ends_the_oldest_wait),
        TEST(a_packet_goes_to_the_thread_that_is_seen_to_wake),
        TEST(packets_wait_in_their_port),
        TEST(a_port_wait_ends_with_its_inner_wait_where_that_is_logged),
        TEST(a_signal_that_is_over_ends_no_wait),
        TEST(a_handle_belongs_to_its_process_unless_fsync_shares_it),
        TEST(a_polling_loop_is_one_slice),
        TEST(a_call_on_two_channels_is_one_slice),
        TEST(a_long_log_loses_nothing_between_its_batches),
        TEST(wineservers_own_lines_give_linux_ids),
        TEST(the_clock_is_the_one_that_agrees_with_the_capture),
        TEST(a_clock_in_doubt_is_reported),
        TEST(a_thread_without_its_wine_id_is_found_by_name),
    };

    return RUN_TESTS(tests, NULL);
}
