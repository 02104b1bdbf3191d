/* Whole builds, from what is committed and with no network. */
#include "installed.h"

#define SYSROOT DEPS_DIR "/arm64"
#define CAPTURE (SOURCE_DIR "/tests/data/sideband-1.qprof")
#define SAMPLES (SOURCE_DIR "/tests/record/capture-v1")

/* Installs in "prefix", and removes the clone and the build folder. */
static void build_clone(const char *const *options)
{
    static const char script[] =
        "git -c safe.directory='*' clone -q \"file://$0\" clone; "
        "cmake -S clone -B build -DBUILD_TESTING=OFF -DQPROF_WERROR=ON \"$@\"; "
        "cmake --build build --parallel \"$(nproc)\"; cmake --install build --prefix prefix; "
        "test -z \"$(git -C clone status --porcelain --ignored)\"; rm -rf clone build";

    run_ok(&(struct command){
        .argv = join_lists(
            LIST("bwrap", "--dev-bind", "/", "/", "--unshare-net", "sh", "-ec", script, SOURCE_DIR),
            options),
        .timeout_s = 600,
    });
}

static void a_clone_builds_and_does_the_main_job(void **state)
{
    build_clone(*state);
    assert_main_job_works(LIST(WITHOUT_CHECKOUT), scratch_path("prefix"));
}

static void the_aarch64_tools_write_the_same_trace(void **state)
{
    build_clone(LIST(("-DCMAKE_SYSROOT=" SYSROOT), "--toolchain",
                     (SOURCE_DIR "/tests/install/aarch64.cmake")));
    assert_contains(SHELL("readelf -h \"$1\"", "prefix/lib/libVkLayer_qprof.so")->out, "AArch64");
    SHELL("qprof=$1 root=$2; shift 2; for kind in json pftrace; do"
          " \"$qprof\" convert \"$@\" -o here.$kind;"
          " qemu-aarch64 -L \"$root\" prefix/bin/qprof convert \"$@\" -o there.$kind; done;"
          " cmp here.json there.json; test -s prefix/share/man/man1/qprof.1",
          QPROF, SYSROOT, CAPTURE, SAMPLES);

    /* The compressor makes other bytes on each kind of CPU. */
    const char *all = "select count(*), sum(dur), (select count(*) from perf_sample) from slice";
    assert_string_equal(trace_text(trace_open(scratch_path("there.pftrace")), "%s", all),
                        trace_text(trace_open(scratch_path("here.pftrace")), "%s", all));
}

int main(int argc, char **argv)
{
    const struct CMUnitTest tests[] = {
        TEST_WITH(a_clone_builds_and_does_the_main_job, "gcc", LIST("-DCMAKE_C_COMPILER=gcc")),
        TEST_WITH(a_clone_builds_and_does_the_main_job, "clang, Vulkan 1.4, multiarch",
                  LIST("-DCMAKE_C_COMPILER=clang", "-DCMAKE_INSTALL_PREFIX=/usr",
                       ("-DCMAKE_PREFIX_PATH=" DEPS_DIR "/vulkan-headers"))),
        TEST(the_aarch64_tools_write_the_same_trace),
    };

    return RUN_TESTS(tests, NULL);
}
