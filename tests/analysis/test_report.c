/* report, diff and open, on real captures of the demo. */
#include <netinet/in.h>
#include <stdio.h>
#include <unistd.h>

#include "readers.h"
#include "support/test.h"

static const char *capture, *steady;
static struct process *recording;

#define QPROF_WITH(...) (&(struct command){.argv = LIST(QPROF, __VA_ARGS__)})

/* The hitches are far longer than any that a busy machine adds. */
static int record_demo(void **state)
{
    capture = scratch_path("capture");
    steady = scratch_path("steady");
    recording = run_ok(&(struct command){
        .argv = LIST(QPROF, "record", "-o", capture, "--", QPROF_DEMO, "--frames=90", "--period=30",
                     "--causes=blocked,compile,present", "--least-ms=400"),
        .display = true,
        .unprivileged = true,
    });
    run_ok(&(struct command){
        .argv = LIST(QPROF_DEMO, "--frames=90", "--steady"), .capture = steady, .display = true});
    return 0;
}

static void record_ends_with_the_verdict_on_standard_error(void **state)
{
    assert_contains(recording->err, "qprof-demo (pid ");
    assert_contains(recording->err, "qprof: 90 frames");
    assert_contains(recording->err, "next: qprof report ");
    assert_lacks(recording->out, "qprof");
    assert_lacks(run_ok(QPROF_WITH("record", "--no-verdict", "--", QPROF_DEMO, "--frames=3"))->err,
                 "(pid ");
}

static void the_seeded_hitches_are_explained(void **state)
{
    const char *json = run_ok(QPROF_WITH("report", "--json", capture))->out;

    assert_valid_json(json, "report");
    assert_string_equal(json_eval(json, "[(h['cause'], h['culprit'] if h['cause'] != 'present' "
                                        "else '') for h in j['processes'][0]['hitches'] "
                                        "if h['duration_ms'] > 380 and h['cause'] != 'preempted']"),
                        "[('blocked', 'wait_for_server'), ('compile', 'water'), ('present', '')]");
    assert_string_equal(csv_eval(run_ok(QPROF_WITH("report", "--csv", capture))->out, "len(rows)"),
                        "90");
    assert_contains(run_ok(QPROF_WITH("report", capture, "--html", "page.html"))->out, "llvmpipe");
    assert_contains(scratch_read(scratch_path("page.html"), NULL), "wait_for_server");
}

static void the_time_to_the_first_frame_is_known_where_the_launch_was_recorded(void **state)
{
    static const char launch[] =
        "(s := j['processes'][0]['startup'])['launch'] and "
        "0.9 < sum(o['total_ms'] for o in s['launch']['owners']) / s['first_frame_ms'] < 1.1";

    assert_string_equal(json_eval(run_ok(QPROF_WITH("report", "--json", capture))->out, launch),
                        "True");
    assert_string_equal(json_eval(run_ok(QPROF_WITH("report", "--json", steady))->out, launch),
                        "None");
}

static void a_capture_of_the_layer_alone_says_what_it_lacks(void **state)
{
    assert_contains(run_ok(QPROF_WITH("report", steady))->out, "No CPU samples");
}

static void the_trace_has_each_frames_path_and_each_hitch(void **state)
{
    struct trace *trace = trace_convert(capture);

    assert_int_equal(trace_int(trace, "select count(*) from slice frame where category = 'frame' "
                                      "and exists (select 1 from slice where category = 'critical' "
                                      "and ts + dur = frame.ts + frame.dur)"),
                     89);
    assert_int_equal(trace_slices(trace, "category = 'hitch' and name = 'compile: water'"), 1);
    assert_between(trace_int(trace, "select sum(dur) from slice where category = 'critical' and "
                                    "name = 'blocked: wait_for_server'"),
                   390e6, 600e6);
}

static void diff_fails_only_past_its_threshold(void **state)
{
    assert_contains(run_ok(QPROF_WITH("diff", steady, capture))->out, "water (new)");
    assert_int_equal(run(QPROF_WITH("diff", steady, capture, "--threshold", "10%"))->status, 1);
    run_ok(QPROF_WITH("diff", steady, capture, "--threshold", "100000"));
    assert_contains(run_ok(QPROF_WITH("diff", capture, capture, "--threshold=0"))->out,
                    "No change");
}

static void a_threshold_fails_where_frames_are_too_few_to_check_it(void **state)
{
    struct process *diff =
        run(QPROF_WITH("diff", steady, "--frames=1-9", "--against=11-30", "--threshold=1e9"));

    assert_int_equal(diff->status, 1);
    assert_contains(diff->err, "(frames 1-9): too few frames");
}

static void a_part_without_frames_is_not_taken_for_a_program_without_any(void **state)
{
    assert_contains(run_ok(QPROF_WITH("report", capture, "--time=0-0.003"))->out,
                    "The capture has frames, but none in the chosen part");
}

static void an_emptied_file_of_a_capture_is_named(void **state)
{
    run_ok(&(struct command){
        .argv = LIST("sh", "-c", "cp -R \"$0\" emptied && : >emptied/7.qprof", capture)});
    assert_contains(run_ok(QPROF_WITH("report", "emptied"))->err,
                    "emptied/7.qprof: the file is empty");
}

/* It is stopped in a sleep, which the kernel then shows as that system call. */
static void a_game_held_by_sigstop_is_not_blamed(void **state)
{
    static const char script[] =
        "\"$0\" --frames=30 --period=20 --causes=blocked --least-ms=400 >said & "
        "until [ -s said ]; do sleep 0.02; done; kill -STOP $!; sleep 1.5; kill -CONT $!; wait";

    run_ok(&(struct command){
        .argv = LIST(QPROF, "record", "--no-verdict", "-o", "held", "--", "sh", "-c", script,
                     QPROF_DEMO),
        .display = true,
        .foreign = true,
    });
    assert_string_equal(
        json_eval(run_ok(QPROF_WITH("report", "--json", "held"))->out,
                  "max(j['processes'][0]['hitches'], key=lambda h: h['duration_ms'])['culprit']"),
        "process stopped");
}

static void mistakes_get_a_message_and_their_status(void **state)
{
    struct process *process = run(QPROF_WITH("report", capture, "--frame", "90"));

    assert_int_equal(process->status, 1);
    assert_contains(process->err, "no such frame; the nearest is 89");
    assert_int_equal(run(QPROF_WITH("report", "missing"))->status, 1);
    assert_int_equal(run(QPROF_WITH("report", capture, "--html", "no/page.html"))->status, 1);
    assert_int_equal(run(QPROF_WITH("report"))->status, 2);
    assert_int_equal(run(QPROF_WITH("report", capture, "--json", "--csv"))->status, 2);
    assert_int_equal(run(QPROF_WITH("diff", capture))->status, 2);
    assert_int_equal(run(QPROF_WITH("diff", capture, capture, "--threshold=x"))->status, 2);
    assert_int_equal(run(QPROF_WITH("open", capture, "--ui=file:///"))->status, 2);
}

static int connect_to(uint16_t port)
{
    struct sockaddr_in address = {AF_INET, htons(port), {htonl(INADDR_LOOPBACK)}};
    int fd = socket(AF_INET, SOCK_STREAM | SOCK_CLOEXEC, 0);

    assert_int_equal(connect(fd, (struct sockaddr *)&address, sizeof(address)), 0);
    return fd;
}

static const char *ask(uint16_t port, const char *request, size_t *size)
{
    FILE *answer = fopen(scratch_path("answer"), "w");
    int fd = connect_to(port);
    char bytes[4096];

    dprintf(fd, "%s HTTP/1.1\r\nHost: 127.0.0.1\r\n\r\n", request);
    for (ssize_t count; (count = read(fd, bytes, sizeof(bytes))) > 0;)
        fwrite(bytes, 1, count, answer);
    close(fd);
    fclose(answer);
    return scratch_read(scratch_path("answer"), size);
}

static void open_serves_the_trace_on_loopback_and_nothing_else(void **state)
{
    struct process *server = process_start(
        &(struct command){.argv = LIST(QPROF, "open", capture, "--port=0", "--frame=5"),
                          .env = LIST("BROWSER=true")});
    const char *url = process_await_output(server, "\n");
    uint16_t port =
        (uint16_t)number_after(url, "https://ui.perfetto.dev/#!/?url=http://127.0.0.1:");
    const char *path = strchr(strstr(url, "127.0.0.1"), '/');
    int idle = connect_to(port);
    size_t size;

    const char *sockets = run_ok(&(struct command){.argv = LIST("cat", "/proc/net/tcp")})->out;
    assert_contains(sockets, scratch_printf("0100007F:%04X 00000000:0000 0A", port));
    assert_contains(ask(port, "POST /status", NULL), " 404 ");
    assert_contains(ask(port, "GET /", NULL), " 404 ");
    assert_contains(ask(port, "GET /qprof.pftrace", NULL), " 404 ");
    assert_contains(ask(port, "GET /../capture/perf.data", NULL), " 404 ");

    const char *answer =
        ask(port, scratch_printf("GET %.*s", (int)strcspn(path, "&"), path), &size);
    const char *body = strstr(answer, "\r\n\r\n") + 4;
    assert_contains(answer, "Access-Control-Allow-Origin: https://ui.perfetto.dev\r\n");
    assert_int_equal(process_wait(server)->status, 0);
    close(idle);

    struct trace *trace = trace_open(scratch_write("served", body, size - (body - answer)));
    assert_between(trace_int(trace, "select ts from slice where name = 'Frame 5'"),
                   number_after(url, "visStart="), number_after(url, "visEnd="));
}

static void open_gives_up_on_a_browser_that_never_comes_and_names_a_file(void **state)
{
    struct process *alone = run(QPROF_WITH("open", steady, "--port=0", "--no-browser", "--wait=1"));
    const char *path = strstr(alone->err, "the trace is in /");

    assert_int_equal(alone->status, 1);
    assert_contains(alone->err, "Open trace file");
    assert_non_null(path);
    path = strchr(path, '/');
    path = scratch_printf("%.*s", (int)strcspn(path, ";"), path);
    assert_int_equal(trace_count(trace_open(path), "frame"), 90);
    assert_string_equal(run_ok(&(struct command){.argv = LIST("stat", "-c%a", path)})->out,
                        "600\n");
    assert_contains(run(QPROF_WITH("open", path, "--port=0", "--no-browser", "--wait=1"))->err,
                    path);
}

static void open_gives_up_on_a_browser_that_stops_reading(void **state)
{
    run_ok(&(struct command){.argv = LIST("truncate", "-s", "200M", "large.pftrace")});
    struct process *server =
        process_start(QPROF_WITH("open", "large.pftrace", "--port=0", "--no-browser", "--wait=1"));
    const char *address = strstr(process_await_output(server, "\n"), "127.0.0.1:");
    const char *path = strchr(address, '/');
    int fd = connect_to((uint16_t)number_after(address, ":"));

    dprintf(fd, "GET %.*s HTTP/1.1\r\n\r\n", (int)strcspn(path, "\n"), path);
    assert_int_equal(process_wait(server)->status, 1);
    assert_contains(server->err, "/large.pftrace; go to ");
    close(fd);
}

int main(int argc, char **argv)
{
    const struct CMUnitTest tests[] = {
        TEST(record_ends_with_the_verdict_on_standard_error),
        TEST(the_seeded_hitches_are_explained),
        TEST(the_time_to_the_first_frame_is_known_where_the_launch_was_recorded),
        TEST(a_capture_of_the_layer_alone_says_what_it_lacks),
        TEST(the_trace_has_each_frames_path_and_each_hitch),
        TEST(diff_fails_only_past_its_threshold),
        TEST(a_threshold_fails_where_frames_are_too_few_to_check_it),
        TEST(a_part_without_frames_is_not_taken_for_a_program_without_any),
        TEST(an_emptied_file_of_a_capture_is_named),
        TEST(a_game_held_by_sigstop_is_not_blamed),
        TEST(mistakes_get_a_message_and_their_status),
        TEST(open_serves_the_trace_on_loopback_and_nothing_else),
        TEST(open_gives_up_on_a_browser_that_never_comes_and_names_a_file),
        TEST(open_gives_up_on_a_browser_that_stops_reading),
    };

    return RUN_TESTS(tests, record_demo);
}
