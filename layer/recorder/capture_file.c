#include "recorder/capture_file.h"

#include <ctype.h>
#include <errno.h>
#include <fcntl.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#include "common/clock.h"
#include "common/notice.h"

void capture_file_init(struct capture_file *file, const char *folder)
{
    const char *home = secure_getenv("HOME");

    *file = (struct capture_file){0};
    format_path(file->folder, "%s", folder);
    format_path(file->home, "%s", home ? home : "");
}

void capture_file_finish(struct capture_file *file)
{
    owned_file_close(&file->out);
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

/* A home folder can be one that others write to, such as /tmp. */
static bool make_own_folder(char *path)
{
    struct statx status;

    return make_folders(path) && !statx(AT_FDCWD, path, 0, STATX_UID, &status) &&
           status.stx_uid == geteuid() && !access(path, W_OK);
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

    bool made = file->home[0] == '/' && format_path(path, "%s/qprof-captures", file->home) &&
                make_own_folder(path) &&
                format_path(path, "%s/qprof-captures/%s-%s-%d", file->home, name, date, getpid()) &&
                make_own_folder(path);
    /* Others can write to /tmp, so there the folder must be a new one. */
    made = made || (format_path(path, "/tmp/qprof-%s-%s-XXXXXX", name, date) && mkdtemp(path));
    if (made) {
        memcpy(file->folder, path, sizeof(path));
        notice("recording to %s", path);
    }
    return made;
}

static bool write_header(struct capture_file *file, struct sb_header header)
{
    memcpy(header.magic, SB_MAGIC, sizeof(header.magic));
    header.version = SB_VERSION;
    header.size = sizeof(header);
    errno = ENOSPC;
    return pwrite(file->out.fd, &header, sizeof(header), 0) == sizeof(header);
}

static bool create(struct capture_file *file)
{
    struct owned_file *out = &file->out;

    if (!(file->folder[0] ? make_folders(file->folder) : pick_folder(file)))
        return false;

    /* exec() keeps the pid, and PID namespaces repeat it. */
    for (int n = 0; !out->is_known; n++) {
        if (!(n ? format_path(out->path, "%s/%d-%d.qprof", file->folder, getpid(), n)
                : format_path(out->path, "%s/%d.qprof", file->folder, getpid())) ||
            (!owned_file_open(out, O_WRONLY | O_CREAT | O_EXCL) && errno != EEXIST))
            return false;
    }

    if (!write_header(file, (struct sb_header){0})) {
        int error = errno;
        unlink(out->path);
        owned_file_close(out);
        errno = error;
        return false;
    }
    file->size = sizeof(struct sb_header);
    return true;
}

static bool ensure_open(struct capture_file *file)
{
    if (owned_file_is_open(&file->out))
        return true;

    errno = file->last_errno;
    if (now_ns() < file->next_attempt_ns)
        return false;

    bool is_open = file->size ? owned_file_reopen(&file->out) : create(file);
    if (!is_open)
        file->next_attempt_ns = now_ns() + NS_PER_S;
    return is_open;
}

static bool write_parts(struct capture_file *file, const struct iovec *parts, int part_count)
{
    size_t size = 0;

    for (int i = 0; i < part_count; i++)
        size += parts[i].iov_len;

    ssize_t written = pwritev(file->out.fd, parts, part_count, file->size);
    if (written >= 0 && (size_t)written == size) {
        file->size += written;
        return true;
    }

    /* A short write sets no errno. The next byte fails for the same reason, and does. */
    int error = written < 0 || pwrite(file->out.fd, "", 1, file->size + written) < 0 ? errno : EIO;
    if (!ftruncate(file->out.fd, file->size))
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
        notice("%s: dropping events, since they cannot be written: %s",
               file->size ? file->out.path : file->folder,
               strerror_r(file->last_errno, buffer, sizeof(buffer)));
        file->complained = true;
    }
    return false;
}

void capture_file_update_header(struct capture_file *file, struct sb_header status)
{
    if (file->size && ensure_open(file))
        write_header(file, status);
}
