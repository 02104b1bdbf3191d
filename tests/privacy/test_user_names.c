#include "privacy/user_names.h"
#include "support/unit.h"

/* As qprof does, it goes over the text twice. */
static void assert_hidden(const char *home, const char *text, const char *expected)
{
    struct user_names names = {0};
    char *copy = scratch_printf("%s", text);

    user_names_hide_home(&names, scratch_printf("%s", home));
    user_names_hide(&names, copy, strlen(copy));
    user_names_hide(&names, copy, strlen(copy));
    user_names_finish(&names);
    assert_string_equal(copy, expected);
}

static void assert_kept(const char *home, const char *text)
{
    assert_hidden(home, text, text);
}

static void anyone_is_hidden_where_homes_are(void **state)
{
    static const char *const cases[][2] = {
        {"/home/ann/game", "/home/xxx/game"},
        {"cd /home/ann && ls", "cd /home/xxx && ls"},
        {"/var/home/deck", "/var/home/xxxx"},
        {"/run/host/home/user/a.so", "/run/host/home/xxxx/a.so"},
        {"/mnt/old/home/ann/a.so", "/mnt/old/home/xxx/a.so"},
        {"-I/home/ann/include", "-I/home/xxx/include"},
        {"../../home/ann/a.c", "../../home/xxx/a.c"},
        {"/run/media/ann/SD Card/game", "/run/media/xxx/SD Card/game"},
        {"/media/ann/disk", "/media/xxx/disk"},
        {"JS:*step file:///home/ann/a.js:3", "JS:*step file:///home/xxx/a.js:3"},
        {"C:\\Users\\Ann Lee\\a.cpp", "C:\\Users\\xxxxxxx\\a.cpp"},
        {"L\"\\\\??\\\\Z:\\\\home\\\\j\\00fcrg\\\\a\"",
         "L\"\\\\??\\\\Z:\\\\home\\\\xxxxxxxx\\\\a\""},
        {"/p/drive_c/users/ann/a", "/p/drive_c/users/xxx/a"},
        {"/p/dosdevices/c:/users/ann/a", "/p/dosdevices/c:/users/xxx/a"},
        {"/home/j\xc3\xbcrg/a", "/home/xxxxx/a"},
    };

    for (size_t i = 0; i < sizeof(cases) / sizeof(*cases); i++)
        assert_hidden("", cases[i][0], cases[i][1]);
}

static void a_known_name_is_hidden_in_other_paths(void **state)
{
    assert_hidden("", "/tmp/hsperfdata_alice/1\n/home/alice/a",
                  "/tmp/hsperfdata_xxxxx/1\n/home/xxxxx/a");
    assert_hidden("/nfs/staff/alice/", "/nfs/staff/alice/Alice.sav", "/nfs/staff/xxxxx/xxxxx.sav");
    assert_hidden("/nfs/max", "/mnt/My Games/max/game", "/mnt/My Games/xxx/game");
    assert_hidden("/nfs/alice", "fs/alice/a.js", "fs/xxxxx/a.js");
    assert_hidden("/nfs/max", "/nfs/max", "/nfs/xxx");
}

static void other_text_with_the_same_word_is_kept(void **state)
{
    assert_kept("/home/max", "std::max min/max/mean /opt/max_payne/max.dat /src/max.c");
    assert_kept("/home/deck", "shuffle deck /opt/cards/deck/deck");
    assert_kept("/home/user", "/run/user/1000/bus");
    assert_kept("/home/hunter",
                "hunter::update prey/hunter /opt/hunters/hunter.exe /src/hunter.cpp");
    assert_kept("/home/nvidia", "/usr/lib/nvidia/libGLX_nvidia.so.0");
    assert_kept("/tmp", "/tmp/perf-1.map");
    assert_kept("", "/src/media/decoder/a.c /opt/game/home/menu.png /srv/users/list/a");
    assert_hidden("", "/home/ann/game/home/ui/a", "/home/xxx/game/home/ui/a");
}

int main(int argc, char **argv)
{
    const struct CMUnitTest tests[] = {
        TEST(anyone_is_hidden_where_homes_are),
        TEST(a_known_name_is_hidden_in_other_paths),
        TEST(other_text_with_the_same_word_is_kept),
    };

    return RUN_TESTS(tests, NULL);
}
