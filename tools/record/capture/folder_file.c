#include "record/capture/folder_file.h"

#include <errno.h>
#include <sys/file.h>
#include <unistd.h>

#include "formats/notes_format.h"
#include "util/alloc.h"
#include "util/message.h"

#define BUFFER_SIZE (128u << 10)

static bool set_error(struct folder_file *file, int error)
{
    if (error && !file->error)
        message("%s: cannot write: %s", file->path, strerror(error));
    else if (!error && file->error)
        message("%s: can be written again", file->path);
    file->error = error;
    return !error;
}

static bool is_given_up(const struct folder_file *file)
{
    return file->fd < 0 || (file->error && !file->outlasts_failures);
}

bool folder_file_init(struct folder_file *file, const struct folder *folder, const char *name)
{
    *file = (struct folder_file){.path = xasprintf("%s/%s", folder->path, name)};
    file->fd = strcmp(name, NOTES_FILE_NAME) ? folder_create_file(file->path) : folder->notes_fd;
    if (file->fd < 0)
        return set_error(file, errno);
    flock(file->fd, LOCK_EX | LOCK_NB); /* for input_file_is_growing() */
    return true;
}

bool folder_file_write(struct folder_file *file, const void *bytes, size_t size)
{
    for (size_t done = 0; done < size && !is_given_up(file); done += BUFFER_SIZE) {
        bytes_put(&file->pending, (const char *)bytes + done, MIN(size - done, BUFFER_SIZE));
        if (file->pending.count >= BUFFER_SIZE && !file->error)
            folder_file_flush(file);
    }
    return !file->error;
}

bool folder_file_flush(struct folder_file *file)
{
    byte_buffer *pending = &file->pending;
    size_t done = 0;
    int error = 0;

    if (is_given_up(file))
        return false;
    while (done < pending->count && !error) {
        ssize_t size = pwrite(file->fd, pending->items + done, pending->count - done, file->size);
        if (size > 0) {
            done += (size_t)size;
            file->size += size;
        } else {
            error = size ? errno : EIO;
        }
    }
    if (done)
        memmove(pending->items, pending->items + done, pending->count -= done);
    return set_error(file, error);
}

bool folder_file_finish(struct folder_file *file)
{
    bool written = folder_file_flush(file);

    if (file->fd >= 0 && close(file->fd))
        written = set_error(file, errno);
    free(file->path);
    vec_finish(&file->pending);
    *file = (struct folder_file){.fd = -1, .error = EBADF};
    return written;
}
