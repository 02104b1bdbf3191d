/* Where names come from, and where they must not. */
#include "sampling.h"

#include <netinet/in.h>
#include <sys/socket.h>
#include <unistd.h>

#define FULL_STACK ";_start;*;main;spin;middle;leaf;*"
#define SPLIT "objcopy --only-keep-debug \"$1\" game.debug; strip -o game \"$1\";"

static const char *stripped_folder, *stripped_capture;

static int record_stripped(void **state)
{
    SHELL(SPLIT, WORKLOAD);
    stripped_folder = scratch_dir();
    stripped_capture = record(LIST("--", "./game", "spin", "60"));
    SHELL("rm game", "");
    return 0;
}

static struct trace *record_game(void)
{
    return convert(LIST(record(LIST("--", "./game", "spin", "60"))), NULL);
}

/* With the debug file at $1, and its path in a build-id folder at $2. */
static void install_debug_file(const char *script)
{
    const char *file = scratch_printf("%s/game.debug", stripped_folder);
    const char *id = SHELL("readelf -n \"$1\" | sed -n 's/.*Build ID: //p'", WORKLOAD)->out;

    SHELL(script, file, scratch_printf("%.2s/%.38s", id, id + 2));
}

static void an_unnamed_frame_is_the_start_of_its_function(void **state)
{
    const char *leaf =
        SHELL("nm \"$1\" | sed -n 's/^0*\\(.*\\) t leaf$/\\1/p' | tr -d '\\n'", WORKLOAD)->out;
    struct trace *trace = convert(LIST(stripped_capture), NULL);

    assert_stacks(trace, scratch_printf("game+0x%s", leaf), ";game+0x*;__libc_start_main*");
    assert_int_equal(samples_in(trace, "*;leaf;*"), 0);
}

static void symbols_adds_the_developers_debug_file_later(void **state)
{
    install_debug_file("mkdir -p symbols/deep; cp \"$1\" symbols/deep/any-name");
    assert_stacks(convert(LIST(stripped_capture, "--symbols", "symbols"), NULL), "leaf",
                  FULL_STACK);
}

static void a_build_id_folder_is_searched(void **state)
{
    install_debug_file("mkdir -p .debug/.build-id/$2; cp \"$1\" .debug/.build-id/$2/debug");
    assert_stacks(convert(LIST(stripped_capture), NULL), "leaf", FULL_STACK);
}

static void a_debug_file_of_another_build_is_not_used(void **state)
{
    const char *other = TEST_PROGRAM("workload_frame_pointers");

    install_debug_file(scratch_printf(
        "mkdir -p .debug/.build-id/$2; cp '%s' game; cp game .debug/.build-id/$2/debug", other));
    assert_int_equal(
        samples_in(convert(LIST(stripped_capture, "--symbols", "."), NULL), "*;main;*"), 0);
}

static int free_port(void)
{
    struct sockaddr_in address = {.sin_family = AF_INET, .sin_addr = {htonl(INADDR_LOOPBACK)}};
    int fd = socket(AF_INET, SOCK_STREAM, 0);

    assert_int_equal(bind(fd, (struct sockaddr *)&address, sizeof(address)), 0);
    assert_int_equal(getsockname(fd, (struct sockaddr *)&address, &(socklen_t){sizeof(address)}),
                     0);
    close(fd);
    return ntohs(address.sin_port);
}

static void debuginfod_is_asked_where_the_user_has_set_it(void **state)
{
    const char *port = scratch_printf("%d", free_port());
    const char *const *env = LIST(scratch_printf("DEBUGINFOD_URLS=http://127.0.0.1:%s", port));

    install_debug_file("mkdir served; cp \"$1\" served");
    struct process *server = process_start(&(struct command){
        .argv = LIST("debuginfod", "-p", port, "-d", "index", "-c", "1", "-F", "served"),
        .env = LIST("LD_PRELOAD"),
    });
    /* It indexes in the background. A client would remember a miss, so each try has a new cache. */
    const char *const *probe = LIST(
        "sh", "-c", "DEBUGINFOD_CACHE_PATH=$(mktemp -dp .) debuginfod-find debuginfo served/*");
    while (run(&(struct command){.argv = probe, .env = env})->status) {
        if (!process_is_running(server))
            fail_test("debuginfod ended with status %d:\n%s", server->status, server->err);
        usleep(50000);
    }
    assert_stacks(convert(LIST(stripped_capture), env), "leaf", FULL_STACK);
}

static void a_debuglink_is_followed(void **state)
{
    SHELL(SPLIT "objcopy --add-gnu-debuglink=game.debug game", WORKLOAD);
    assert_stacks(record_game(), "leaf", FULL_STACK);
}

static void a_symbol_table_alone_names_functions(void **state)
{
    SHELL("strip --strip-debug -o game \"$1\"", WORKLOAD);
    assert_stacks(record_game(), "leaf", ";_start;*;main;spin;leaf;*");
}

static void minidebuginfo_names_functions(void **state)
{
    SHELL(SPLIT "strip --strip-debug game.debug; xz game.debug;"
                "objcopy --add-section .gnu_debugdata=game.debug.xz game; rm game.debug.xz",
          WORKLOAD);
    assert_stacks(record_game(), "leaf", ";_start;*;main;spin;leaf;*");
}

static void a_stripped_library_gives_only_its_exported_names(void **state)
{
    SHELL("strip -o plugin.so \"$1\"", TEST_PROGRAM("libfirst_plugin.so"));
    assert_share(convert(LIST(record(LIST("--", WORKLOAD, "plugin", "./plugin.so"))), NULL),
                 "plugin_run", "*;run_plugin;plugin_run;plugin.so+0x*", 0.9);
}

static void a_program_rebuilt_since_the_recording_gives_no_names(void **state)
{
    SHELL("cp \"$1\" game; perf record -qN -k mono -e cpu-clock:u ./game spin 60; cp \"$2\" game",
          WORKLOAD, TEST_PROGRAM("workload_frame_pointers"));
    struct trace *trace = convert(LIST("perf.data"), NULL);

    assert_contains(trace->warnings, "/game: not the file that was recorded");
    assert_true(samples_in(trace, ";game+0x*") > 5);
    assert_int_equal(samples_in(trace, "*leaf*"), 0);
}

static void kernel_frames_are_named_where_that_is_allowed(void **state)
{
    if (geteuid())
        skip();
    run_ok(&(struct command){
        .argv = LIST(QPROF, "record", "-o", "capture", "--", WORKLOAD, "fault", "20000")});
    assert_share(convert(LIST("capture"), NULL), "handle_mm_fault", ";_start;*;main;fault;*", 0.9);
}

int main(int argc, char **argv)
{
    const struct CMUnitTest tests[] = {
        TEST(an_unnamed_frame_is_the_start_of_its_function),
        TEST(symbols_adds_the_developers_debug_file_later),
        TEST(a_build_id_folder_is_searched),
        TEST(a_debug_file_of_another_build_is_not_used),
        TEST(debuginfod_is_asked_where_the_user_has_set_it),
        TEST(a_debuglink_is_followed),
        TEST(a_symbol_table_alone_names_functions),
        TEST(minidebuginfo_names_functions),
        TEST(a_stripped_library_gives_only_its_exported_names),
        TEST(a_program_rebuilt_since_the_recording_gives_no_names),
        TEST(kernel_frames_are_named_where_that_is_allowed),
    };

    return RUN_TESTS(tests, record_stripped);
}
