#include "export/archive_writer.h"

#include <archive.h>
#include <archive_entry.h>
#include <stdlib.h>
#include <string.h>
#include <time.h>

#include "util/alloc.h"
#include "util/message.h"
#include "util/progress.h"

#define STEP_SIZE (256u << 10)
/* Twice as fast as zlib's default, for an archive that is up to a tenth larger. */
#define GZIP_LEVEL "3"

static bool write_header(struct archive *archive, const char *path, mode_t mode, uint64_t size)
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

void archive_writer_init(struct archive_writer *writer, const struct output_file *out,
                         const char *folder)
{
    struct archive *archive = archive_write_new();

    *writer = (struct archive_writer){.path = out->path, .folder = folder, .archive = archive};
    writer->failed =
        !archive || archive_write_set_format_gnutar(archive) ||
        archive_write_add_filter_gzip(archive) ||
        archive_write_set_filter_option(archive, "gzip", "compression-level", GZIP_LEVEL) ||
        archive_write_set_bytes_in_last_block(archive, 1) ||
        archive_write_open_FILE(archive, out->stream) ||
        !write_header(archive, folder, AE_IFDIR | 0700, 0);
}

static void flush(struct archive_writer *writer)
{
    byte_buffer *pending = &writer->pending;

    writer->failed =
        writer->failed ||
        (pending->count && archive_write_data(writer->archive, pending->items, pending->count) !=
                               (la_ssize_t)pending->count);
    progress_set(writer->member_written += pending->count);
    pending->count = 0;
}

void archive_writer_begin_file(struct archive_writer *writer, const char *name, uint64_t size)
{
    char *path = xasprintf("%s/%s", writer->folder, name);

    flush(writer);
    progress_step(size, "packing %s", name);
    writer->member_written = 0;
    writer->failed = writer->failed || !write_header(writer->archive, path, AE_IFREG | 0600, size);
    free(path);
}

void archive_writer_add(struct archive_writer *writer, const void *bytes, size_t size)
{
    for (size_t at = 0; !writer->failed && at < size; at += STEP_SIZE) {
        bytes_put(&writer->pending, (const char *)bytes + at, MIN(size - at, STEP_SIZE));
        if (writer->pending.count >= STEP_SIZE)
            flush(writer);
    }
}

bool archive_writer_finish(struct archive_writer *writer)
{
    struct archive *archive = writer->archive;

    flush(writer);
    vec_finish(&writer->pending);

    bool written = !writer->failed && !archive_write_close(archive);

    progress_end();
    if (!written)
        message("%s: cannot write: %s", writer->path,
                archive && archive_errno(archive) > 0 ? strerror(archive_errno(archive))
                                                      : "libarchive failed");
    archive_write_free(archive);
    return written;
}
