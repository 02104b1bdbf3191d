/* Records programs for a user with a telling name and token, and searches all that can be sent. */
#include "record/sampling.h"

#define NAME "zeldaquux"
#define TOKEN "s3cretT0kenOfThePlayer"
/* A part of either would be too much. */
#define TELLING "zelda|quux|s3cret|T0ken|ThePlayer"

/* The user who sends is not the one who recorded. */
static const char *shell(const char *script)
{
    return SHELL(scratch_printf("PATH=\"$1:$PATH\"; %s", script), BUILD_DIR "/bin")->out;
}

static void as_player(const char *home, const char *script)
{
    run_ok(&(struct command){
        .argv = LIST("sh", "-ec", scratch_printf("mkdir -p ~; %s", script), QPROF, QPROF_DEMO,
                     WORKLOAD),
        .env = LIST(scratch_printf("HOME=%s", scratch_path(home)), "PASSWORD=" TOKEN, "LD_PRELOAD"),
        .unprivileged = true,
        .foreign = true,
    });
}

/* A trace is a series of packets, each of which holds others, deflated. */
static const char inflate[] = "import sys, zlib\n"
                              "data = sys.stdin.buffer.read()\n"
                              "while data:\n"
                              "    stream = zlib.decompressobj()\n"
                              "    start = data.index(b'\\x78', data.index(b'\\x92\\x03'))\n"
                              "    start += data[start + 1] == 0x78\n"
                              "    sys.stdout.buffer.write(stream.decompress(data[start:]))\n"
                              "    data = stream.unused_data\n";

/* Leaves the outputs of cap in sent/, unpacked. */
static void assert_safe_to_send(const char *function)
{
    scratch_write("inflate.py", inflate, strlen(inflate));
    assert_contains(shell("grep -rlaiE '" TELLING "' cap"), "cap/");
    shell("cksum cap/* >sums; mkdir sent; qprof pack cap; cksum cap/* | cmp - sums\n"
          "gzip -dc cap.tar.gz >sent/archive.tar\n"
          "qprof convert cap -o sent/trace.json; qprof convert cap -o trace\n"
          "python3 inflate.py <trace >sent/trace\n"
          "qprof report cap --all --html sent/page.html >sent/report.txt\n"
          "qprof report cap --json >sent/report.json");
    assert_string_equal(
        shell("grep -raoiE '.{0,40}(" TELLING ").{0,40}' sent | tr -cd '[:print:]\\n' | head"), "");

    shell("qprof report cap.tar.gz --json | diff sent/report.json - >&2\n"
          "qprof convert cap.tar.gz -o packed.json; diff sent/trace.json packed.json >&2");
    shell(scratch_printf("grep -qa '%s' sent/trace", function));
}

static void a_recording_gives_away_neither_name_nor_token(void **state)
{
    as_player(
        "staff/" NAME,
        "mkdir ~/games; cp $1 ~/games/game; mkfifo ~/pipe\n"
        "echo 'function step(){let s=0;for(let i=0;i<3e7;i++)s+=i;return s} step()' >~/mod.js\n"
        "cat >~/launcher <<END\n"
        "#!/bin/sh\n"
        "(sleep 0.2; echo) >~/pipe & cat ~/pipe\n"
        "node ~/mod.js \"\\$@\"\n"
        "exec ~/games/game --frames 60 --period 30 --causes cpu\n"
        "END\n"
        "chmod +x ~/launcher\n"
        "$0 record --jit -o cap -- ~/launcher --accessToken " TOKEN " -AUTH_PASSWORD=" TOKEN);

    assert_safe_to_send("rebuild_navmesh");
    assert_contains(shell("cat sent/trace.json"), "/xxxxxxxxx/launcher");
    assert_contains(shell("tar -xOf cap.tar.gz --wildcards '*.dump' | grep -ao '/x*/mod.js'"),
                    "/xxxxxxxxx/mod.js");
    shell("qprof jit cap --dump step | grep -o '; mod.js:1' >lines; test -s lines\n"
          "qprof jit cap.tar.gz --dump step | grep -o '; mod.js:1' | cmp - lines");
    assert_string_equal(shell("qprof jit cap --json | grep -E '" TELLING "' | head"), "");
}

static void an_old_capture_loses_its_arguments(void **state)
{
    static const char fact[] = "\1\0\0\0\0\0\0\0command\0/home/" NAME "/game --accessToken " TOKEN;
    const uint32_t header[] = {1, sizeof(fact)};

    scratch_write("header", header, sizeof(header));
    scratch_write("fact", fact, sizeof(fact));
    SHELL("cp -r \"$1\" cap; { head -c -8 \"$1\"/record.notes; cat header fact;"
          " tail -c 8 \"$1\"/record.notes; } >cap/record.notes",
          SOURCE_DIR "/tests/record/capture-v1");
    assert_safe_to_send("/home/xxxxxxxxx/game");

    /* Damage to the note's own header must not let it through. */
    shell("mkdir hurt; { head -c 16 cap/record.notes; printf '\\377%.0s' 1 2 3 4 5 6 7 8; cat fact;"
          " tail -c +17 cap/record.notes; } >hurt/record.notes; qprof pack hurt");
    assert_string_equal(shell("gzip -dc hurt.tar.gz | grep -aoE '" TELLING "' | head"), "");
}

static void perfs_own_recording_keeps_its_names_and_loses_the_rest(void **state)
{
    as_player("home/" NAME,
              scratch_printf("cp $2 ~/game; mkdir cap; perf record -qN --no-bpf-event "
                             "--user-callchains -e cpu-clock:u -F 999 %s --"
                             " ~/game say " TOKEN " spin 100 >%s",
                             (const char *)*state,
                             strstr(*state, "-o -") ? "cap/perf.data" : "/dev/null"));
    shell("qprof pack cap; tar -xf cap.tar.gz --one-top-level=sent\n"
          "perf script -f --header -D -i sent/cap/perf.data >sent/dump");

    assert_string_equal(
        shell("grep -raoiE '.{0,40}(" TELLING ").{0,40}' sent | tr -cd '[:print:]\\n' | head"), "");
    assert_contains(shell("cat sent/dump"), "/home/xxxxxxxxx/game");
    assert_string_equal(shell("grep -a '^# hostname : .' sent/dump | head"), "");

    struct trace *original = convert(LIST("cap"), NULL);
    struct trace *packed = convert(LIST("cap.tar.gz", "--symbols", "home/" NAME), NULL);
    assert_stacks(packed, "leaf", "*;main;*leaf;*");
    assert_int_equal(samples_in(packed, "*"), samples_in(original, "*"));
    assert_int_equal(samples_in(convert(LIST("cap.tar.gz"), NULL), "*;leaf;*"),
                     samples_in(original, "*;leaf;*"));
}

static void perfs_text_loses_its_header(void **state)
{
    as_player("home/" NAME, "cp $2 ~/game; mkdir cap\n"
                            "perf record -qN --no-bpf-event --user-callchains -e cpu-clock:u -k "
                            "CLOCK_MONOTONIC -g -- ~/game say 'a\n" TOKEN "' spin 50\n"
                            "perf script --header >cap/script.txt");

    assert_safe_to_send("leaf");
    assert_lacks(shell("cat sent/archive.tar | tr -d '\\0'"), "hostname");
}

static void a_wine_log_keeps_only_what_qprof_reads(void **state)
{
    static const char start[] =
        "Command: ['/home/" NAME "/game.exe', '-AUTH_PASSWORD=" TOKEN "']\n"
        "Logged in as " NAME "\n"
        "0124: new_process( info={cmdline=L\"" TOKEN "\"} )\n"
        "99.999990:0124:0128:trace:process:CreateProcessInternalW cmdline L\"a " TOKEN "\"\n" TOKEN
        " 99.999991:0124:0128:trace:file:CreateFileW L\"C:\\\\users\\\\" NAME
        "\\\\save\" GENERIC_READ" TOKEN "\n"
        "99.999992:0124:0128:trace:file:CreateFileW returning 00000000000000B4\n"
        "99.999993:0124:0128:trace:file:NtReadFile (0xb4," TOKEN
        " 99.999994:0124:0128:trace:file:NtReadFile "
        "(0xb4,(nil),(nil),(nil),0x1,0x2,0x10,(nil),(nil))\n"
        "99.999995:0124:0128:trace:file:NtReadFile = SUCCESS (16)\n";

    scratch_write("start", start, strlen(start));
    SHELL("mkdir cap; cat start \"$1\" >cap/" NAME ".log",
          SOURCE_DIR "/tests/fuzz/seeds/wine_log/proton-fsync.log");

    assert_safe_to_send("proton-9.0-2");
    assert_contains(shell("cat sent/trace.json"), "C:\\\\users\\\\xxxxxxxxx\\\\save");
}

static void a_name_that_is_a_word_of_the_program_changes_no_function(void **state)
{
    as_player("home/leaf", "cp $2 ~/game; $0 record -o cap -- ~/game spin 50");
    shell("qprof pack cap; rm -r home");

    assert_string_equal(shell("gzip -dc cap.tar.gz | grep -ao /leaf/ | head"), "");
    assert_stacks(convert(LIST("cap.tar.gz"), NULL), "leaf", "*;main;*leaf;*");
}

int main(int argc, char **argv)
{
    const struct CMUnitTest tests[] = {
        TEST(a_recording_gives_away_neither_name_nor_token),
        TEST(an_old_capture_loses_its_arguments),
        TEST_WITH(perfs_own_recording_keeps_its_names_and_loses_the_rest, "stack copies",
                  "--call-graph dwarf,32768 -o cap/perf.data"),
        TEST_WITH(perfs_own_recording_keeps_its_names_and_loses_the_rest, "compressed",
                  "--call-graph dwarf,32768 -z -o cap/perf.data"),
        TEST_WITH(perfs_own_recording_keeps_its_names_and_loses_the_rest, "piped",
                  "--call-graph dwarf,32768 -o -"),
        TEST(perfs_text_loses_its_header),
        TEST(a_wine_log_keeps_only_what_qprof_reads),
        TEST(a_name_that_is_a_word_of_the_program_changes_no_function),
    };

    return RUN_TESTS(tests, NULL);
}
