/* Eight threads submit at once. .ci/run runs this under ThreadSanitizer too. */
#include "support/test.h"

#define THREADS(scenario) LIST(TEST_PROGRAM("threads"), scenario)

static void assert_all_recorded(struct trace *trace)
{
    assert_string_equal(
        trace_text(trace, "select count(distinct tid), count(*), min(thread.name) from slice join "
                          "thread_track on thread_track.id = track_id join thread using (utid) "
                          "where slice.name = 'vkQueueSubmit'"),
        "8\t1600\tsubmitter");
    assert_int_equal(trace_count(trace, "gpu"), 1600);
    assert_int_equal(trace_count(trace, "gpu.label"), 1600);
    assert_int_equal(trace_count(trace, "lost"), 0);
}

static void threads_with_a_queue_each_lose_nothing(void **state)
{
    assert_all_recorded(trace_command(&(struct command){
        .argv = THREADS("own-queues"),
        .env = LIST("FAKE_GPU_QUEUES=graphics*8"),
        .layers = LAYER_FAKE_GPU,
    }));
}

static void threads_that_take_turns_at_one_queue_lose_nothing(void **state)
{
    assert_all_recorded(trace_command(&(struct command){.argv = THREADS("locked-queue")}));
}

static void threads_on_an_internally_synchronized_queue_lose_nothing(void **state)
{
    assert_all_recorded(trace_command(&(struct command){
        .argv = THREADS("internally-synchronized-queue"), .layers = LAYER_FAKE_GPU}));
}

int main(int argc, char **argv)
{
    const struct CMUnitTest tests[] = {
        TEST(threads_with_a_queue_each_lose_nothing),
        TEST(threads_that_take_turns_at_one_queue_lose_nothing),
        TEST(threads_on_an_internally_synchronized_queue_lose_nothing),
    };

    return RUN_TESTS(tests, NULL);
}
