/* The sampler where locked memory, descriptors or time are short. */
#include "sampling.h"

#include <unistd.h>

#define AWAIT_IDLE_RECORDER "until grep -q '^State:.S' /proc/$PPID/status; do :; done; "
/* The kernel tells of a ring's losses with the next record that it puts there. */
#define STAY_ON_ONE_CPU "taskset -pc $(cut -d' ' -f39 /proc/$$/stat) $$; "

static struct process *record_under(const char *limit, const char *const *arguments)
{
    struct command command = record_command("capture", arguments);

    command.argv = join_lists(LIST("prlimit", limit), command.argv);
    return run_ok(&command);
}

/* The limit at which each of this machine's CPUs gets what one of `cpu_count` gets of 8 MiB. */
static const char *memlock_as_with(long cpu_count)
{
    return scratch_printf("--memlock=%ld", (8 << 20) / cpu_count * sysconf(_SC_NPROCESSORS_ONLN));
}

/* The recorder is stopped while the program runs for 24 ms, which rings of 16 ms would not hold. */
static void rings_outlast_a_late_drain_on_many_cpus(void **state)
{
    for (long cpu_count = 8; cpu_count <= 32; cpu_count *= 2) {
        SHELL("rm -rf capture", "");
        struct process *process =
            record_under(memlock_as_with(cpu_count),
                         LIST("--", "sh", "-c",
                              AWAIT_IDLE_RECORDER
                              "kill -STOP $PPID; \"$0\" huge 24; kill -CONT $PPID; \"$0\" large 60",
                              WORKLOAD));

        assert_lacks(process->err, "lost");
        assert_stacks(convert(LIST("capture"), NULL), "large_frame", ";_start;*;main;*");
    }
}

static void samples_that_overflow_push_no_switches_out(void **state)
{
    struct process *process = record_under(
        memlock_as_with(16),
        LIST("--", "sh", "-c",
             STAY_ON_ONE_CPU "kill -STOP $PPID; \"$0\" spin 300 nap 500 thread 50 nap 500; "
                             "kill -CONT $PPID;" AWAIT_IDLE_RECORDER "\"$0\" share 50",
             WORKLOAD));
    struct trace *trace = convert(LIST("capture"), NULL);

    assert_contains(process->err, "the unwinder fell ");
    assert_contains(process->err, "events were lost");
    assert_true(trace_count(trace, "lost") > 0);
    assert_int_equal(trace_int(trace, "select count(*) from thread_state where state = 'N'"), 0);
    assert_int_equal(trace_int(trace, "select count(*) from thread where name = 'worker'"), 1);
}

static struct process *attach_to_crowd(const char *limit)
{
    struct process *game = process_start(
        &(struct command){.argv = LIST(WORKLOAD, "crowd", "300", "say", "ready", "spin", "60000"),
                          .unprivileged = true});

    process_await_output(game, "ready");
    struct process *recorder =
        record_under(limit, LIST("--duration", "500ms", "-p", scratch_printf("%d", game->pid)));
    struct trace *trace = convert(LIST("capture"), NULL);

    assert_stacks(trace, "leaf", ";_start;*;main;spin;*");
    assert_true(trace_real(trace, "select max(ts) - min(ts) from sample") > 2e8);
    return recorder;
}

static void with_few_descriptors_the_busiest_threads_are_sampled(void **state)
{
    assert_contains(attach_to_crowd("--nofile=256")->err, "of its 301 threads; for all, raise");
}

static void with_one_descriptor_for_each_thread_and_cpu_all_are_sampled(void **state)
{
    const char *limit = scratch_printf("--nofile=%ld", 410 * sysconf(_SC_NPROCESSORS_CONF));

    assert_lacks(attach_to_crowd(limit)->err, "ulimit -n");
}

static void threads_that_end_within_a_period_are_sampled(void **state)
{
    const char *capture = record(LIST("--", WORKLOAD, "jobs", "400", "spin", "200"));
    const char *weights = SHELL("perf script -f -i \"$1/perf.data\" -F period,pid,tid | awk '"
                                "{split($1, id, \"/\"); ms[id[1] == id[2]] += $2 / 1e6}"
                                "END {print \"jobs\", ms[0] + 0, \"main\", ms[1] + 0}'",
                                capture)
                              ->out;

    assert_between(number_after(weights, "jobs "), 150, 600);
    assert_between(number_after(weights, "main "), 80, 400);
    assert_share(convert(LIST(capture), NULL), "short_job", ";*;start_thread;short_job;*", 0.99);
}

int main(int argc, char **argv)
{
    const struct CMUnitTest tests[] = {
        TEST(rings_outlast_a_late_drain_on_many_cpus),
        TEST(samples_that_overflow_push_no_switches_out),
        TEST(with_few_descriptors_the_busiest_threads_are_sampled),
        TEST(with_one_descriptor_for_each_thread_and_cpu_all_are_sampled),
        TEST(threads_that_end_within_a_period_are_sampled),
    };

    return RUN_TESTS(tests, NULL);
}
