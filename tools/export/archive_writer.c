#include "export/archive_writer.h"

#include <archive.h>
#include <archive_entry.h>
#include <stdlib.h>
#include <string.h>
#include <time.h>

#include "util/alloc.h"
#include "util/message.h"
#include "util/progress.h"

#define STEP_SIZE (8 << 20)

static bool write_header(struct archive *archive, const char *path, mode_t mode, size_t size)
{
    struct archive_entry *entry = archive_entry_new();

    if (!entry)
        return false;
    archive_entry_set_pathname(entry, path);
    archive_entry_set_mode(entry, mode);
    archive_entry_set_size(entry, (la_int64_t)size);
    archive_entry_set_mtime(entry, time(NULL), 0);

    bool written = archive_write_header(archive, entry) >= ARCHIVE_WARN;
    archive_entry_free(entry);
    return written;
}

static bool write_member(struct archive *archive, const char *folder,
                         const struct archive_member *member)
{
    const struct input_file *file = member->file;
    char *path = xasprintf("%s/%s", folder, member->name);
    bool written = write_header(archive, path, AE_IFREG | 0600, file->size);

    progress_step(file->size, "packing %s", member->name);
    for (size_t at = 0; written && at < file->size; at += STEP_SIZE) {
        size_t size = MIN(file->size - at, STEP_SIZE);
        written =
            archive_write_data(archive, (const char *)file->bytes + at, size) == (la_ssize_t)size;
        input_file_release(file, at, at + size);
        progress_set(at + size);
    }
    progress_end();
    free(path);
    return written;
}

bool archive_write_files(const struct output_file *out, const char *folder,
                         const struct archive_member *members, size_t count)
{
    struct archive *archive = archive_write_new();
    bool written = archive && !archive_write_set_format_gnutar(archive) &&
                   !archive_write_add_filter_gzip(archive) &&
                   !archive_write_set_bytes_in_last_block(archive, 1) &&
                   !archive_write_open_FILE(archive, out->stream) &&
                   write_header(archive, folder, AE_IFDIR | 0700, 0);

    for (size_t i = 0; written && i < count; i++)
        written = write_member(archive, folder, &members[i]);
    written = written && !archive_write_close(archive);
    if (!written)
        message("%s: cannot write: %s", out->path,
                archive && archive_errno(archive) > 0 ? strerror(archive_errno(archive))
                                                      : "libarchive failed");
    archive_write_free(archive);
    return written;
}
