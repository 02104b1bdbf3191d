#include "wine/wine.h"

#include <errno.h>
#include <fcntl.h>
#include <sys/file.h>
#include <sys/stat.h>
#include <unistd.h>

#define MAX_WORDS 64
#define NOBODY 65534
#define TIMEOUT_S 400

#ifdef SANITIZER_RUNTIME
#define WITH_PLAIN_LAYER LIST("env", ("XDG_DATA_DIRS=" BUILD_DIR "/tests/share/plain/share"))
#else
#define WITH_PLAIN_LAYER NULL
#endif

static const char *prefix;
static int lock_fd;
static bool keep_server;

static const char **append(const char **words, const char *const *more)
{
    size_t count = 0;

    if (!words)
        words = scratch_alloc((MAX_WORDS + 1) * sizeof(*words));
    while (words[count])
        count++;
    for (; more && *more; more++) {
        assert_true(count < MAX_WORDS);
        words[count++] = *more;
    }
    return words;
}

static struct command in_prefix(const char *const *argv, const char *const *env)
{
    const char **all = append(NULL, LIST(scratch_printf("WINEPREFIX=%s", prefix), "LD_PRELOAD",
                                         ("WINEDLLOVERRIDES=mscoree,mshtml,winedbg.exe,"
                                          "winemenubuilder.exe=;d3d9,d3d11,dxgi=n"),
                                         "DXVK_LOG_PATH=none", "DXVK_STATE_CACHE=disable"));

    return (struct command){
        .argv = argv, .env = append(all, env), .unprivileged = true, .timeout_s = TIMEOUT_S};
}

static void run_in_prefix(const char *const *argv)
{
    struct command command = in_prefix(argv, NULL);

    run_ok(&command);
}

/* `wineserver -k` fails when there is no server. */
static void stop_server(void)
{
    run_in_prefix(LIST("sh", "-c", "wineserver -k; wineserver -w"));
}

static void release_prefix(void *unused)
{
    stop_server();
    close(lock_fd);
    prefix = NULL;
    keep_server = false;
}

static void take_prefix(void)
{
    uid_t user = geteuid() ? geteuid() : NOBODY;
    struct stat status;

    if (prefix)
        return;
    const char *home = scratch_printf("/tmp/qprof-test-wine-%u", (unsigned)user);
    const char *stamp = scratch_printf("%s/prefix/ready", home);
    bool made = !mkdir(home, 0700);
    lock_fd = open(home, O_RDONLY | O_DIRECTORY | O_NOFOLLOW | O_CLOEXEC);
    if (lock_fd < 0 || flock(lock_fd, LOCK_EX) || (made && fchown(lock_fd, user, (gid_t)-1)) ||
        fstat(lock_fd, &status))
        fail_test("%s: %s", home, strerror(errno));
    if (status.st_uid != user && status.st_uid != geteuid())
        fail_test("%s belongs to another user", home);

    /* The server must be stopped while the scratch folder is still there. */
    prefix = scratch_printf("%s/prefix", home);
    scratch_dir();
    scratch_defer(release_prefix, NULL);
    if (access(stamp, F_OK) != 0) {
        stop_server();
        run_in_prefix(LIST("sh", "-c",
                           ("rm -rf \"$WINEPREFIX\" && wine wineboot --init && wineserver -w && "
                            "touch \"$0\""),
                           stamp));
    }
}

void wine_start_server(void)
{
    take_prefix();
    stop_server();
    run_in_prefix(LIST("wineserver", "--persistent"));
    keep_server = true;
}

/* Windows looks for a library beside the program first. */
static const char *install_program(const char *program)
{
    static const char script[] = "mkdir -p -m 777 \"$0\" && cp -u \"$1\" \"$2\"/* \"$0\"";
    const char *folder = scratch_path("game");

    run_ok(
        &(struct command){.argv = LIST("sh", "-c", script, folder, program, (DEPS_DIR "/dxvk"))});
    return scratch_printf("%s/%s", folder, basename(program));
}

static struct process *run_wine(const char **argv, const struct wine_command *wanted)
{
    take_prefix();
    if (!keep_server)
        stop_server();

    argv = append(append(argv, WITH_PLAIN_LAYER), wanted->wrapper);
    /* Under Xvfb, DXVK divides by zero unless it has a virtual desktop. */
    append(argv, LIST("wine", "explorer", "/desktop=test,640x480", install_program(*wanted->argv)));
    append(argv, wanted->argv + 1);

    struct command command = in_prefix(argv, wanted->env);
    command.display = true;
    return run_ok(&command);
}

struct wine_run wine_record(const struct wine_command *command)
{
    const char *capture = scratch_unique_path("capture");
    const char **argv = append(NULL, LIST(QPROF, "record", "-o", capture));

    append(append(argv, command->options), LIST("--"));
    return (struct wine_run){capture, run_wine(argv, command)};
}

struct process *wine_run_ok(const struct wine_command *command)
{
    return run_wine(NULL, command);
}
