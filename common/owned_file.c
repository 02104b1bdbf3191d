#include "common/owned_file.h"

#include <errno.h>
#include <fcntl.h>
#include <stdarg.h>
#include <stdio.h>
#include <sys/stat.h>
#include <sys/sysmacros.h>
#include <unistd.h>

bool format_path(char path[static PATH_MAX], const char *format, ...)
{
    va_list args;

    va_start(args, format);
    int length = vsnprintf(path, PATH_MAX, format, args);
    va_end(args);
    errno = ENAMETOOLONG;
    return length >= 0 && length < PATH_MAX;
}

/* Not fstat(), which glibc has exported only since 2.33. */
static bool describe(int fd, struct statx *status)
{
    return fd >= 0 && !statx(fd, "", AT_EMPTY_PATH, STATX_TYPE | STATX_UID | STATX_INO, status);
}

static uint64_t device_of(const struct statx *status)
{
    return makedev(status->stx_dev_major, status->stx_dev_minor);
}

/* If the game closed its standard streams, what it prints must not land in the capture. */
static int open_above_streams(const char *path, int flags)
{
    int fd = open(path, flags | O_CLOEXEC | O_NOFOLLOW | O_NONBLOCK, 0600);

    if (fd < 0 || fd > STDERR_FILENO)
        return fd;

    int moved = fcntl(fd, F_DUPFD_CLOEXEC, STDERR_FILENO + 1);
    close(fd);
    return moved;
}

static bool give_up(struct owned_file *file, int error)
{
    if (file->fd >= 0) {
        close(file->fd);
        errno = error;
    }
    file->fd = -1;
    return false;
}

/* A file that was just made is ours, even where the file system gives all to one owner. */
bool owned_file_open(struct owned_file *file, int flags)
{
    struct statx status;

    file->fd = open_above_streams(file->path, flags);
    if (!describe(file->fd, &status) || !S_ISREG(status.stx_mode) ||
        (!(flags & O_EXCL) && geteuid() && status.stx_uid != geteuid()))
        return give_up(file, EPERM);
    file->flags = flags & ~(O_CREAT | O_EXCL);
    file->device = device_of(&status);
    file->inode = status.stx_ino;
    file->is_known = true;
    return true;
}

bool owned_file_is_open(const struct owned_file *file)
{
    struct statx status;

    errno = EBADF;
    return file->is_known && describe(file->fd, &status) && device_of(&status) == file->device &&
           status.stx_ino == file->inode;
}

bool owned_file_reopen(struct owned_file *file)
{
    file->fd = open_above_streams(file->path, file->flags);
    return owned_file_is_open(file) || give_up(file, ENOENT);
}

void owned_file_close(struct owned_file *file)
{
    if (owned_file_is_open(file))
        close(file->fd);
    file->is_known = false;
}
