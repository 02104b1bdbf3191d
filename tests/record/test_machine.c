/* What a capture tells of the machine, with real rivals. */
#include "sampling.h"

#include <unistd.h>

#define READINGS "from counter c join counter_track t on t.id = track_id where"

static void await_ready(const struct process *process)
{
    char line[64];

    assert_true(read(process->socket, line, sizeof(line)) > 0);
}

/* The game says when it is there, and ends with its input. */
static struct process *start_recording(const char *const *wrapper, const char *const *arguments)
{
    struct command command = record_command("capture", join_lists(LIST("--no-verdict"), arguments));

    command.argv = join_lists(wrapper, command.argv);
    command.input = true;

    struct process *process = process_start(&command);
    await_ready(process);
    return process;
}

#define NO_WRAPPER LIST("env")
#define WAITING_GAME "./game", "spin", "100", "say", "ready", "await", "0"

static void release(struct process *process)
{
    assert_int_equal(write(process->socket, "\n", 1), 1);
    assert_int_equal(process_wait(process)->status, 0);
}

static double cpu_ms_of(struct trace *trace, const char *program)
{
    return trace_real(
        trace, "select ifnull(max(value), 0) / 1e6 " READINGS " name = 'CPU time of %s'", program);
}

static void copy_programs(void)
{
    SHELL("for name in game hog sleeper idler; do cp \"$1\" $name; done; cp /bin/sh builder",
          WORKLOAD);
}

static void rivals_are_named_and_the_game_is_none(void **state)
{
    copy_programs();
    struct process *idler = process_start(
        &(struct command){.argv = LIST("./idler", "say", "ready", "await", "0"), .input = true});
    struct process *sleeper = process_start(&(struct command){
        .argv = LIST("./sleeper", "spin", "100", "say", "ready", "await", "0", "spin", "200"),
        .input = true});
    await_ready(idler);
    await_ready(sleeper);

    struct process *recorder = start_recording(NO_WRAPPER, LIST(WAITING_GAME));
    SHELL("./hog spin 100 say swordfish; ./game nap 300; ./hog spin 100", "");
    release(sleeper);
    release(recorder);
    SHELL("\"$1\" pack capture -o packed.tar.gz; ! grep -ra -e swordfish -e idler capture", QPROF);

    struct trace *trace = convert(LIST("packed.tar.gz"), NULL);
    assert_between(cpu_ms_of(trace, "hog"), 140, 250);
    assert_between(cpu_ms_of(trace, "sleeper"), 150, 250);
    assert_true(cpu_ms_of(trace, "game") == 0);
    assert_true(trace_int(trace, "select count(*) " READINGS " name = 'major faults'") > 0);

    /* Its total is flat between its two runs. */
    assert_between(trace_real(trace,
                              "select max(span) / 1e6 from (select max(ts) - min(ts) span " READINGS
                              " name = 'CPU time of hog' group by value)"),
                   200, 1e6);
}

static void children_too_short_to_be_seen_count_for_their_family(void **state)
{
    copy_programs();
    struct process *recorder = start_recording(NO_WRAPPER, LIST(WAITING_GAME));
    SHELL("./builder -c 'for i in $(seq 100); do ./hog spin 3; done; ./idler nap 1200'", "");
    release(recorder);

    struct trace *trace = convert(LIST("capture"), NULL);
    assert_between(cpu_ms_of(trace, "hog") + cpu_ms_of(trace, "builder"), 200, 1500);
}

static void the_flight_recorder_keeps_only_the_rivals_that_it_saves(void **state)
{
    copy_programs();
    struct process *recorder = start_recording(NO_WRAPPER, LIST("--paused", WAITING_GAME));
    SHELL("./hog spin 100 nap 100; \"$1\" save capture; ./sleeper spin 100", QPROF);
    release(recorder);

    assert_between(cpu_ms_of(convert(LIST("capture"), NULL), "hog"), 70, 130);
    SHELL("! grep -ra sleeper capture", "");
}

static void without_sampling_threads_have_their_times_and_rivals_their_names(void **state)
{
    static const char total[] = "select max(value) / 1e6 from counter join thread_counter_track t "
                                "on t.id = track_id where name =";

    copy_programs();
    struct process *recorder =
        start_recording(LIST(TEST_PROGRAM("forbid_sampling")),
                        LIST("./game", "nap", "100", "share", "200", "say", "ready", "await", "0"));
    SHELL("./hog spin 100 nap 100", "");
    release(recorder);
    assert_contains(recorder->err, "sampling is forbidden");

    struct trace *trace = convert(LIST("capture"), NULL);
    assert_between(cpu_ms_of(trace, "hog"), 70, 130);
    assert_between(trace_real(trace, "%s 'running time'", total), 100, 260);
    assert_between(trace_real(trace, "%s 'waiting for a CPU'", total), 50, 1e6);
}

int main(int argc, char **argv)
{
    const struct CMUnitTest tests[] = {
        TEST(rivals_are_named_and_the_game_is_none),
        TEST(children_too_short_to_be_seen_count_for_their_family),
        TEST(the_flight_recorder_keeps_only_the_rivals_that_it_saves),
        TEST(without_sampling_threads_have_their_times_and_rivals_their_names),
    };

    return RUN_TESTS(tests, NULL);
}
