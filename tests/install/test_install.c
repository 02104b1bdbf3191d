/* Each way of installing gives a qprof that works away from the checkout, and can be undone. */
#include "installed.h"

#include <stdio.h>
#include <unistd.h>

#define RELEASE "qprof-" QPROF_VERSION "-x86_64"

static void put_back(void *path)
{
    if (rename(scratch_printf("%s.kept", (char *)path), path))
        unlink(path);
}

/* The build folder must go on knowing where the developer installed it. */
static int keep_last_install(void **state)
{
    static char *const paths[] = {BUILD_DIR "/install_manifest.txt",
                                  BUILD_DIR "/tools/install/last-uninstall"};

    for (size_t i = 0; i < sizeof(paths) / sizeof(paths[0]); i++) {
        rename(paths[i], scratch_printf("%s.kept", paths[i]));
        scratch_defer(put_back, paths[i]);
    }
    return 0;
}

static void install(const char *prefix)
{
    SHELL("cmake --install \"$1\" --prefix \"$2\"", BUILD_DIR, prefix);
}

static void any_prefix_works_and_can_be_moved(void **state)
{
    install("opt/it's here");
    SHELL("mv opt/* \"$1\"", "moved prefix");
    assert_main_job_works(LIST(WITHOUT_CHECKOUT), scratch_path("moved prefix"));
    assert_contains(scratch_read(scratch_path("moved prefix/share/doc/qprof/LICENSE"), NULL),
                    "MIT License");
}

static void in_the_home_folder_the_variable_alone_switches_the_layer_on(void **state)
{
    install(".local");
    struct trace *trace = trace_command(&(struct command){
        .argv = LIST(WITHOUT_CHECKOUT, ".local/bin/qprof-demo", "--frames", "3"),
        .env = LIST("XDG_DATA_DIRS"),
        .display = true,
    });

    assert_int_equal(trace_count(trace, "frame"), 3);
}

static void uninstalling_leaves_the_prefix_as_it_was(void **state)
{
    SHELL("mkdir -p \"$1\"/bin \"$1\"/share/man/man1 \"$1\"/lib; touch \"$1\"/lib/other.so",
          "home/my prefix");
    const char *before = list_tree("home");

    install("home/my prefix");
    install("home/my prefix");
    SHELL("PYTHONPATH=\"$1\"/share/qprof/python python3 -c 'import qprof_jit';"
          " test -d \"$1\"/share/qprof/python/__pycache__",
          "home/my prefix");
    SHELL("cmake --build \"$1\" --target uninstall", BUILD_DIR);
    assert_string_equal(list_tree("home"), before);

    install("home/new/prefix");
    SHELL("\"$1\"", "home/new/prefix/share/qprof/uninstall");
    assert_string_equal(list_tree("home"), before);
}

static void a_staged_install_can_be_undone_too(void **state)
{
    SHELL("mkdir stage; DESTDIR=\"$PWD/stage\" cmake --install \"$1\" --prefix /opt/qprof;"
          " test -x stage/opt/qprof/bin/qprof; stage/opt/qprof/share/qprof/uninstall",
          BUILD_DIR);
    assert_string_equal(list_tree("stage"), "");
}

static const char *system_library(const char *name)
{
    return SHELL("printf %s \"$(realpath \"$(cc -print-file-name=\"$1\")\")\"", name)->out;
}

static void assert_gpu_test_needs_no_loader(const char *qprof)
{
    const struct process *test = run_ok(&(struct command){
        .argv = LIST(WITHOUT_CHECKOUT, "--unshare-net", "--ro-bind", "/dev/null",
                     system_library("libvulkan.so.1"), qprof, "gpu-test", "--pairs", "0"),
        .env = LIST("XDG_DATA_DIRS"),
    });

    assert_contains(test->out, "with qprof's own loader");
    assert_contains(test->out, "| 0 (graphics) | held |");
}

static void the_tarball_works_on_a_read_only_system_without_our_libraries(void **state)
{
    SHELL("mkdir home; tar -C home -xf \"$1\"", make_package("TGZ"));

    assert_main_job_works(LIST(WITHOUT_CHECKOUT, "--ro-bind", "/dev/null",
                               system_library("libcapstone.so"), "--ro-bind", "/dev/null",
                               system_library("libdw.so")),
                          scratch_path("home/" RELEASE));
    assert_contains(SHELL("readelf -h \"$1\"", "home/" RELEASE "/lib32/libVkLayer_qprof.so")->out,
                    "ELF32");
    assert_contains(list_tree("home"), "licences/libdw.so.1.txt");
    assert_between(number_after(SHELL("echo MB $(du -sm \"$1\")", "home")->out, "MB "), 1, 49);
    assert_gpu_test_needs_no_loader(scratch_path("home/" RELEASE "/bin/qprof"));

    SHELL("\"$1\"", "home/" RELEASE "/share/qprof/uninstall");
    assert_string_equal(list_tree("home"), "");
}

static void dpkg(const char *action, const char *package)
{
    SHELL("PATH=$PATH:/sbin:/usr/sbin dpkg --root=\"$PWD/root\" --log=/dev/null "
          "--force-not-root,depends,script-chrootless \"$@\"",
          action, package);
}

static void the_deb_installs_works_and_purges(void **state)
{
    const char *deb = make_package("DEB");
    const char *depends = SHELL("dpkg-deb --field \"$1\" Depends", deb)->out;

    assert_contains(depends, "libvulkan1");
    assert_contains(depends, "libdw1");

    SHELL("mkdir -p \"$1\"", "root/var/lib/dpkg");
    dpkg("--install", deb);
    assert_main_job_works(LIST(WITHOUT_CHECKOUT), scratch_path("root/usr"));
    assert_contains(list_tree("root"), "./usr/share/zsh/vendor-completions/_qprof\n");
    assert_lacks(list_tree("root"), "uninstall");

    SHELL("mkdir \"$1\"; touch \"$1\"/qprof_jit.pyc", "root/usr/share/qprof/python/__pycache__");
    dpkg("--purge", "qprof");
    assert_int_equal(access(scratch_path("root/usr"), F_OK), -1);
}

static void a_capture_records_the_version(void **state)
{
    SHELL("\"$1\" record -o capture -- \"$2\" 1; for file in capture/*.qprof capture/record.notes;"
          " do grep -qF \"$3\" \"$file\"; done",
          QPROF, TEST_PROGRAM("submit"), QPROF_VERSION);
}

int main(int argc, char **argv)
{
    const struct CMUnitTest tests[] = {
        TEST(any_prefix_works_and_can_be_moved),
        TEST(in_the_home_folder_the_variable_alone_switches_the_layer_on),
        TEST(uninstalling_leaves_the_prefix_as_it_was),
        TEST(a_staged_install_can_be_undone_too),
        TEST(the_tarball_works_on_a_read_only_system_without_our_libraries),
        TEST(the_deb_installs_works_and_purges),
        TEST(a_capture_records_the_version),
    };

    return RUN_TESTS(tests, keep_last_install);
}
