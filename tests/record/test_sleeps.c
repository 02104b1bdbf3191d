/* Why a thread was not running, as an ordinary user can record it. */
#include "sampling.h"

static struct trace *trace;

static int record_waits(void **state)
{
    trace = convert(LIST(record(LIST("--", WORKLOAD, "waits", "400", "stale", "300", "alternate",
                                     "30", "doze", "300", "share", "150", "objects", "300"))),
                    NULL);
    return 0;
}

static const char *sleep_in(struct trace *in, const char *function)
{
    return trace_text(in,
                      "select cause, syscall, substr(file, -10) from sleep where stack glob "
                      "'*;%s;*' order by dur desc limit 1",
                      function);
}

static void assert_causes(struct trace *in)
{
    assert_string_equal(sleep_in(in, "wait_for_pipe"), "pipe\tread\tNULL");
    assert_string_equal(sleep_in(in, "wait_in_poll"), "poll\tpoll\tNULL");
    assert_string_equal(sleep_in(in, "wait_for_file"), "file\tflock\t/level.pak");
    assert_string_equal(sleep_in(in, "touch;wait_for_page"), "page fault\tNULL\tNULL");
    assert_string_equal(sleep_in(in, "nap;wait_in_every_way;main;*;_start"),
                        "timer\tclock_nanosleep\tNULL");
}

static const char *wait_in(struct trace *in, const char *function)
{
    return trace_text(
        in,
        "select cause, untimed, owner = (select tid from thread where is_main_thread and tid > 0) "
        "from sleep where stack glob '*;%s;*' order by dur desc limit 1",
        function);
}

static void assert_objects(struct trace *in)
{
    const char *count =
        "select count(distinct tid), count(distinct object) from sleep where object and";

    assert_string_equal(wait_in(in, "wait_for_mutex"), "futex\t1\t1");
    assert_string_equal(wait_in(in, "read_event"), "pipe\tNULL\tNULL");
    assert_string_equal(wait_in(in, "poll_event"), "pipe\t1\tNULL");
    assert_string_equal(wait_in(in, "epoll_event"), "poll\t1\tNULL");
    assert_string_equal(wait_in(in, "select_event_for_a_minute"), "poll\tNULL\tNULL");
    assert_string_equal(wait_in(in, "read_timer"), "timer\tNULL\tNULL");
    assert_string_equal(trace_text(in, "%s stack glob '*;wait_for_mutex;*'", count), "2\t1");
    assert_string_equal(trace_text(in,
                                   "%s (stack glob '*;read_event;*' or stack glob '*;poll_event;*' "
                                   "or stack glob '*;wait_for_mutex;*')",
                                   count),
                        "4\t2");
}

static void a_sleep_says_what_it_is_on_and_who_holds_that(void **state)
{
    assert_objects(trace);
}

static void a_sleep_has_its_stack_and_its_cause(void **state)
{
    assert_causes(trace);
}

static void a_32_bit_sleep_has_them_too(void **state)
{
    struct trace *trace32 = convert(
        LIST(record(LIST("--", WORKLOAD_32, "waits", "400", "thread", "200", "objects", "300"))),
        NULL);

    assert_causes(trace32);
    assert_objects(trace32);
    assert_string_equal(sleep_in(trace32, "in_thread"), "futex\tfutex\tNULL");
    assert_true(trace_slices(trace32,
                             "extract_arg(arg_set_id, 'debug.untimed') and "
                             "extract_arg(arg_set_id, 'debug.stack') glob '*in_thread*'") > 0);
}

static void a_sleep_is_a_thread_state_of_its_length_with_no_sample_slice(void **state)
{
    const char *nap = "(select * from sleep where stack glob '*;nap;wait_in_every_way;*') nap";

    assert_true(trace_int(trace, "select dur from %s", nap) > 300e6);
    assert_string_equal(trace_text(trace,
                                   "select state from thread_state s join thread using (utid) "
                                   "join %s using (ts, dur) where thread.is_main_thread",
                                   nap),
                        "S");
    assert_int_equal(
        trace_int(trace,
                  "select count(*) from slice s, %s where category = 'sample' and "
                  "s.name = 'main' and s.ts < nap.ts + nap.dur and s.ts + s.dur > nap.ts",
                  nap),
        0);
}

static void stale_return_addresses_are_not_callers(void **state)
{
    assert_string_equal(sleep_in(trace, "nap;nap_in_grown_frame;nap_over_stale_frames;main"),
                        "timer\tclock_nanosleep\tNULL");
    assert_string_equal(sleep_in(trace, "nap;nap_in_fixed_frame;nap_over_stale_frames;main"),
                        "timer\tclock_nanosleep\tNULL");
}

/* A short nap that was given the next one's stack would be a long nap of under 20 ms. */
static void a_stack_is_kept_only_if_the_thread_had_not_run(void **state)
{
    const char *from = "from sleep where stack glob '*;long_nap;*'";

    assert_between(trace_int(trace, "select count(*) %s", from), 1, 30);
    assert_true(trace_int(trace, "select min(dur) %s", from) > 10e6);
}

static void some_of_many_short_sleeps_are_read(void **state)
{
    assert_true(trace_int(trace, "select count(*) from sleep where dur < 3e6 and stack glob "
                                 "'*;doze;main;*'") > 0);
}

static void of_many_workers_the_odd_sleep_is_read_and_few_of_the_usual(void **state)
{
    struct trace *pool = convert(LIST(record(LIST("--", WORKLOAD, "pool", "32"))), NULL);
    int64_t all =
        trace_int(pool, "select count(*) from thread_state where state = 'S' and dur > 5e6");

    assert_string_equal(trace_text(pool, "select count(*), min(dur) > 250e6 from sleep where stack "
                                         "glob '*;wait_for_asset;take_jobs;*'"),
                        "1\t1");
    assert_between(
        trace_int(pool, "select count(*) from sleep where stack glob '*;wait_for_job;*'"), 32,
        (double)all / 2);
}

static void a_thread_that_shares_its_cpu_is_preempted_not_asleep(void **state)
{
    const char *sum = "select ifnull(sum(dur), 0) from thread_state join thread using (utid) "
                      "where name = 'rival' and dur > 0 and state =";

    assert_true(trace_int(trace, "%s 'Running'", sum) > 145e6);
    assert_true(trace_int(trace, "%s 'R+'", sum) > 50e6);
    assert_true(trace_int(trace, "%s 'S'", sum) < trace_int(trace, "%s 'R+'", sum) / 2);
    assert_int_equal(trace_int(trace, "select count(distinct cpu) from sched join thread using "
                                      "(utid) where name = 'rival'"),
                     1);
}

/* The tracepoint is found through tracefs, which is mounted in a namespace of the test's own. */
static void with_privileges_a_sleep_names_its_waker(void **state)
{
    static const char mount[] = "[ -d /sys/kernel/tracing/events ] || "
                                "mount -t tracefs none /sys/kernel/tracing && exec \"$@\"";

    if (run(&(struct command){.argv = LIST("unshare", "-m", "sh", "-c", mount, "sh", "true")})
            ->status)
        skip();
    run_ok(&(struct command){.argv = LIST("unshare", "-m", "sh", "-c", mount, "sh", QPROF, "record",
                                          "-o", "capture", "--", WORKLOAD, "thread", "200")});
    struct trace *woken = convert(LIST("capture"), NULL);

    assert_int_equal(trace_int(woken,
                               "select extract_arg(arg_set_id, 'debug.waker_tid') from slice "
                               "where category = 'sleep' order by dur desc limit 1"),
                     trace_int(woken, "select tid from thread where name = 'worker'"));
}

int main(int argc, char **argv)
{
    const struct CMUnitTest tests[] = {
        TEST(a_sleep_has_its_stack_and_its_cause),
        TEST(a_sleep_says_what_it_is_on_and_who_holds_that),
        TEST(a_32_bit_sleep_has_them_too),
        TEST(a_sleep_is_a_thread_state_of_its_length_with_no_sample_slice),
        TEST(stale_return_addresses_are_not_callers),
        TEST(a_stack_is_kept_only_if_the_thread_had_not_run),
        TEST(some_of_many_short_sleeps_are_read),
        TEST(of_many_workers_the_odd_sleep_is_read_and_few_of_the_usual),
        TEST(a_thread_that_shares_its_cpu_is_preempted_not_asleep),
        TEST(with_privileges_a_sleep_names_its_waker),
    };

    return RUN_TESTS(tests, record_waits);
}
