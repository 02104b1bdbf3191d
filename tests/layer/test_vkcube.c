/* The main job: `qprof record -- vkcube`, as an ordinary user, gives one timeline. */
#include "support/test.h"

#define FRAMES 300
#define BATCHES (FRAMES + 1) /* one more loads the texture */

static struct trace *trace;

static int record_vkcube(void **state)
{
    run_ok(&(struct command){
        .argv = LIST(QPROF, "record", "-o", "capture", "--", "vkcube", "--c", "300"),
        .env = LIST("XDG_DATA_DIRS"),
        .display = true,
        .foreign = true,
        .unprivileged = true,
    });
    trace = trace_convert(scratch_path("capture"));
    return 0;
}

static void each_present_ends_a_frame(void **state)
{
    assert_int_equal(trace_count(trace, "frame"), FRAMES);
    assert_int_equal(trace_int(trace, "select count(*) from slice frame join slice present on "
                                      "frame.ts + frame.dur = present.ts + present.dur where "
                                      "frame.category = 'frame' and present.name = "
                                      "'vkQueuePresentKHR'"),
                     FRAMES);
}

static void calls_are_on_the_thread_that_made_them(void **state)
{
    assert_string_equal(
        trace_text(trace, "select slice.name, count(*) from slice join thread_track on "
                          "thread_track.id = track_id join thread using (utid) join process using "
                          "(upid) where category = 'vulkan' and tid = pid and thread.name = "
                          "'vkcube' and slice.name in ('vkAcquireNextImageKHR', 'vkQueueSubmit', "
                          "'vkQueuePresentKHR') group by 1 order by 1"),
        "vkAcquireNextImageKHR\t300\nvkQueuePresentKHR\t300\nvkQueueSubmit\t301");
    assert_true(trace_slices(trace, "name = 'vkWaitForFences'") >= FRAMES);
}

static void a_flow_leads_from_each_submit_to_its_batch(void **state)
{
    assert_int_equal(trace_slices(trace, "category = 'gpu' and dur > 0"), BATCHES);
    assert_string_equal(
        trace_text(trace,
                   "select count(distinct submit.id), count(distinct batch.id), count(*) from "
                   "flow join slice submit on submit.id = slice_out join slice batch on "
                   "batch.id = slice_in where submit.name = 'vkQueueSubmit' and "
                   "batch.category = 'gpu' and batch.ts >= submit.ts"),
        "301\t301\t301");
}

static void samples_have_named_stacks(void **state)
{
    int64_t samples = trace_int(trace, "select count(*) from perf_sample");

    assert_true(samples >= 100);
    assert_int_equal(trace_int(trace, "select count(callsite_id) from perf_sample"), samples);

    /* Debian strips vkcube and lavapipe, but these export their functions. */
    assert_true(trace_int(trace,
                          "select count(*) from stack_profile_frame frame join "
                          "stack_profile_mapping mapping on mapping.id = frame.mapping where "
                          "mapping.name glob '*libLLVM*' and frame.name glob 'llvm::*'") > 0);
}

/* lavapipe's rasterizer threads are the GPU, and work only while it runs a batch. Going to sleep
 * takes about 2% of their time, which by chance can be 6% of so few samples. */
static void samples_and_batches_are_on_one_clock(void **state)
{
    static const char samples[] = "select count(*) from perf_sample join thread using (utid) where "
                                  "name glob 'llvmpipe-*'";
    int64_t total = trace_int(trace, "%s", samples);
    int64_t inside = trace_int(trace,
                               "%s and exists (select 1 from slice where category = 'gpu' and "
                               "perf_sample.ts between slice.ts and slice.ts + dur)",
                               samples);

    print_message("%lld of %lld samples lie inside a batch\n", (long long)inside, (long long)total);
    assert_true(total >= 20);
    assert_between(inside, 0.9 * (double)total, total);
}

int main(int argc, char **argv)
{
    const struct CMUnitTest tests[] = {
        TEST(each_present_ends_a_frame),
        TEST(calls_are_on_the_thread_that_made_them),
        TEST(a_flow_leads_from_each_submit_to_its_batch),
        TEST(samples_have_named_stacks),
        TEST(samples_and_batches_are_on_one_clock),
    };

    return RUN_TESTS(tests, record_vkcube);
}
