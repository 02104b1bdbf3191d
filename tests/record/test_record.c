/* `qprof record` as a command, and the capture that it leaves. */
#include "sampling.h"

#include <fcntl.h>
#include <signal.h>
#include <stdlib.h>
#include <sys/socket.h>
#include <sys/stat.h>
#include <unistd.h>

static struct process *start_record(const char *const *arguments)
{
    struct command command = record_command(scratch_path("capture"), arguments);

    return process_start(&command);
}

static void await_error(struct process *process, const char *text)
{
    while (!strstr(scratch_read(process->err_path, NULL), text)) {
        assert_true(process_is_running(process));
        usleep(10000);
    }
}

static void vkcube_has_frames_gpu_work_and_samples_on_one_clock(void **state)
{
    struct command command =
        record_command(scratch_path("capture"), LIST("--", "vkcube", "--c", "60"));

    /* qprof must find its own layer. */
    command.env = LIST("XDG_DATA_DIRS");
    command.display = command.foreign = true;
    run_ok(&command);
    struct trace *trace = convert(LIST("capture"), NULL);

    assert_int_equal(trace_count(trace, "frame"), 60);
    assert_int_equal(trace_count(trace, "gpu"), 61);
    assert_true(
        samples_in(trace, "*;__libc_start_main;*;vkEnumerateInstanceExtensionProperties;*") > 0);
    const char *shading = "select count(*) from sample where thread glob 'llvmpipe-*'";
    assert_true(trace_int(trace,
                          "%s and exists (select 1 from slice s where category = 'gpu' and "
                          "sample.ts between s.ts and s.ts + s.dur)",
                          shading) > trace_int(trace, "%s", shading) * 3 / 4);
}

static void compile_time_belongs_to_the_pipeline(void **state)
{
    struct command command =
        record_command(scratch_path("capture"), LIST("-F", "10000", "--stack-size", "16384", "--",
                                                     QPROF_DEMO, "--frames", "3"));

    command.env = NULL;
    command.display = true;
    run_ok(&command);
    struct trace *trace = convert(LIST("capture"), NULL);
    const char *calls = "slice s join thread_track t on t.id = track_id join thread using (utid) "
                        "join sample using (tid) where s.name = 'vkCreateGraphicsPipelines' and "
                        "sample.ts > s.ts and sample.ts < s.ts + s.dur";
    const char *frame = "instr(stack, ';' || extract_arg(s.arg_set_id, 'debug.name') || ';')";

    assert_int_equal(trace_int(trace, "select count(*) from %s and not %s", calls, frame), 0);
    assert_true(trace_int(trace,
                          "select count(*) from %s and instr(stack, ';main;') between 1 and "
                          "%s and instr(stack, ';libvulkan_lvp.so') > %s",
                          calls, frame, frame) > 0);
}

static void the_programs_output_and_status_are_its_own(void **state)
{
    struct process *process =
        process_wait(start_record(LIST("--", WORKLOAD, "say", "hi", "exit", "7")));

    assert_int_equal(process->status, 7);
    assert_string_equal(process->out, "hi\n");
}

static void a_crash_leaves_a_capture(void **state)
{
    struct process *process =
        process_wait(start_record(LIST("--", WORKLOAD, "spin", "60", "crash", "11")));

    assert_int_equal(process->status, 128 + SIGSEGV);
    assert_stacks(convert(LIST("capture"), NULL), "leaf", ";_start;*;main;spin;*");
}

static void ctrl_c_leaves_a_capture(void **state)
{
    struct process *process =
        start_record(LIST("--", WORKLOAD, "spin", "60", "say", "ready", "nap", "100000"));

    process_await_output(process, "ready");
    process_signal_group(process, SIGINT);
    assert_int_equal(process_wait(process)->status, 128 + SIGINT);
    struct trace *trace = convert(LIST("capture"), NULL);
    assert_stacks(trace, "leaf", ";_start;*;main;spin;*");
    assert_string_equal(trace->warnings, "");
}

static void a_running_or_killed_recorder_has_a_capture_that_stands_alone(void **state)
{
    SHELL("cp \"$1\" game", WORKLOAD);
    struct process *process = start_record(LIST("--", "./game", "spin", "100000"));

    SHELL("until [ -n \"$(find capture -name perf.data -size +20k)\" ] &&"
          "  grep -q leaf capture/record.notes; do sleep 0.05; done;"
          "rm game; \"$1\" pack capture -o early.tar.gz",
          QPROF);
    process_signal_group(process, SIGKILL);
    process_wait(process);
    assert_stacks(convert(LIST("early.tar.gz"), NULL), "leaf", ";_start;*;main;spin;leaf;*");

    struct trace *trace = convert(LIST("capture"), NULL);
    assert_stacks(trace, "leaf", ";_start;*;main;spin;leaf;*");
    assert_contains(trace->warnings, "record.notes: cut off");
}

static void where_sampling_is_forbidden_the_vulkan_side_is_still_recorded(void **state)
{
    struct process *process = run_ok(&(struct command){
        .argv = LIST(TEST_PROGRAM("forbid_sampling"), QPROF, "record", "-o", "capture", "--",
                     TEST_PROGRAM("submit"), "5"),
    });

    assert_contains(process->err, "sudo sysctl kernel.perf_event_paranoid=2");
    assert_int_equal(trace_count(trace_convert("capture"), "gpu"), 5);
}

static void mistakes_are_explained_and_spoil_nothing(void **state)
{
    struct process *process = process_wait(start_record(LIST("--", "./no-such-game")));

    assert_int_equal(process->status, 127);
    assert_contains(process->err, "./no-such-game: cannot run: No such file");
    assert_int_equal(access(scratch_path("capture"), F_OK), -1);
    assert_int_equal(process_wait(start_record(LIST("-F", "fast", "--", "true")))->status, 2);
    assert_contains(process_wait(start_record(LIST("-p", "2147483647")))->err, "no such process");
}

static void a_second_launch_gets_a_folder_of_its_own(void **state)
{
    assert_int_equal(process_wait(start_record(LIST("--", "true")))->status, 0);
    SHELL("cp -r capture first", "");
    struct process *process = process_wait(start_record(LIST("--", WORKLOAD, "spin", "60")));
    const char *second = SHELL("diff -r first capture; printf %s \"$PWD\"/capture-*", "")->out;

    assert_int_equal(process->status, 0);
    assert_contains(process->err, "already holds a capture");
    assert_contains(process->err, scratch_printf("recording to %s instead", second));
    assert_stacks(convert(LIST(second), NULL), "leaf", "*;main;spin;*");
}

static void a_place_that_cannot_be_written_gives_way_to_the_home_folder(void **state)
{
    static const char script[] =
        "export HOME=$PWD/home; cd disk; cat /dev/zero >full || true\n"
        "\"$0\" record -- echo 1; \"$0\" record -o cap -- echo 2; \"$0\" record -o full -- echo 3\n"
        "cd ../sealed; \"$0\" record -- echo 4; \"$0\" record -o cap -- echo 5\n"
        "ls -A . ../disk; ls ~/qprof-captures/echo-*/record.notes | wc -l";
    struct process *process = run_ok(&(struct command){
        .argv = LIST("bwrap", "--dev-bind", "/", "/", "--size", "131072", "--tmpfs",
                     scratch_path("disk"), "--tmpfs", scratch_path("sealed"), "--remount-ro",
                     scratch_path("sealed"), "sh", "-ec", script, QPROF)});

    assert_string_equal(process->out, "1\n2\n3\n4\n5\n.:\n\n../disk:\nfull\n5\n");
    assert_contains(process->err, "cap: cannot record there: No space left");
    assert_contains(process->err, "full: cannot record there: Not a directory");
    assert_contains(process->err, "cap: cannot record there: Read-only file system");
    assert_int_equal(count_occurrences(process->err, " instead\n"), 5);
}

static void with_nowhere_to_record_the_game_still_runs(void **state)
{
    struct process *process = run(&(struct command){
        .argv = LIST("prlimit", "--fsize=4096", QPROF, "record", "--", WORKLOAD, "exit", "7")});

    assert_int_equal(process->status, 7);
    assert_contains(process->err, "runs unrecorded");
}

static void without_its_layer_the_game_runs_and_is_sampled(void **state)
{
    struct process *process = SHELL(
        "mkdir bin; cp \"$1\" bin; bin/qprof record -o capture -- \"$2\" spin 60", QPROF, WORKLOAD);

    assert_contains(process->err, "the layer is not installed");
    assert_stacks(convert(LIST("capture"), NULL), "leaf", "*;main;spin;*");
}

/* Runs `script`, whose $0 is the demo, as the launcher. */
static struct process *start_launcher(const char *script)
{
    struct command command = record_command("capture", LIST("--", "sh", "-c", script, QPROF_DEMO));

    command.env = NULL;
    command.display = true;
    return process_start(&command);
}

static void a_launchers_game_is_sampled_to_its_end_and_its_daemon_is_left(void **state)
{
    struct process *process =
        process_wait(start_launcher("sleep 1000 & echo $!; (while kill -0 $$; do sleep 0.1; done; "
                                    "\"$0\" --frames 60) & exit 3"));
    struct trace *trace = convert(LIST("capture"), NULL);

    assert_int_equal(process->status, 3);
    assert_int_equal(kill((pid_t)strtol(process->out, NULL, 10), 0), 0);
    assert_int_equal(trace_count(trace, "frame"), 60);
    assert_true(trace_int(trace, "select count(*) from sample, slice where name = 'Frame 55' and "
                                 "sample.ts > slice.ts") > 0);
    assert_int_equal(
        trace_slices(trace, "extract_arg(arg_set_id, 'debug.sampling') glob 'ended before*'"), 1);
}

/* The sleep is longer than an idle daemon is waited for. */
static void a_game_that_starts_after_a_timer_is_sampled(void **state)
{
    const char *capture =
        record(LIST("setsid", "-f", "sh", "-c", "sleep 3; exec \"$0\" spin 100", WORKLOAD));

    assert_stacks(convert(LIST(capture), NULL), "leaf", "*;main;spin;*");
}

static void an_empty_name_for_the_capture_is_as_none(void **state)
{
    struct command command = record_command("", LIST("echo", "started"));
    struct process *process = run_ok(&command);

    assert_string_equal(process->out, "started\n");
    assert_contains(process->err, "qprof report qprof-echo-");
}

static void a_signal_ends_the_game_that_a_launcher_left(void **state)
{
    struct process *process = start_launcher("\"$0\" --frames 1000000 & echo $!");

    await_error(process, "recording until it ends");
    process_signal(process, SIGTERM);
    assert_contains(process_wait(process)->err, "recorded, with");
    SHELL("while grep -qs 'State:.[^Z]' /proc/$1/status; do sleep 0.02; done",
          scratch_printf("%ld", strtol(process->out, NULL, 10)));
}

/* The report is held up by a standard error that nobody reads. */
static void a_signal_ends_the_closing_report(void **state)
{
    assert_int_equal(mkfifo(scratch_path("errors"), 0600), 0);
    int errors = open(scratch_path("errors"), O_RDWR | O_NONBLOCK | O_CLOEXEC);

    while (write(errors, "x", 1) == 1)
        continue;
    struct process *process = process_start(&(struct command){
        .argv = LIST("sh", "-c", "exec \"$0\" record -o capture -- \"$1\" --frames 20 2>errors",
                     QPROF, QPROF_DEMO),
        .display = true});
    const char *pid = scratch_printf("%d", process->pid);

    SHELL("until [ -s capture/perf.data ] && flock -n capture/record.notes true &&"
          "  grep -qs \"(qprof) . $1 \" /proc/[0-9]*/stat; do sleep 0.02; done",
          pid);
    process_signal(process, SIGTERM);
    process_wait(process);
    close(errors);
    assert_int_equal(trace_count(trace_convert("capture"), "frame"), 20);
}

static const char *fact(const char *capture, const char *key)
{
    return trace_text(convert(LIST(capture), NULL),
                      "select ifnull(extract_arg(arg_set_id, 'debug.%s'), 'none') from slice "
                      "where name = 'qprof record'",
                      key);
}

static void arguments_are_noted_only_when_asked_for(void **state)
{
    const char *capture = record(LIST("--", "env", "TOKEN=swordfish", "true", "-pw=swordfish"));

    assert_string_equal(fact(capture, "program"), "env");
    SHELL("! grep -r swordfish \"$1\"", capture);
    assert_string_equal(fact(record(LIST("--keep-arguments", "--", "true", "a", "b")), "arguments"),
                        "true a b");
}

static void arguments_in_the_title_of_a_running_process_are_not_noted(void **state)
{
    struct process *game = process_start(&(struct command){
        .argv =
            LIST("bash", "-c", "exec -a 'game -pw swordfish' \"$0\" say ready nap 60000", WORKLOAD),
        .unprivileged = true});

    process_await_output(game, "ready");
    const char *capture = record(LIST("--duration", "50ms", "-p", scratch_printf("%d", game->pid)));
    assert_contains(fact(capture, "program"), "/workload");
    SHELL("! grep -r swordfish \"$1\"", capture);
}

static void what_the_game_writes_into_the_capture_is_private(void **state)
{
    SHELL("mkdir -m 777 capture", "");
    struct process *process = process_wait(start_record(
        LIST("--wine-log", "--queue-profile", "--", "sh", "-c",
             ("umask 0; echo [ >$VKD3D_QUEUE_PROFILE; echo x >$PROTON_LOG_DIR/steam-480.log;"
              "stat -c %a $VKD3D_QUEUE_PROFILE"))));

    assert_string_equal(process->out, "600\n");
    assert_string_equal(SHELL("stat -c %a capture/*.json capture/steam-480.log", "")->out,
                        "600\n600\n");
}

static void attaching_samples_a_running_process_and_its_sleepers(void **state)
{
    struct process *game = process_start(&(struct command){
        .argv = LIST(WORKLOAD, "freeze", "0", "say", "ready", "await", "0", "thread", "300"),
        .unprivileged = true,
        .input = true,
    });
    char ready[6];

    assert_int_equal(recv(game->socket, ready, sizeof(ready), MSG_WAITALL), sizeof(ready));
    struct process *recorder = start_record(LIST("-p", scratch_printf("%d", game->pid)));
    await_error(recorder, "recording until");
    assert_int_equal(write(game->socket, "\n", 1), 1);
    assert_int_equal(process_wait(recorder)->status, 0);
    assert_contains(recorder->err, "start it with QPROF=1");

    struct trace *trace = convert(LIST("capture"), NULL);
    assert_stacks(trace, "leaf", "*;worker;spin;middle;leaf;*");
    assert_string_equal(
        trace_text(trace, "select syscall from sleep where stack glob '*;frozen;*'"), "pause");
    assert_int_equal(trace_slices(trace, "category = 'sleep' and name = 'frozen'"), 1);
    assert_int_equal(
        trace_int(trace, "select count(*) from thread_state join thread using (utid) "
                         "join sleep using (tid) where state = 'S' and stack glob '*;frozen;*'"),
        1);
}

static void attaching_works_once_the_first_thread_has_exited(void **state)
{
    struct process *game = process_start(
        &(struct command){.argv = LIST(WORKLOAD, "leave", "60000"), .unprivileged = true});
    const char *pid = scratch_printf("%d", game->pid);

    SHELL("until grep -q zombie /proc/$1/status; do sleep 0.02; done", pid);
    assert_stacks(convert(LIST(record(LIST("--duration", "300ms", "-p", pid))), NULL), "leaf",
                  "*;worker;spin;middle;leaf;*");
}

static void attaching_takes_the_layers_file_along(void **state)
{
    struct process *game = process_start(&(struct command){
        .argv = LIST(QPROF_DEMO, "--frames", "1000000"),
        .capture = "elsewhere",
        .display = true,
        .unprivileged = true,
    });

    SHELL("until [ -n \"$(find elsewhere -size +8k -type f)\" ]; do sleep 0.05; done", "");
    struct process *recorder = start_record(LIST("-p", scratch_printf("%d", game->pid)));
    SHELL("until [ -n \"$(find capture -name perf.data -size +40k)\" ]; do sleep 0.05; done", "");
    process_signal(recorder, SIGINT);
    assert_int_equal(process_wait(recorder)->status, 0);
    assert_true(process_is_running(game));
    process_signal(game, SIGKILL);

    struct trace *trace = convert(LIST("capture"), NULL);
    assert_true(trace_count(trace, "frame") > 0);
    assert_true(samples_in(trace, "*") > 0);
}

static void the_capture_stands_alone_and_holds_no_more_than_it_needs(void **state)
{
    static const char names[] = "select distinct stack from sample union select stack from sleep";

    SHELL("cp \"$1\" game; cp \"$2\" plugin.so", WORKLOAD, TEST_PROGRAM("libfirst_plugin.so"));
    struct command command = record_command(
        "capture", LIST("--", "./game", "spin", "40", "plugin", "./plugin.so", "nap", "100"));
    command.env = LIST("PASSWORD=swordfish"); /* it is on the stack, too */
    run_ok(&command);
    const char *before = trace_text(convert(LIST("capture"), NULL), "%s", names);

    SHELL("rm game plugin.so; mv capture sent", "");
    struct trace *trace = convert(LIST("sent"), NULL);
    assert_string_equal(trace_text(trace, "%s", names), before);
    assert_contains(before, ";plugin_run;first_plugin_work;");
    assert_string_equal(trace->warnings, "");
    SHELL("! grep -r -e swordfish -e share_one_cpu sent", "");
}

/* The second library is put in the first one's place by `how`, and each runs in its own process. */
static struct trace *record_replacement(const char *how, const char *suffix, const char *before)
{
    const char *script =
        scratch_printf("cp \"$1\" plugin.so; cp \"$2\" new.so; %s; \"$0\" plugin ./plugin.so;"
                       "%s; \"$0\" plugin ./plugin.so",
                       before, how);

    SHELL("rm -f plugin.so new.so", "");
    return convert(
        LIST(record(LIST("--", "sh", "-ec", script, WORKLOAD,
                         scratch_printf(TEST_PROGRAM("libfirst_plugin%s.so"), suffix),
                         scratch_printf(TEST_PROGRAM("libsecond_plugin%s.so"), suffix)))),
        NULL);
}

static int64_t processes_in(struct trace *trace, const char *function)
{
    return trace_int(trace, "select count(distinct pid) from sample where stack glob '*;%s;*'",
                     function);
}

static void a_library_that_is_replaced_during_the_run_keeps_its_own_names(void **state)
{
    for (const char *const *how = LIST("cp new.so plugin.so", "mv new.so plugin.so"); *how; how++) {
        for (const char *const *suffix = LIST("", "_without_id"); *suffix; suffix++) {
            struct trace *trace = record_replacement(
                scratch_printf("until grep -q first_plugin_work $QPROF_DIR/record.notes; do sleep "
                               "0.05; done; %s",
                               *how),
                *suffix, "true");

            assert_int_equal(processes_in(trace, "first_plugin_work"), 1);
            assert_int_equal(processes_in(trace, "second_plugin_work"), 1);
        }
    }
}

static void a_library_that_was_written_over_before_it_was_read_has_no_names(void **state)
{
    struct trace *trace = record_replacement("cp new.so plugin.so; kill -CONT $PPID", "_without_id",
                                             "kill -STOP $PPID");

    assert_int_equal(processes_in(trace, "first_plugin_work"), 0);
    assert_int_equal(processes_in(trace, "second_plugin_work"), 1);
}

static void a_capture_of_version_1_still_opens(void **state)
{
    struct trace *trace = convert(LIST(SOURCE_DIR "/tests/record/capture-v1"), NULL);

    assert_int_equal(samples_in(trace, ";_start;*;main;spin;middle;leaf;*"), 21);
    assert_string_equal(trace_text(trace, "select cause, file from sleep where stack glob "
                                          "'*;wait_for_file;*'"),
                        "file\t/tmp/game/level.pak");
    assert_string_equal(fact(SOURCE_DIR "/tests/record/capture-v1", "command"), "none");
    assert_string_equal(fact(SOURCE_DIR "/tests/record/capture-v1", "program"), "./game");
    assert_string_equal(trace->warnings, "");
}

int main(int argc, char **argv)
{
    const struct CMUnitTest tests[] = {
        TEST(vkcube_has_frames_gpu_work_and_samples_on_one_clock),
        TEST(compile_time_belongs_to_the_pipeline),
        TEST(the_programs_output_and_status_are_its_own),
        TEST(a_crash_leaves_a_capture),
        TEST(ctrl_c_leaves_a_capture),
        TEST(a_running_or_killed_recorder_has_a_capture_that_stands_alone),
        TEST(where_sampling_is_forbidden_the_vulkan_side_is_still_recorded),
        TEST(mistakes_are_explained_and_spoil_nothing),
        TEST(a_second_launch_gets_a_folder_of_its_own),
        TEST(a_place_that_cannot_be_written_gives_way_to_the_home_folder),
        TEST(with_nowhere_to_record_the_game_still_runs),
        TEST(without_its_layer_the_game_runs_and_is_sampled),
        TEST(a_launchers_game_is_sampled_to_its_end_and_its_daemon_is_left),
        TEST(a_game_that_starts_after_a_timer_is_sampled),
        TEST(an_empty_name_for_the_capture_is_as_none),
        TEST(a_signal_ends_the_game_that_a_launcher_left),
        TEST(a_signal_ends_the_closing_report),
        TEST(arguments_are_noted_only_when_asked_for),
        TEST(arguments_in_the_title_of_a_running_process_are_not_noted),
        TEST(what_the_game_writes_into_the_capture_is_private),
        TEST(attaching_samples_a_running_process_and_its_sleepers),
        TEST(attaching_works_once_the_first_thread_has_exited),
        TEST(attaching_takes_the_layers_file_along),
        TEST(the_capture_stands_alone_and_holds_no_more_than_it_needs),
        TEST(a_library_that_is_replaced_during_the_run_keeps_its_own_names),
        TEST(a_library_that_was_written_over_before_it_was_read_has_no_names),
        TEST(a_capture_of_version_1_still_opens),
    };

    return RUN_TESTS(tests, NULL);
}
