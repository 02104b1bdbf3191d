/* What `qprof record` tells Wine and Proton, for which a shell stands in. */
#include <glob.h>
#include <unistd.h>

#include "formats/wine_channels.h"
#include "support/test.h"

#define SAMPLES SOURCE_DIR "/tests/fuzz/seeds"

static void the_users_own_settings_are_kept(void **state)
{
    const char *out =
        run_ok(&(struct command){
                   .argv = LIST(QPROF, "record", "--wine-log", "--labels", "--", "env"),
                   .env = LIST("WINEDEBUG=-all", "VKD3D_CONFIG=dxr", "PROTON_LOG=+seh"),
               })
            ->out;

    assert_contains(out, "WINEDEBUG=-all," WINE_CHANNELS "\n");
    assert_lacks(out, "+server");
    assert_contains(out, "PROTON_LOG=+seh\n");
    assert_contains(out, "VKD3D_CONFIG=dxr,debug_utils\n");
    assert_contains(out, "DXVK_DEBUG=markers\n");
}

static void nothing_is_switched_on_unasked(void **state)
{
    const char *out = run_ok(&(struct command){.argv = LIST(QPROF, "record", "--", "env")})->out;

    assert_lacks(out, "WINEDEBUG");
    assert_lacks(out, "VKD3D_");
    assert_lacks(out, "DXVK_");
}

static void under_steam_each_launch_is_a_capture_in_the_home_folder(void **state)
{
    static const char proton[] =
        "cp \"$0/wine_log/proton-fsync.log\" \"$PROTON_LOG_DIR/steam-$SteamGameId.log\" && "
        "test $VKD3D_QUEUE_PROFILE_ABSOLUTE = 1 && "
        "cp \"$0/queue_profile/absolute.json\" \"$VKD3D_QUEUE_PROFILE\"";
    const struct command launch = {
        .argv = LIST(QPROF, "record", "--wine-log", "--queue-profile", "--", "sh", "-c", proton,
                     (SAMPLES)),
        .env = LIST("SteamGameId=480", scratch_printf("HOME=%s", scratch_path("home"))),
    };
    glob_t found;

    run_ok(&launch);
    run_ok(&launch);
    assert_int_equal(glob(scratch_path("home/qprof-captures/steam-480-*"), 0, NULL, &found), 0);
    size_t count = found.gl_pathc;
    const char *capture = scratch_printf("%s", found.gl_pathv[0]);
    globfree(&found);
    assert_int_equal(count, 2);
    assert_int_equal(access(scratch_printf("%s/wine.log", capture), F_OK), -1);

    struct trace *trace = trace_convert(capture);
    assert_int_equal(trace_count(trace, "wine.wait"), 7);
    assert_int_equal(trace_count(trace, "vkd3d"), 8);
    assert_int_equal(trace_int(trace, "select count(*) from flow"), 5);
    assert_int_equal(trace_int(trace, "select count(*) from thread where name = 'main'"), 1);
}

int main(int argc, char **argv)
{
    const struct CMUnitTest tests[] = {
        TEST(the_users_own_settings_are_kept),
        TEST(nothing_is_switched_on_unasked),
        TEST(under_steam_each_launch_is_a_capture_in_the_home_folder),
    };

    return RUN_TESTS(tests, NULL);
}
