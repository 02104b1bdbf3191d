#include "util/file.h"

#include <errno.h>
#include <fcntl.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/stat.h>
#include <unistd.h>

#include "util/alloc.h"
#include "util/message.h"

static const char *map_whole(struct input_file *file, int fd)
{
    struct stat status;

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
    *file = (struct input_file){.path = path};

    int fd = open(path, O_RDONLY | O_CLOEXEC | O_NONBLOCK | O_NOCTTY);
    if (fd < 0)
        return strerror(errno);
    const char *problem = map_whole(file, fd);
    close(fd);
    return problem;
}

void input_file_finish(struct input_file *file)
{
    if (file->mapped)
        munmap((void *)file->bytes, file->size);
    *file = (struct input_file){0};
}

void input_file_release(const struct input_file *file, size_t begin, size_t end)
{
    size_t page_start = begin & ~((size_t)sysconf(_SC_PAGESIZE) - 1);

    if (file->mapped)
        madvise((char *)file->bytes + page_start, end - page_start, MADV_DONTNEED);
}

bool output_file_init(struct output_file *file, const char *path)
{
    struct stat status;

    *file = (struct output_file){.path = path};

    /* Renaming over a link, a pipe or a device such as /dev/stdout would replace it. */
    if (!lstat(path, &status) && !S_ISREG(status.st_mode)) {
        file->stream = fopen(path, "we");
    } else {
        file->temporary_path = xasprintf("%s.%d.tmp", path, (int)getpid());
        file->stream = fopen(file->temporary_path, "wxe");
    }
    if (file->stream)
        return true;

    message("%s: cannot write: %s", path, strerror(errno));
    free(file->temporary_path);
    return false;
}

bool output_file_finish(struct output_file *file, bool keep)
{
    bool written = !fflush(file->stream) && !ferror(file->stream);

    written &= !fclose(file->stream);
    if (keep && written && file->temporary_path)
        written = !rename(file->temporary_path, file->path);
    if (keep && !written)
        message("%s: cannot write: %s", file->path, strerror(errno));
    if (file->temporary_path && !(keep && written))
        unlink(file->temporary_path);
    free(file->temporary_path);
    return keep && written;
}
