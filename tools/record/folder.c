#include "record/folder.h"

#include <dirent.h>
#include <errno.h>
#include <fcntl.h>
#include <stdlib.h>
#include <string.h>
#include <sys/file.h>
#include <sys/stat.h>
#include <time.h>
#include <unistd.h>

#include "control/journal.h"
#include "formats/notes_format.h"
#include "formats/perf_format.h"
#include "util/alloc.h"
#include "util/message.h"

bool is_sideband_name(const char *name)
{
    const char *suffix = strrchr(name, '.');

    return suffix && suffix != name && !strcmp(suffix, SIDEBAND_SUFFIX);
}

static bool holds_no_capture(const char *name, const char *expected)
{
    DIR *folder = opendir(name);
    bool is_free = folder;

    if (!folder)
        message("%s: cannot record there: %s", name, strerror(errno));
    for (struct dirent *entry; is_free && (entry = readdir(folder));) {
        const char *file = entry->d_name;
        is_free = strcmp(file, PERF_FILE_NAME) != 0 && strcmp(file, NOTES_FILE_NAME) != 0 &&
                  (!is_sideband_name(file) || (expected && !strcmp(file, expected)));
        if (!is_free)
            message("%s: already holds a capture (%s); remove it, or name another folder with -o",
                    name, file);
    }
    if (folder)
        closedir(folder);
    return is_free;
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

/* Steam runs a launch option in the game's own folder, and through a launcher of its own. So there
 * the capture goes where the layer alone would put it, under the game's number. */
static char *default_stem(const char *program)
{
    const char *game = getenv("SteamGameId"), *home = getenv("HOME");

    if (game && *game && !game[strspn(game, "0123456789")] && home && *home == '/')
        return xasprintf("%s/qprof-captures/steam-%.20s", home, game);
    return xasprintf("qprof-%.64s", basename(program));
}

static void make_default(struct folder *folder, const char *program)
{
    time_t now = time(NULL);
    struct tm local = {0};
    char *stem = default_stem(program), stamp[32];

    make_parents(stem);
    localtime_r(&now, &local);
    strftime(stamp, sizeof(stamp), "%Y%m%d-%H%M%S", &local);
    folder->name = xasprintf("%s-%s", stem, stamp);
    for (int n = 2; !(folder->made = !mkdir(folder->name, 0700)) && errno == EEXIST; n++) {
        free(folder->name);
        folder->name = xasprintf("%s-%s-%d", stem, stamp, n);
    }
    free(stem);
}

static void warn_if_shared(const struct folder *folder)
{
    struct stat status;

    if (!stat(folder->path, &status) && status.st_mode & S_IWOTH)
        message("%s: any user can add files to this capture; name a new folder to keep it private",
                folder->name);
}

bool folder_init(struct folder *folder, const char *name, const char *program, const char *expected)
{
    *folder = (struct folder){0};
    if (name) {
        folder->name = xstrdup(name);
        make_parents(name);
        folder->made = !mkdir(name, 0700);
    } else {
        make_default(folder, program);
    }

    if (!folder->made && errno != EEXIST)
        message("%s: cannot make the folder: %s", folder->name, strerror(errno));
    else if (holds_no_capture(folder->name, expected) &&
             !(folder->path = realpath(folder->name, NULL)))
        message("%s: %s", folder->name, strerror(errno));
    if (folder->path) {
        warn_if_shared(folder);
        return true;
    }
    folder_finish(folder);
    return false;
}

void folder_finish(struct folder *folder)
{
    free(folder->name);
    free(folder->path);
    *folder = (struct folder){0};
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

static bool check(struct folder_file *file, bool succeeded)
{
    if (!succeeded && !file->failed)
        message("%s: cannot write: %s", file->path, strerror(errno));
    file->failed |= !succeeded;
    return !file->failed;
}

bool folder_file_init(struct folder_file *file, const struct folder *folder, const char *name)
{
    *file = (struct folder_file){.path = xasprintf("%s/%s", folder->path, name)};

    int fd = open(file->path, O_RDWR | O_CREAT | O_EXCL | O_CLOEXEC, 0600);
    if (fd >= 0)
        flock(fd, LOCK_EX | LOCK_NB); /* for input_file_is_growing() */
    file->stream = fd < 0 ? NULL : fdopen(fd, "r+");
    return check(file, file->stream);
}

bool folder_file_write(struct folder_file *file, const void *bytes, size_t size)
{
    return !file->failed && check(file, !size || fwrite(bytes, size, 1, file->stream) == 1);
}

bool folder_file_flush(struct folder_file *file)
{
    return !file->failed && check(file, !fflush(file->stream));
}

bool folder_file_finish(struct folder_file *file)
{
    bool written = file->stream && check(file, !fclose(file->stream));

    free(file->path);
    *file = (struct folder_file){.failed = true};
    return written;
}
