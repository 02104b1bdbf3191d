#include "record/capture/folder.h"

#include <dirent.h>
#include <errno.h>
#include <fcntl.h>
#include <fnmatch.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <time.h>
#include <unistd.h>

#include "common/journal.h"
#include "formats/notes_format.h"
#include "formats/perf_format.h"
#include "util/alloc.h"
#include "util/message.h"

#define HOME_FOLDER "qprof-captures/"
/* A disk with less counts as full. */
#define LEAST_ROOM (64 << 10)

bool is_sideband_name(const char *name)
{
    const char *suffix = strrchr(name, '.');

    return suffix && suffix != name && !strcmp(suffix, SIDEBAND_SUFFIX);
}

int folder_create_file(const char *path)
{
    return open(path, O_RDWR | O_CREAT | O_EXCL | O_CLOEXEC, 0600);
}

static bool is_wine_name(const char *name)
{
    return !strcmp(name, WINE_LOG_NAME) || !strcmp(name, VKD3D_PROFILE_NAME) ||
           !fnmatch("steam-*.log", name, 0);
}

static bool is_capture_name(const char *name)
{
    return !strcmp(name, PERF_FILE_NAME) || !strcmp(name, NOTES_FILE_NAME) ||
           is_sideband_name(name) || is_wine_name(name);
}

/* Whether it has a file of that kind other than `except`, which may be NULL. */
static bool holds(const char *path, bool (*is_kind)(const char *name), const char *except)
{
    DIR *folder = opendir(path);
    bool found = false;

    for (struct dirent *entry; folder && !found && (entry = readdir(folder));)
        found = is_kind(entry->d_name) && (!except || strcmp(entry->d_name, except) != 0);
    if (folder)
        closedir(folder);
    return found;
}

bool folder_has_sideband(const char *path)
{
    return holds(path, is_sideband_name, NULL);
}

void folder_protect_logs(const struct folder *folder)
{
    DIR *entries = opendir(folder->path);
    struct stat status;

    for (struct dirent *entry; entries && (entry = readdir(entries));) {
        if (is_wine_name(entry->d_name) &&
            !fstatat(dirfd(entries), entry->d_name, &status, AT_SYMLINK_NOFOLLOW) &&
            status.st_mode & 0077)
            fchmodat(dirfd(entries), entry->d_name, 0600, AT_SYMLINK_NOFOLLOW);
    }
    if (entries)
        closedir(entries);
}

/* Whatever goes wrong here shows when the folder itself is made. */
static void make_parents(const char *name)
{
    char *path = xstrdup(name);

    for (char *slash = path; (slash = strchr(slash + 1, '/')) && slash[strspn(slash, "/")];) {
        *slash = '\0';
        mkdir(path, 0777);
        *slash = '/';
    }
    free(path);
}

static void warn_if_shared(const struct folder *folder)
{
    struct stat status;

    if (!stat(folder->path, &status) && status.st_mode & S_IWOTH)
        message("%s: any user can add files to this capture; name a new folder to keep it private",
                folder->name);
}

/* Making the notes file settles which of two recorders gets a folder, and filling it shows that
 * there is room. Returns 0 or an errno. */
static int claim(struct folder *folder, const char *expected)
{
    folder->path = realpath(folder->name, NULL);
    if (!folder->path || access(folder->path, R_OK))
        return errno;
    if (holds(folder->path, is_capture_name, expected))
        return EEXIST;

    char *path = xasprintf("%s/" NOTES_FILE_NAME, folder->path);
    int fd = folder_create_file(path);
    int error = fd < 0 ? errno : posix_fallocate(fd, 0, LEAST_ROOM);

    if (!error && ftruncate(fd, 0))
        error = errno;
    if (error && fd >= 0) {
        close(fd);
        unlink(path);
    }
    folder->notes_fd = error ? -1 : fd;
    free(path);
    return error;
}

/* `folder->name` has just been given to mkdir(). If it will not do, says why and lets it go. */
static bool take(struct folder *folder, const char *expected)
{
    int error = folder->made || errno == EEXIST ? claim(folder, expected) : errno;

    if (!error && folder->path)
        return true;
    if (error == EEXIST)
        message("%s: already holds a capture", folder->name);
    else
        message("%s: cannot record there: %s", folder->name, strerror(error));
    if (folder->made)
        rmdir(folder->name);
    folder_finish(folder);
    return false;
}

static bool take_named(struct folder *folder, const char *name, const char *expected)
{
    folder->name = xstrdup(name);
    make_parents(name);
    folder->made = !mkdir(name, 0700);
    return take(folder, expected);
}

/* Makes STEM-DATE-TIME. Takes `stem`, which may be NULL. */
static bool take_new(struct folder *folder, char *stem)
{
    time_t now = time(NULL);
    struct tm local = {0};
    char stamp[32];

    if (!stem)
        return false;
    make_parents(stem);
    localtime_r(&now, &local);
    strftime(stamp, sizeof(stamp), "%Y%m%d-%H%M%S", &local);
    folder->name = xasprintf("%s-%s", stem, stamp);
    for (int n = 2; !(folder->made = !mkdir(folder->name, 0700)) && errno == EEXIST; n++) {
        free(folder->name);
        folder->name = xasprintf("%s-%s-%d", stem, stamp, n);
    }

    bool is_taken = take(folder, NULL);
    free(stem);
    return is_taken;
}

/* The stem of a folder beside `name`, or in it if that is "." or the like. */
static char *stem_beside(const char *name)
{
    char *stem = xstrdup(name);

    for (size_t length = strlen(stem); length && stem[length - 1] == '/';)
        stem[--length] = '\0';
    if (basename(stem)[strspn(basename(stem), ".")])
        return stem;

    char *inside = xasprintf("%s/qprof", stem);
    free(stem);
    return inside;
}

/* NULL unless the variable names a folder. */
static char *stem_under(const char *variable, const char *prefix, const char *name)
{
    const char *root = getenv(variable);

    return root && *root == '/' ? xasprintf("%s/%s%.64s", root, prefix, name) : NULL;
}

/* Steam runs a launch option in the game's own folder, and through a launcher of its own. So there
 * the capture goes where the layer alone would put it, under the game's number. */
bool folder_init(struct folder *folder, const char *name, const char *program, const char *expected)
{
    const char *game = getenv("SteamGameId");
    bool is_steam = game && *game && !game[strspn(game, "0123456789")];
    char *title = is_steam ? xasprintf("steam-%.20s", game) : xasprintf("%.64s", basename(program));

    *folder = (struct folder){0};
    bool is_usual = name       ? take_named(folder, name, expected)
                    : is_steam ? take_new(folder, stem_under("HOME", HOME_FOLDER, title))
                               : take_new(folder, xasprintf("qprof-%s", title));
    bool is_taken =
        is_usual || (name && take_new(folder, stem_beside(name))) ||
        ((name || !is_steam) && take_new(folder, stem_under("HOME", HOME_FOLDER, title))) ||
        take_new(folder, stem_under("TMPDIR", "qprof-", title)) ||
        take_new(folder, xasprintf("/tmp/qprof-%s", title));

    free(title);
    if (is_taken && !is_usual)
        message("recording to %s instead", folder->path);
    if (is_taken)
        warn_if_shared(folder);
    return is_taken;
}

void folder_finish(struct folder *folder)
{
    free(folder->name);
    free(folder->path);
    folder->name = folder->path = NULL;
}

void folder_discard(const struct folder *folder)
{
    static const char *const names[] = {PERF_FILE_NAME, NOTES_FILE_NAME, JOURNAL_NAME};

    for (size_t i = 0; i < ARRAY_SIZE(names); i++) {
        char *path = xasprintf("%s/%s", folder->path, names[i]);
        unlink(path);
        free(path);
    }
    if (folder->made)
        rmdir(folder->path);
}
