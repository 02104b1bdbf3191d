#include "util/file.h"

#include <errno.h>
#include <fcntl.h>
#include <stdio_ext.h>
#include <stdlib.h>
#include <string.h>
#include <sys/file.h>
#include <sys/mman.h>
#include <sys/resource.h>
#include <sys/stat.h>
#include <unistd.h>

#include "util/alloc.h"
#include "util/message.h"

void file_limit_raise(void)
{
    struct rlimit limit;

    if (!getrlimit(RLIMIT_NOFILE, &limit)) {
        limit.rlim_cur = limit.rlim_max;
        setrlimit(RLIMIT_NOFILE, &limit);
    }
}

const char *input_file_init_open(struct input_file *file, const char *path, int fd)
{
    struct stat status;

    *file = (struct input_file){.path = path};
    if (fstat(fd, &status))
        return strerror(errno);
    if (!S_ISREG(status.st_mode))
        return "not a regular file";
    if (!status.st_size)
        return NULL;

    void *bytes = mmap(NULL, (size_t)status.st_size, PROT_READ, MAP_PRIVATE, fd, 0);
    if (bytes == MAP_FAILED)
        return strerror(errno);
    file->bytes = bytes;
    file->size = (size_t)status.st_size;
    file->mapped = true;
    return NULL;
}

const char *input_file_init(struct input_file *file, const char *path)
{
    struct stat status;

    /* Merely opening a device can have effects. */
    *file = (struct input_file){.path = path};
    if (!stat(path, &status) && !S_ISREG(status.st_mode))
        return "not a regular file";

    int fd = open(path, O_RDONLY | O_CLOEXEC | O_NONBLOCK | O_NOCTTY);
    if (fd < 0)
        return strerror(errno);
    const char *problem = input_file_init_open(file, path, fd);
    close(fd);
    return problem;
}

void input_file_finish(struct input_file *file)
{
    if (file->mapped)
        munmap((void *)file->bytes, file->size);
    *file = (struct input_file){0};
}

bool input_file_is_growing(const struct input_file *file)
{
    bool has_path = file->mapped && !file->is_unpacked;
    int fd = has_path ? open(file->path, O_RDONLY | O_CLOEXEC | O_NONBLOCK | O_NOCTTY) : -1;

    if (fd < 0)
        return false;
    bool is_locked = flock(fd, LOCK_SH | LOCK_NB) && errno == EWOULDBLOCK;
    close(fd);
    return is_locked;
}

void input_file_release(const struct input_file *file, size_t begin, size_t end)
{
    size_t page_start = begin & ~((size_t)sysconf(_SC_PAGESIZE) - 1);

    if (file->mapped)
        madvise((char *)file->bytes + page_start, end - page_start, MADV_DONTNEED);
}

/* /dev/stdout is a link to whatever the shell opened. */
static bool is_stream(const char *path)
{
    struct stat status;

    return !stat(path, &status) &&
           (!S_ISREG(status.st_mode) || !strncmp(path, "/dev/std", strlen("/dev/std")) ||
            !strncmp(path, "/dev/fd/", strlen("/dev/fd/")) ||
            !strncmp(path, "/proc/self/fd/", strlen("/proc/self/fd/")));
}

/* Not every file system has O_TMPFILE, and giving such a file a name takes /proc. */
static FILE *open_nameless(const char *path)
{
    char *folder = xasprintf("%.*s.", (int)(basename(path) - path), path);
    int fd =
        access("/proc/self/fd", X_OK) ? -1 : open(folder, O_TMPFILE | O_WRONLY | O_CLOEXEC, 0666);

    free(folder);
    return fd < 0 ? NULL : fdopen(fd, "w");
}

static bool give_name(const struct output_file *file)
{
    char link[64];

    snprintf(link, sizeof(link), "/proc/self/fd/%d", fileno(file->stream));
    return !linkat(AT_FDCWD, link, AT_FDCWD, file->temporary_path, AT_SYMLINK_FOLLOW);
}

bool output_file_init(struct output_file *file, const char *path)
{
    *file = (struct output_file){.path = path};
    if (!strcmp(path, "-")) {
        file->stream = fdopen(dup(STDOUT_FILENO), "w");
    } else if (is_stream(path)) {
        file->stream = fopen(path, "we");
    } else {
        file->temporary_path = xasprintf("%s.%d.tmp", path, (int)getpid());
        file->stream = open_nameless(path);
        file->nameless = file->stream;
        if (!file->nameless)
            file->stream = fopen(file->temporary_path, "wxe");
    }
    if (file->stream) {
        /* Once there has been a second thread, each putc() would take a lock. */
        __fsetlocking(file->stream, FSETLOCKING_BYCALLER);
        return true;
    }

    message("%s: cannot write: %s", path, strerror(errno));
    free(file->temporary_path);
    return false;
}

bool output_file_finish(struct output_file *file, bool keep)
{
    bool written = !fflush(file->stream) && !ferror(file->stream);

    if (keep && written && file->nameless) {
        written = give_name(file);
        file->nameless = !written;
    }
    written &= !fclose(file->stream);
    if (keep && written && file->temporary_path)
        written = !rename(file->temporary_path, file->path);
    if (keep && !written)
        message("%s: cannot write: %s", file->path, strerror(errno));
    if (file->temporary_path && !file->nameless && !(keep && written))
        unlink(file->temporary_path);
    free(file->temporary_path);
    return keep && written;
}
