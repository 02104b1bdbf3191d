/* A capture from a stranger: archives, limits, hostile paths and names, and what outputs replace.
 */
#include "support/test.h"

/* Of the same lengths as the names that they replace in the capture. */
#define HOSTILE_FUNCTION "=</script>\"\033[m\377"
#define HOSTILE_PROGRAM "@<img '\033c\300"

/* The sanitizers reserve terabytes of addresses. */
#ifdef SANITIZER_RUNTIME
#define CAPPED "ulimit -t 60; "
#else
#define CAPPED "ulimit -t 10; ulimit -v 600000; "
#endif

static const char *capture;

/* The script finds qprof on its PATH, the capture in $0, and a Wine log in $1. */
static struct process *shell(const char *script)
{
    return run(&(struct command){
        .argv = LIST("bash", "-ec", scratch_printf("PATH=\"%s/bin:$PATH\"; %s", BUILD_DIR, script),
                     capture, (SOURCE_DIR "/tests/fuzz/seeds/wine_log/ntsync.log")),
        .env = LIST(scratch_printf("TMPDIR=%s", scratch_dir())),
    });
}

static struct process *shell_ok(const char *script)
{
    struct process *process = shell(script);

    if (process->status)
        fail_test("%s\nended with %d:\n%s%s", script, process->status, process->out, process->err);
    return process;
}

static void assert_refused(const char *script, const char *reason)
{
    struct process *process = shell(scratch_printf(CAPPED "%s", script));

    assert_contains(process->err, reason);
    assert_int_equal(process->status, 1);
}

static int record_demo(void **state)
{
    capture = scratch_path("capture");
    run_ok(
        &(struct command){.argv = LIST(QPROF, "record", "-o", capture, "--", QPROF_DEMO, "--frames",
                                       "60", "--causes", "cpu", "--least-ms", "150")});
    return 0;
}

static void an_archive_reads_as_its_folder_does(void **state)
{
    shell_ok(
        "cp -r $0 cap; cp $1 cap; echo '1000 10 jitted' >cap/perf-7.map; echo private "
        ">cap/notes.txt\n"
        "qprof convert cap -o folder.json; qprof pack cap\n"
        "tar -c cap >plain.tar; zstd -q plain.tar; xz -0k plain.tar; gzip <cap.tar.gz >twice\n"
        "cmake -E tar cf cap.7z --format=7zip cap; python3 -m zipfile -c cap.zip cap\n"
        "for archive in cap.tar.gz plain.tar plain.tar.zst plain.tar.xz twice cap.7z cap.zip; do\n"
        "    qprof convert $archive -o archive.json; cmp folder.json archive.json\n"
        "done\n"
        "qprof jit cap.tar.gz | grep -q jitted\n"
        "mv cap.tar.gz cap; qprof convert cap -o again.json; cmp folder.json again.json");

    const char *listing = shell_ok("tar -tvf cap/cap.tar.gz; stat -c %a cap/cap.tar.gz $0")->out;
    assert_contains(listing, " cap/perf.data\n");
    assert_lacks(listing, "notes.txt");
    assert_contains(listing, "\n600\n700\n");
}

static void a_cut_archive_gives_what_came_before_the_cut(void **state)
{
    struct process *report =
        shell_ok("qprof pack $0 -o whole; head -c -2000 whole >cut; qprof report --json cut");

    assert_contains(report->err, "cut: cut off at byte");
    assert_contains(report->out, "\"count\": 60");
}

static void a_wrong_checksum_is_reported(void **state)
{
    const char *script =
        "tar -czf whole -C $0 .; (head -c -8 whole; printf 12345678) >bad; qprof report bad";

    assert_contains(shell_ok(script)->err, "bad: damaged at byte");
}

/* Runs `script` beside a copy of the capture, and compares what `inputs` then give with what that
 * gave. Returns the warnings. */
static const char *assert_reads_as_before(const char *script, const char *inputs)
{
    return shell_ok(scratch_printf("rm -rf cap; cp -r $0 cap; cp $1 cap/wine.log\n"
                                   "test -e before || qprof report --json cap >before 2>/dev/null\n"
                                   "(cd cap; %s); qprof report --json %s | cmp - before",
                                   script, inputs))
        ->err;
}

static void any_file_of_a_folder_may_be_packed(void **state)
{
    assert_reads_as_before("gzip perf.data; xz -0 *.qprof; zstd -q --rm record.notes", "cap");
    assert_reads_as_before("python3 -m zipfile -c p.zip perf.data; rm perf.data", "cap");
    assert_reads_as_before("gzip perf.data; tar -cf ../all.tar .", "all.tar");
}

static void a_copy_counts_once_and_is_named(void **state)
{
    assert_contains(assert_reads_as_before("cp perf.data 'perf (1).data'", "cap"),
                    "cap/perf (1).data: passed over, since it is a copy of cap/perf.data\n");
    assert_contains(assert_reads_as_before("gzip -k *.qprof record.notes", "cap"),
                    ".qprof.gz: passed over");
    assert_contains(assert_reads_as_before("head -c 3000 perf.data >a", "cap"),
                    "cap/a: passed over, since it is a copy of the start of cap/perf.data\n");
    assert_contains(assert_reads_as_before("sed 's/$/\\r/' wine.log >wine.log.txt", "cap"),
                    "wine.log.txt: passed over");
    assert_contains(assert_reads_as_before("qprof pack . -o a.tar.gz 2>/dev/null", "cap/*"),
                    "a.tar.gz: passed over");
    assert_reads_as_before("qprof pack . -o ../cap.tar.gz", "cap.tar.gz cap");
}

static void text_that_perf_printed_counts_once_beside_its_recording(void **state)
{
    assert_contains(assert_reads_as_before("perf script -f >script.txt 2>/dev/null", "cap"),
                    "cap/script.txt: passed over, since it was made from cap/perf.data\n");
    assert_lacks(shell_ok("echo 'game 7 1.500000: 1000 cpu-clock: 1234 main (/game)' >other.txt\n"
                          "qprof convert $0 other.txt -o both.pftrace")
                     ->err,
                 "passed over");
}

static void a_packed_empty_file_is_empty_and_not_damaged(void **state)
{
    assert_lacks(assert_reads_as_before(": | gzip >a.gz; : | zstd >b.zst", "cap"), "damaged");
    assert_refused(": | xz >nothing; qprof report nothing", "nothing: the file is empty");
}

static void a_log_may_have_the_no_break_spaces_of_latin_1(void **state)
{
    assert_reads_as_before("tr ' ' '\\240' <$1 >wine.log", "cap");
    shell_ok("tr ' ' '\\240' <$1 >latin.log; qprof convert latin.log -o latin.pftrace");
}

static void a_map_goes_by_the_process_in_its_name(void **state)
{
    const char *script =
        "mkdir maps; cd maps; for name in PERF-7.MAP 'perf-7 (1).map' perf-8.map.txt; do "
        "echo '1000 10 jitted' >\"$name\"; done\n"
        "qprof jit --json . | grep -oE '\"pid\": [0-9]+|name.: .jitted'";

    assert_string_equal(shell_ok(script)->out,
                        "\"pid\": 7\nname\": \"jitted\n\"pid\": 8\nname\": \"jitted\n");
}

static void an_input_that_gives_nothing_costs_only_a_warning(void **state)
{
    const char *warnings =
        assert_reads_as_before("echo 'SteamGameId: 480' >steam.log; echo hello >notes; : >empty; "
                               "mkdir inner; echo stop >qprof.control",
                               "cap/*");

    assert_contains(warnings, "steam.log: a Wine log without times");
    assert_contains(warnings, "notes: not a capture");
    assert_contains(warnings, "empty: the file is empty");
    assert_lacks(warnings, "qprof.control");
    assert_refused("qprof report cap/steam.log cap/notes", "steam.log: a Wine log without times");
    assert_refused("qprof report cap mistyped", "mistyped: No such file");
}

#ifndef SANITIZER_RUNTIME
static void running_out_of_memory_names_the_file(void **state)
{
    assert_refused(
        "yes '1.000001:0020:0024:trace:fsync:fsync_set_event 0x4.' | head -n 1000000 >big.log\n"
        "ulimit -d 20000; qprof report big.log",
        "out of memory while reading big.log: no room for ");
}
#endif

static void no_path_in_an_archive_leads_anywhere(void **state)
{
    const char *script =
        "mkdir inner outside; cd inner; ln -s ../outside link; mkfifo pipe; cp $1 log\n"
        "tar -cPf a.tar link pipe /dev/zero\n"
        "for name in ../outside/a link/b $TMPDIR/outside/c; do tar -rPf a.tar --transform "
        "\"s|log|$name|\" log; done\n"
        "mkdir ../run; cd ../run; qprof convert ../inner/a.tar -o trace; ls -A . ../outside; ls -A "
        ".. | grep qprof- || true";

    assert_string_equal(shell_ok(script)->out, ".:\ntrace\n\n../outside:\n");
}

static void pipes_and_devices_in_a_folder_are_passed_over(void **state)
{
    shell_ok("cp -r $0 cap; mkfifo cap/1.qprof; ln -s /dev/zero cap/wine.log; ln -s loop cap/loop\n"
             "qprof report cap; qprof pack cap");
    assert_refused("qprof report cap/1.qprof", "cap/1.qprof: not a regular file");
}

static void what_unpacks_without_end_is_refused(void **state)
{
    shell_ok(
        "truncate -s 64G zeros; echo >>zeros; tar -cSf sparse.tar zeros; rm zeros\n"
        "(cat $1; head -c 100M /dev/zero) | zstd -q >part.zst; for i in {1..200}; do cat part.zst; "
        "done >log.zst\n"
        "mkdir parts; for i in {1..200}; do cp part.zst parts/$i; done; tar -czf parts.tgz parts");

    assert_refused("qprof report sparse.tar", "sparse.tar: packed more tightly than any real file");
    assert_refused("qprof report $0 log.zst",
                   "log.zst: packed more tightly than any real file, so it is refused");
    assert_refused("qprof report $0 parts.tgz", ": packed more tightly");
    assert_refused("qprof report $0 parts", ": packed more tightly");
    assert_refused("head -c 10M /dev/zero | gzip >zeros; (tar -cz -C $0 .; for i in {1..200}; do "
                   "cat zeros; done) >tail.tgz; qprof report tail.tgz",
                   "tail.tgz: packed more tightly");
    assert_refused("gzip <$1 | gzip | gzip | gzip | gzip >deep; qprof report $0 deep",
                   "deep: packed more than 4 times over");
}

static void too_many_members_and_nested_archives_are_refused(void **state)
{
    assert_refused("mkdir d; yes d | head -n 10001 | tar -czf many.tgz -T -; qprof report many.tgz",
                   "holds more than 10,000 files");
    assert_refused("qprof pack $0 -o inner; tar -cf outer inner; qprof report outer",
                   "outer/inner: an archive inside an archive");
}

static void deep_json_costs_only_its_own_event(void **state)
{
    const char *script = CAPPED "(cat ${1%/*}/../queue_profile/absolute.json; yes '{\"a\":[' | "
                                "head -n 100000 | tr -d '\\n') >deep\n"
                                "qprof convert deep -o trace.json; grep -c '\"vkd3d\"' trace.json";

    assert_string_equal(shell_ok(script)->out, "8\n");
}

static void a_damaged_process_record_costs_only_the_name(void **state)
{
    const char *script =
        "cp $0/*.qprof .; for at in 50 75; do cp *.qprof 7.bad\n"
        "head -c 8 /dev/zero | tr '\\0' '\\377' | dd of=7.bad bs=1 seek=$at conv=notrunc\n"
        "qprof report --json 7.bad | grep -q '\"p50_ms\": [0-9]'; done";

    assert_contains(shell_ok(script)->err, "7.bad: its process's record is damaged");
}

static void a_wrong_file_is_told_what_it_is(void **state)
{
    assert_refused("qprof report /bin/sh", "it is a program");
    assert_refused("xz </bin/sh >packed; qprof report packed", "it is a program");
    assert_refused("iconv -t UTF-16BE $1 >log; qprof report log",
                   "log: UTF-16 text without a byte order mark");
    assert_refused("mkdir d; iconv -t UTF-16LE $1 >d/log; qprof report d",
                   "d/log: UTF-16 text without a byte order mark");
    assert_refused("zstd <$1 | head -c -50 >cut; qprof report cut", "cut: nothing can be unpacked");
    assert_refused("qprof report $0/qprof.control", "only controls a recording");
    assert_refused("qprof convert $0 -o trace; qprof report trace", "a finished Perfetto trace");
    assert_refused("tar -czf none.tgz trace; qprof report none.tgz", "no capture in this archive");
}

static void no_output_replaces_a_capture(void **state)
{
    shell_ok("cp -r $0 cap; cp $1 log; qprof pack cap; cp cap.tar.gz before; echo mine >mine; ln "
             "-s mine link");

    assert_refused("qprof convert cap -o cap/perf.data", "cap/perf.data: holds a capture");
    assert_refused("qprof convert -o log cap", "log: holds a capture");
    assert_refused("(printf '\\n\\1\\n'; cat $1) >l.pftrace; qprof convert cap -o l.pftrace",
                   "l.pftrace: holds a capture");
    assert_refused("qprof report cap --html cap.tar.gz", "cap.tar.gz: holds a capture");
    assert_refused("qprof convert cap -o mine", "mine: is no earlier trace");
    shell_ok("for i in 1 2; do qprof convert cap -o t; qprof convert cap -o t.json; qprof report "
             "cap --html p; done; qprof convert cap -o - | cmp - t");
    assert_refused("qprof pack cap", "cap.tar.gz: is there already");
    shell_ok("diff -r $0 cap; cmp $1 log; cmp before cap.tar.gz\n"
             "qprof convert cap -o link; grep -qx mine mine\n"
             "qprof convert cap -o /dev/stdout >piped; cmp link piped");
}

static void a_write_that_fails_or_is_killed_leaves_nothing(void **state)
{
    const char *script =
        "mkdir out; cd out; echo old >t.pftrace\n"
        "for signal in - ''; do\n"
        "    for command in \"convert $0 -o t.pftrace\" \"pack $0\" \"report $0 --html page\"; do\n"
        "        if (trap \"$signal\" XFSZ; ulimit -c 0 -f 1; qprof $command 2>/dev/null); then "
        "exit 1; fi\n"
        "    done\n"
        "done; ls -A; cat t.pftrace";

    assert_string_equal(shell_ok(script)->out, "t.pftrace\nold\n");
}

static void replace_all(char *bytes, size_t size, const char *name, const char *hostile)
{
    assert_int_equal(strlen(name), strlen(hostile));
    for (char *at = bytes; (at = memmem(at, size - (size_t)(at - bytes), name, strlen(name)));)
        memcpy(at, hostile, strlen(name)); /* NOLINT(bugprone-not-null-terminated-result) */
}

static void make_hostile_capture(void)
{
    char *names = scratch_printf("%s", shell_ok("mkdir cap; ls $0")->out);

    for (const char *name; (name = strsep(&names, "\n")) && *name;) {
        size_t size;
        char *bytes = scratch_read(scratch_printf("%s/%s", capture, name), &size);
        replace_all(bytes, size, "rebuild_navmesh", HOSTILE_FUNCTION);
        replace_all(bytes, size, "qprof-demo", HOSTILE_PROGRAM);
        scratch_write(scratch_printf("cap/%s", name), bytes, size);
    }
}

static void hostile_names_stay_text_in_every_output(void **state)
{
    static const char json[] =
        "python3 -c 'import json, sys; print(ascii(json.loads(sys.stdin.buffer.read().decode())))'";
    static const char *const texts[] = {"report --all cap", "diff $0 cap", "report --csv cap"};
    static const char *const jsons[] = {"report --json cap", "diff --json $0 cap",
                                        "convert cap -o t.json; cat t.json"};

    make_hostile_capture();
    for (size_t i = 0; i < 3; i++) {
        const char *text = shell_ok(scratch_printf("qprof %s", texts[i]))->out;
        assert_contains(text, "@<img '\\x1bc\\xc0");
        assert_null(strpbrk(text, "\033\300\377"));
        assert_lacks(text, ",\"@");
        assert_lacks(text, ",\"=");
        assert_contains(shell_ok(scratch_printf("qprof %s | %s", jsons[i], json))->out,
                        "\\x1bc\\ufffd");
    }

    const char *page =
        shell_ok("qprof report cap --html page >/dev/null; iconv -f UTF-8 -t UTF-8 page")->out;
    assert_contains(page, "img '");
    assert_lacks(page, "<img '");
    assert_lacks(page, "=</script>");

    struct trace *trace = trace_convert(scratch_path("cap"));
    assert_true(trace_slices(trace, "name = '=</script>\"' || char(27) || '[m' || char(65533)") >
                0);
}

static void a_map_and_perfs_text_read_alike_however_they_were_saved(void **state)
{
    shell_ok(
        "printf '1000 10 caf\\303\\251 \\360\\237\\230\\200\\n2000 10 second\\n' >map; cp "
        "$0/perf.data .; perf script -f >script\n"
        "for filter in cat 'sed s/$/\\r/' 'tr \\n \\r' 'sed s/$/\\t/' 'iconv -f UTF-8 -t UTF-16' "
        "gzip; do\n"
        "    $filter <map >perf-7.map; $filter <script >saved\n"
        "    (qprof jit --json perf-7.map; qprof convert saved -o t.json; cat t.json) >result\n"
        "    test -e first || cp result first; cmp first result\n"
        "done; grep -q second first; grep -q '\"sample\"' first");
}

static void the_locale_changes_nothing(void **state)
{
    shell_ok("localedef -i tr_TR -f ISO-8859-9 ./tr_TR; cp -r $0 cap; cp $1 "
             "${1%/*}/../queue_profile/absolute.json cap\n"
             "all() { qprof report cap; qprof report --json cap; qprof report --csv cap; qprof "
             "convert cap -o t.json; cat t.json; }\n"
             "all >plain; export LOCPATH=$PWD LC_ALL=tr_TR; test $(locale decimal_point) = ,; all "
             "| cmp - plain");
}

int main(int argc, char **argv)
{
    const struct CMUnitTest tests[] = {
        TEST(an_archive_reads_as_its_folder_does),
        TEST(a_cut_archive_gives_what_came_before_the_cut),
        TEST(a_wrong_checksum_is_reported),
        TEST(any_file_of_a_folder_may_be_packed),
        TEST(a_copy_counts_once_and_is_named),
        TEST(text_that_perf_printed_counts_once_beside_its_recording),
        TEST(a_packed_empty_file_is_empty_and_not_damaged),
        TEST(a_log_may_have_the_no_break_spaces_of_latin_1),
        TEST(a_map_goes_by_the_process_in_its_name),
        TEST(an_input_that_gives_nothing_costs_only_a_warning),
#ifndef SANITIZER_RUNTIME
        TEST(running_out_of_memory_names_the_file),
#endif
        TEST(no_path_in_an_archive_leads_anywhere),
        TEST(pipes_and_devices_in_a_folder_are_passed_over),
        TEST(what_unpacks_without_end_is_refused),
        TEST(too_many_members_and_nested_archives_are_refused),
        TEST(deep_json_costs_only_its_own_event),
        TEST(a_damaged_process_record_costs_only_the_name),
        TEST(a_wrong_file_is_told_what_it_is),
        TEST(no_output_replaces_a_capture),
        TEST(a_write_that_fails_or_is_killed_leaves_nothing),
        TEST(hostile_names_stay_text_in_every_output),
        TEST(a_map_and_perfs_text_read_alike_however_they_were_saved),
        TEST(the_locale_changes_nothing),
    };

    return RUN_TESTS(tests, record_demo);
}
