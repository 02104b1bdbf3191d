#include "installed.h"

static struct process *run_installed(const char *const *launcher, const char *const *argv)
{
    return run_ok(&(struct command){
        .argv = join_lists(launcher, argv),
        .env = LIST("XDG_DATA_DIRS", scratch_printf("TMPDIR=%s", scratch_dir())),
        .display = true,
    });
}

void assert_main_job_works(const char *const *launcher, const char *prefix)
{
    const char *qprof = scratch_printf("%s/bin/qprof", prefix);
    const char *demo = scratch_printf("%s/bin/qprof-demo", prefix);
    const char *capture = scratch_unique_path("capture"), *path = scratch_unique_path("trace");

    run_installed(launcher, LIST(qprof, "record", "-o", capture, "--", demo, "--frames", "30"));
    run_installed(launcher, LIST(qprof, "convert", capture, "-o", path));
    assert_contains(run_installed(launcher, LIST(qprof, "report", capture))->out, "30 frames");

    const char *archive = scratch_unique_path("capture.tar.gz");
    run_installed(launcher, LIST(qprof, "pack", capture, "-o", archive));
    assert_contains(run_installed(launcher, LIST(qprof, "report", archive))->out, "30 frames");

    const char *findings = run_installed(launcher, LIST(qprof, "doctor"))->out;
    assert_contains(findings, scratch_printf("ok       32-bit: %s/", prefix));
    assert_contains(findings, "captured 240 batches");

    struct trace *trace = trace_open(path);
    assert_int_equal(trace_count(trace, "frame"), 30);
    assert_int_equal(trace_count(trace, "gpu"), 30);
    assert_between(trace_int(trace, "select count(*) from stack_profile_frame where name = 'main'"),
                   1, INT32_MAX);
}

const char *make_package(const char *generator)
{
    return SHELL("cpack --config \"$1\" -G \"$2\" -B packages >&2; rm -r packages/_CPack_Packages;"
                 " printf %s \"$PWD\"/packages/*",
                 (BUILD_DIR "/CPackConfig.cmake"), generator)
        ->out;
}

const char *list_tree(const char *folder)
{
    return SHELL("cd \"$1\"; find . -mindepth 1 | sort", folder)->out;
}
