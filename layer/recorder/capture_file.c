#include "recorder/capture_file.h"

#include <ctype.h>
#include <errno.h>
#include <fcntl.h>
#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#include "recorder/clock.h"

static bool __attribute__((format(printf, 2, 3)))
format_path(char path[static PATH_MAX], const char *format, ...)
{
    va_list args;

    va_start(args, format);
    int length = vsnprintf(path, PATH_MAX, format, args);
    va_end(args);
    errno = ENAMETOOLONG;
    return length >= 0 && length < PATH_MAX;
}

/* Not through stdio, whose lock the game may hold. */
static void tell_user(const char *before, const char *path, const char *between, const char *after)
{
    char line[PATH_MAX + 256];

    snprintf(line, sizeof(line) - 1, "qprof: %s%s%s%s", before, path, between, after);
    size_t length = strlen(line);
    for (size_t i = 0; i < length; i++) {
        if ((unsigned char)line[i] < 0x20 || line[i] == 0x7f)
            line[i] = '?';
    }
    line[length++] = '\n';
    while (write(STDERR_FILENO, line, length) < 0 && errno == EINTR)
        continue;
}

void capture_file_init(struct capture_file *file, const char *folder, const char *home)
{
    char cwd[PATH_MAX];

    *file = (struct capture_file){.fd = -1};
    format_path(file->home, "%s", home ? home : "");
    /* The game may change its directory before the file is made. */
    if (folder && *folder && *folder != '/' && getcwd(cwd, sizeof(cwd)))
        format_path(file->folder, "%s/%s", cwd, folder);
    else if (folder)
        format_path(file->folder, "%s", folder);
}

/* Not fstat(), which glibc has exported only since 2.33. */
static bool identify(int fd, struct file_identity *identity)
{
    struct statx status;

    if (statx(fd, "", AT_EMPTY_PATH, STATX_INO, &status))
        return false;
    identity->device = (uint64_t)status.stx_dev_major << 32 | status.stx_dev_minor;
    identity->inode = status.stx_ino;
    return true;
}

/* Some programs close every descriptor, and the number may by now be a file of theirs. */
static bool owns_descriptor(const struct capture_file *file)
{
    struct file_identity identity;

    errno = EBADF;
    return file->fd >= 0 && identify(file->fd, &identity) &&
           identity.device == file->identity.device && identity.inode == file->identity.inode;
}

void capture_file_finish(struct capture_file *file)
{
    if (owns_descriptor(file))
        close(file->fd);
    file->fd = -1;
}

void capture_file_read_process_name(struct capture_file *file)
{
    char *name = file->process_name;
    int fd = open("/proc/self/comm", O_RDONLY | O_CLOEXEC);
    ssize_t length = fd < 0 ? -1 : read(fd, name, sizeof(file->process_name));

    if (length > 0)
        name[length - 1] = '\0';
    else
        snprintf(name, sizeof(file->process_name), "%s", program_invocation_short_name);
    if (fd >= 0)
        close(fd);
}

static bool make_folders(char *path)
{
    for (char *slash = path; (slash = strchr(slash + 1, '/'));) {
        *slash = '\0';
        mkdir(path, 0700);
        *slash = '/';
    }
    return !mkdir(path, 0700) || errno == EEXIST;
}

/* The layer and the ITT collector start at different times, and must pick the same folder. */
static time_t process_start_time(void)
{
    char line[1024] = {0};
    int fd = open("/proc/self/stat", O_RDONLY | O_CLOEXEC);
    const char *at = fd >= 0 && read(fd, line, sizeof(line) - 1) > 0 ? strrchr(line, ')') : NULL;
    int64_t ticks = 0;

    if (fd >= 0)
        close(fd);
    /* proc(5): the name is field 2, and starttime field 22. */
    for (int field = 2; at && field < 22; field++)
        at = strchr(at + 1, ' ');
    if (!at)
        return time(NULL);
    while (*++at >= '0' && *at <= '9')
        ticks = ticks * 10 + (*at - '0');
    return (time_t)((clock_read_ns(CLOCK_REALTIME) - clock_read_ns(CLOCK_BOOTTIME) +
                     ticks * (NS_PER_S / sysconf(_SC_CLK_TCK))) /
                    NS_PER_S);
}

/* Steam's container shares the home folder and /tmp with the host, and little else. */
static bool pick_folder(struct capture_file *file)
{
    char name[sizeof(file->process_name)], date[32], path[PATH_MAX];
    time_t start = process_start_time();
    struct tm fields;

    for (size_t i = 0; i < sizeof(name); i++) {
        char c = file->process_name[i];
        name[i] = (char)(!c || (isascii(c) && isalnum(c)) || (i && strchr(".-", c)) ? c : '_');
    }
    strftime(date, sizeof(date), "%Y%m%d-%H%M%S", localtime_r(&start, &fields));

    bool made = file->home[0] == '/' &&
                format_path(path, "%s/qprof-captures/%s-%s-%d", file->home, name, date, getpid()) &&
                make_folders(path) && !access(path, W_OK);
    /* Others can write to /tmp, so there the folder must be a new one. */
    made = made || (format_path(path, "/tmp/qprof-%s-%s-XXXXXX", name, date) && mkdtemp(path));
    if (made) {
        memcpy(file->folder, path, sizeof(path));
        tell_user("recording to ", path, "", "");
    }
    return made;
}

/* If the game closed its standard streams, what it prints must not land in the capture. */
static int above_standard_streams(int fd)
{
    if (fd < 0 || fd > STDERR_FILENO)
        return fd;

    int moved = fcntl(fd, F_DUPFD_CLOEXEC, STDERR_FILENO + 1);
    close(fd);
    return moved;
}

static bool write_header(struct capture_file *file, struct sb_header header)
{
    memcpy(header.magic, SB_MAGIC, sizeof(header.magic));
    header.version = SB_VERSION;
    header.size = sizeof(header);
    errno = ENOSPC;
    return pwrite(file->fd, &header, sizeof(header), 0) == sizeof(header);
}

static bool create(struct capture_file *file)
{
    if (!(file->folder[0] ? make_folders(file->folder) : pick_folder(file)))
        return false;

    /* exec() keeps the pid, and PID namespaces repeat it. */
    for (int n = 0; file->fd < 0; n++) {
        if (!(n ? format_path(file->path, "%s/%d-%d.qprof", file->folder, getpid(), n)
                : format_path(file->path, "%s/%d.qprof", file->folder, getpid())))
            return false;
        file->fd =
            above_standard_streams(open(file->path, O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, 0600));
        if (file->fd < 0 && errno != EEXIST)
            return false;
    }

    if (!identify(file->fd, &file->identity) || !write_header(file, (struct sb_header){0})) {
        int error = errno;
        unlink(file->path);
        close(file->fd);
        file->fd = -1;
        errno = error;
        return false;
    }
    file->size = sizeof(struct sb_header);
    return true;
}

static bool ensure_open(struct capture_file *file)
{
    if (owns_descriptor(file))
        return true;

    file->fd = -1;
    errno = file->last_errno;
    if (now_ns() < file->next_attempt_ns)
        return false;
    file->next_attempt_ns = now_ns() + NS_PER_S;
    if (!file->size)
        return create(file);

    int fd =
        above_standard_streams(open(file->path, O_WRONLY | O_CLOEXEC | O_NOFOLLOW | O_NONBLOCK));
    file->fd = fd;
    if (fd >= 0 && !owns_descriptor(file)) {
        close(fd);
        file->fd = -1;
        errno = ENOENT;
    }
    return file->fd >= 0;
}

static bool write_parts(struct capture_file *file, const struct iovec *parts, int part_count)
{
    size_t size = 0;

    for (int i = 0; i < part_count; i++)
        size += parts[i].iov_len;

    ssize_t written = pwritev(file->fd, parts, part_count, file->size);
    if (written >= 0 && (size_t)written == size) {
        file->size += written;
        return true;
    }

    /* A short write sets no errno. The next byte fails for the same reason, and does. */
    int error = written < 0 || pwrite(file->fd, "", 1, file->size + written) < 0 ? errno : EIO;
    if (!ftruncate(file->fd, file->size))
        errno = error;
    return false;
}

bool capture_file_append(struct capture_file *file, const struct iovec *parts, int part_count)
{
    if (ensure_open(file) && write_parts(file, parts, part_count))
        return true;

    file->last_errno = errno;
    if (!file->complained) {
        char buffer[128];
        tell_user("", file->size ? file->path : file->folder,
                  ": dropping events, since they cannot be written: ",
                  strerror_r(file->last_errno, buffer, sizeof(buffer)));
        file->complained = true;
    }
    return false;
}

void capture_file_update_header(struct capture_file *file, struct sb_header status)
{
    if (owns_descriptor(file))
        write_header(file, status);
}
