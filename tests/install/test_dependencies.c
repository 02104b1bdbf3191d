#include "support/test.h"

#include <signal.h>
#include <unistd.h>

#define SCENARIO(name, ...)                                                                        \
    trace_command(&(struct command){.argv = LIST(TEST_PROGRAM("sync"), name), __VA_ARGS__})
#define ARG(name) "extract_arg(arg_set_id, 'debug." name "')"
#define FLOWS "flow join slice a on a.id = slice_out join slice b on b.id = slice_in"

/* The names at the other end of the arrows into each slice that meets the condition, a row each. */
static const char *sources(struct trace *trace, const char *condition)
{
    return trace_text(
        trace,
        "select ifnull((select group_concat(name, ', ') from (select a.name from flow"
        " join slice a on a.id = slice_out where slice_in = s.id order by a.name)), '-')"
        " from slice s where %s order by ts",
        condition);
}

static void a_fence_wait_follows_the_batches_that_ended_it(void **state)
{
    struct trace *trace = SCENARIO("fences", .stack = *(enum stack *)*state);

    assert_string_equal(sources(trace, "name = 'vkWaitForFences'"), "fast\n-\nfast, slow");
    assert_string_equal(
        trace_text(trace, "select " ARG("result") ", " ARG("any") ", " ARG(
                              "fence_1") " from slice where name = 'vkWaitForFences' order by ts"),
        "VK_SUCCESS\t1\tfast fence\nVK_TIMEOUT\tNULL\tfast fence\nVK_SUCCESS\tNULL\tfast fence");
    assert_int_equal(trace_slices(trace, "name = 'vkResetFences' and " ARG("count") " = 2"), 1);
    assert_string_equal(sources(trace, "name = 'vkGetFenceStatus'"), "-");
    assert_string_equal(sources(trace, "name = 'vkDeviceWaitIdle'"), "slow");
}

static void a_wait_that_begins_before_the_submit_follows_that_submit(void **state)
{
    struct trace *trace = SCENARIO("wait-before-submit", .layers = LAYER_FAKE_GPU);

    assert_string_equal(sources(trace, "name = 'vkWaitForFences'"), "early\nlate");
    assert_int_equal(trace_int(trace, "select count(*) from thread where name = 'late submitter'"),
                     1);
}

/* A loop is cut where its thread loses the CPU, so there may be a few slices on a busy machine. */
static void a_polling_loop_is_one_slice(void **state)
{
    struct trace *trace = SCENARIO(*state, .layers = 0);
    const char *polls =
        "name in ('vkGetFenceStatus', 'vkWaitForFences', 'vkGetSemaphoreCounterValue')";
    double count = number_after(trace->program->out, "polls ");

    assert_true(count > 50);
    assert_int_equal(
        trace_int(trace, "select sum(ifnull(" ARG("polls") ", 1)) from slice where %s", polls),
        count);
    assert_between(trace_slices(trace, "%s", polls), 1, count / 20 < 300 ? count / 20 : 300);
    assert_int_equal(
        trace_int(trace, "select count(*) from " FLOWS " where a.name = 'polled' and b.%s", polls),
        1);
}

static void a_loop_that_is_held_up_stays_one_slice_and_names_what_ended_it(void **state)
{
    struct trace *trace = SCENARIO("poll-sleeps", .layers = 0);

    assert_between(trace_slices(trace, "name = 'vkGetFenceStatus'"), 1, 3);
    assert_int_equal(trace_slices(trace, ARG("changed") " = " ARG("fence")), 1);
}

static void a_timeline_wait_follows_the_first_signal_that_reaches_it(void **state)
{
    struct trace *trace = SCENARIO("timeline", .stack = *(enum stack *)*state);

    assert_string_equal(sources(trace, "category = 'gpu'"),
                        "vkQueueSubmit2\nvkQueueSubmit2, vkSignalSemaphore");
    assert_int_equal(
        trace_int(trace, "select extract_arg(a.arg_set_id, 'debug.semaphore_value') from " FLOWS
                         " where a.name = 'vkSignalSemaphore'"),
        10);
    assert_string_equal(sources(trace, "name = 'vkWaitSemaphores'"), "held\n-");

    assert_string_equal(
        trace_text(trace, "select name, " ARG("semaphore_value") ", " ARG(
                              "inferred") " from slice where category = 'gpu.wait'"),
        "wait for clock\t5\tNULL");
    assert_int_equal(
        trace_int(trace, "select ts + dur from slice where category = 'gpu.wait'"),
        trace_int(trace, "select max(ts) from slice where name = 'vkSignalSemaphore'"));
}

static void arrows_lead_across_queues_and_through_empty_batches(void **state)
{
    struct trace *trace = SCENARIO("across-queues", .layers = LAYER_FAKE_GPU,
                                   .env = LIST("FAKE_GPU_QUEUES=graphics,transfer"));

    assert_string_equal(
        trace_text(trace, "select a.name || ' > ' || b.name from " FLOWS
                          " where a.category glob 'gpu*' and b.category glob 'gpu*' order by 1"),
        "empty batch > after second\nfirst > after first\nsecond > empty batch\nupload > draw");
    assert_int_equal(
        trace_int(trace, "select ts + dur from slice where name = 'wait for uploaded'"),
        trace_int(trace, "select ts + dur from slice where name = 'upload'"));
    assert_string_equal(trace_text(trace,
                                   "select t.name from slice s join track t on t.id = track_id"
                                   " where s.name in ('draw', 'upload') order by 1"),
                        "GPU queue 0.0 (graphics)\nGPU queue 1.0 (streaming)");
    assert_string_equal(sources(trace, "name = 'vkQueueWaitIdle'"), "after first");
    assert_string_equal(sources(trace, "name = 'vkDeviceWaitIdle'"), "after second, empty batch");
}

static void reused_handles_never_join_the_wrong_pair(void **state)
{
    struct trace *trace = SCENARIO(
        "reuse", .env = LIST(("ASAN_OPTIONS=quarantine_size_mb=0:thread_local_quarantine_size_kb=0:"
                              "detect_leaks=0:verify_asan_link_order=0")));

    assert_true(number_after(trace->program->out, "reused ") > 0);
    assert_string_equal(
        trace_text(trace,
                   "select count(*), sum(a.name = ifnull(extract_arg(b.arg_set_id, 'debug.fence'),"
                   " extract_arg(b.arg_set_id, 'debug.semaphore'))) from " FLOWS
                   " where b.name in ('vkWaitForFences', 'vkWaitSemaphores')"),
        "80\t80");
}

static void each_alias_keeps_its_own_name(void **state)
{
    struct trace *trace = SCENARIO("aliases", .layers = 0);

    assert_string_equal(
        trace_text(trace, "select name from slice where name glob '*KHR' order by ts"),
        "vkQueueSubmit2KHR\nvkSignalSemaphoreKHR\nvkWaitSemaphoresKHR\nvkGetSemaphoreCounterValueKH"
        "R");
    assert_string_equal(sources(trace, "category = 'gpu'"), "vkQueueSubmit2KHR");
    assert_string_equal(sources(trace, "name = 'vkWaitSemaphoresKHR'"), "vkSignalSemaphoreKHR");
}

static void a_wait_for_queries_follows_the_batch_that_ran(void **state)
{
    assert_string_equal(sources(SCENARIO("queries", .layers = 0), "name = 'vkGetQueryPoolResults'"),
                        "measured");
}

static void a_sparse_bind_passes_a_signal_on(void **state)
{
    struct trace *trace = SCENARIO("sparse", .stack = STACK_CONDA);

    assert_string_equal(sources(trace, "name = 'sparse bind'"), "before, vkQueueBindSparse");
    assert_string_equal(sources(trace, "name = 'after'"), "sparse bind, vkQueueSubmit2");
}

static void a_signal_from_outside_is_marked_and_not_joined(void **state)
{
    struct trace *trace = SCENARIO("external", .layers = LAYER_FAKE_GPU);

    assert_string_equal(sources(trace, "name = 'guest'"), "vkQueueSubmit2");
    assert_string_equal(
        trace_text(
            trace,
            "select name, " ARG("semaphore_external") ", " ARG("inferred") " from slice where " ARG(
                "semaphore_external") " not null order by ts"),
        "wait for external semaphore\timported\t1\nvkSignalSemaphore\texported\tNULL");
}

static double counter_max(struct trace *trace, const char *name)
{
    return trace_real(trace,
                      "select max(value) from counter join track t on t.id = track_id"
                      " where t.name glob '%s'",
                      name);
}

static void memory_has_sizes_and_a_budget(void **state)
{
    struct trace *trace = SCENARIO("memory", .layers = LAYER_FAKE_GPU);

    assert_string_equal(
        trace_text(trace, "select name, " ARG(
                              "size") " >> 20 from slice"
                                      " where " ARG("memory") " = 'texture heap' order by ts"),
        "vkAllocateMemory\t64\nvkMapMemory\t63\nvkFreeMemory\t64");
    assert_between(counter_max(trace, "GPU heap 0 * used, MiB"), 64, 66);
    assert_true(counter_max(trace, "GPU heap 0 * budget, MiB") > 66);
}

static void counters_agree_with_the_slices(void **state)
{
    struct trace *trace = SCENARIO("across-queues", .layers = LAYER_FAKE_GPU,
                                   .env = LIST("FAKE_GPU_QUEUES=graphics*2"));
    double busy_ns =
        trace_real(trace, "select sum(value / 100 * (next - ts)) from (select value, ts, lead(ts)"
                          " over (order by ts) next from counter join track t on t.id = track_id"
                          " where t.name = 'GPU busy, %%')");

    /* Batches that overlap count once. */
    assert_between(busy_ns, trace_real(trace, "select max(dur) from slice where category = 'gpu'"),
                   trace_real(trace, "select sum(dur) + 10 from slice where category = 'gpu'"));
    assert_between(counter_max(trace, "GPU queue 0.0 * in flight"), 1, 2);
    assert_int_equal(
        trace_int(trace, "select cast(value as int) from counter join track t on t.id = track_id"
                         " where t.name glob 'GPU queue 0.0 * in flight' order by ts desc limit 1"),
        0);
}

static void frames_count_on_through_a_windows_swapchains(void **state)
{
    struct trace *trace =
        trace_command(&(struct command){.argv = LIST(TEST_PROGRAM("present"), "waits"),
                                        .stack = STACK_CONDA,
                                        .layers = LAYER_FAKE_GPU});

    assert_string_equal(trace_text(trace,
                                   "select group_concat(name || ' ' || " ARG(
                                       "present_mode") ")"
                                                       " from slice where category = 'frame'"),
                        "Frame 0 FIFO,Frame 1 FIFO,Frame 2 FIFO,Frame 3 MAILBOX,Frame 4 MAILBOX");
    assert_int_equal(
        trace_int(trace, "select count(*) from slice f join slice p on f.ts + f.dur = p.ts + p.dur"
                         " where f.category = 'frame' and p.name = 'vkQueuePresentKHR'"),
        5);
    assert_int_equal(trace_int(trace, "select count(*) from slice f join counter c using (ts)"
                                      " where category = 'frame' and abs(value * 1e6 - dur) < 1"),
                     4);
    assert_int_equal(trace_slices(trace, "name = 'vkCreateSwapchainKHR' and " ARG("width") " = 64"),
                     2);
    assert_string_equal(trace_text(trace,
                                   "select a.name, b.name, count(*) from " FLOWS
                                   " where a.name glob '*KHR' or b.name glob '*KHR' group by 1, 2"),
                        "batch\tvkQueuePresentKHR\t5\nvkAcquireNextImageKHR\tbatch\t5\nvkQueuePrese"
                        "ntKHR\tvkWaitForPresentKHR\t5");
    assert_int_equal(trace_int(trace, "select count(*) from " FLOWS
                                      " where b.name = 'vkWaitForPresentKHR' and"
                                      " extract_arg(a.arg_set_id, 'debug.present_id') = "
                                      "extract_arg(b.arg_set_id, 'debug.present_id')"),
                     5);
}

static void a_freeze_shows_what_never_returned(void **state)
{
    const char *capture = scratch_path("capture");
    struct process *game = process_start(
        &(struct command){.argv = LIST(TEST_PROGRAM("sync"), "freeze"), .capture = capture});

    process_await_output(game, "frozen");
    trace_await(game, capture, ARG("unfinished") " and dur > 1e8", 3);
    process_signal(game, SIGKILL);
    process_wait(game);

    struct trace *trace = trace_convert(capture);
    assert_string_equal(trace_text(trace, "select name from slice where " ARG(
                                              "unfinished") " and dur > 1e8 order by 1"),
                        "stuck (never finished)\nvkWaitForFences\nwait for forgotten");
}

int main(int argc, char **argv)
{
    static const enum stack debian = STACK_DEBIAN, conda = STACK_CONDA;
    const struct CMUnitTest tests[] = {
        TEST_WITH(a_fence_wait_follows_the_batches_that_ended_it, "lavapipe 22", &debian),
        TEST_WITH(a_fence_wait_follows_the_batches_that_ended_it, "lavapipe 26", &conda),
        TEST(a_wait_that_begins_before_the_submit_follows_that_submit),
        TEST_WITH(a_polling_loop_is_one_slice, "status", "poll-status"),
        TEST_WITH(a_polling_loop_is_one_slice, "short waits", "poll-short-wait"),
        TEST_WITH(a_polling_loop_is_one_slice, "counter", "poll-counter"),
        TEST_WITH(a_polling_loop_is_one_slice, "two entry points", "poll-turns"),
        TEST(a_loop_that_is_held_up_stays_one_slice_and_names_what_ended_it),
        TEST_WITH(a_timeline_wait_follows_the_first_signal_that_reaches_it, "lavapipe 22", &debian),
        TEST_WITH(a_timeline_wait_follows_the_first_signal_that_reaches_it, "lavapipe 26", &conda),
        TEST(arrows_lead_across_queues_and_through_empty_batches),
        TEST(reused_handles_never_join_the_wrong_pair),
        TEST(each_alias_keeps_its_own_name),
        TEST(a_wait_for_queries_follows_the_batch_that_ran),
        TEST(a_sparse_bind_passes_a_signal_on),
        TEST(a_signal_from_outside_is_marked_and_not_joined),
        TEST(memory_has_sizes_and_a_budget),
        TEST(counters_agree_with_the_slices),
        TEST(frames_count_on_through_a_windows_swapchains),
        TEST(a_freeze_shows_what_never_returned),
    };

    return RUN_TESTS(tests, NULL);
}
