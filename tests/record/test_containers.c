/* Programs with files and ids of their own, as under Steam and Flatpak. */
#include "sampling.h"

#define CONTAINER "bwrap --dev-bind / / --unshare-pid --proc /proc"

static void a_path_means_the_containers_file_and_not_the_hosts(void **state)
{
    SHELL("mkdir game inside; cp \"$2\" game/program; cp \"$1\" inside/program; cd inside;"
          "objcopy --only-keep-debug program program.debug;"
          "objcopy --strip-all --add-gnu-debuglink=program.debug program",
          WORKLOAD, TEST_PROGRAM("workload_shifted"));
    const char *capture =
        record(LIST("--", "sh", "-c",
                    (CONTAINER " --bind inside \"$PWD/game\" \"$PWD/game/program\" spin 200")));
    struct trace *trace = convert(LIST(capture), NULL);

    assert_stacks(trace, "leaf", ";_start;*;main;spin;middle;leaf;*");
    assert_lacks(trace->warnings, "not the file that was recorded");
}

/* Both are process 2 to themselves. */
static void vulkan_calls_and_samples_share_threads_across_pid_namespaces(void **state)
{
    const char *capture = scratch_path("capture");
    struct command command = record_command(
        capture, LIST("--", "sh", "-c",
                      (CONTAINER " \"$0\" --frames 30 & " CONTAINER " \"$0\" --frames 30; wait"),
                      QPROF_DEMO));

    command.env = NULL;
    command.display = true;
    run_ok(&command);
    SHELL("test -e \"$1/2.qprof\" && test -e \"$1/2-1.qprof\"", capture);

    struct trace *trace = convert(LIST(capture), NULL);
    assert_string_equal(
        trace_text(trace, "select count(*), tid in (select tid from sample) from slice "
                          "join thread_track on track_id = thread_track.id join thread "
                          "using (utid) where slice.name = 'vkQueuePresentKHR' group by tid"),
        "30\t1\n30\t1");
    assert_int_equal(trace_int(trace, "select count(*) from thread where tid between 1 and 20"), 0);
}

int main(int argc, char **argv)
{
    const struct CMUnitTest tests[] = {
        TEST(a_path_means_the_containers_file_and_not_the_hosts),
        TEST(vulkan_calls_and_samples_share_threads_across_pid_namespaces),
    };

    return RUN_TESTS(tests, NULL);
}
