#include "import/archive_reader.h"

#include <archive.h>
#include <archive_entry.h>
#include <errno.h>
#include <fcntl.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "import/unpacker.h"
#include "util/alloc.h"
#include "util/message.h"
#include "util/text.h"

#define BLOCK_SIZE (64 << 10)
#define MAX_NAME_LENGTH 1024

struct reading {
    const struct input_file *file;
    struct unpacker *unpacker;
    struct archive *archive;
    uint64_t member_count, unpacked_size;
    bool refused;
    char in[BLOCK_SIZE], out[BLOCK_SIZE];
};

static la_ssize_t read_block(struct archive *archive, void *user, const void **block)
{
    struct reading *reading = user;

    (void)archive;
    *block = reading->in;
    return (la_ssize_t)unpacker_read(reading->unpacker, reading->in, BLOCK_SIZE);
}

/* libarchive's own filters stay off, since they unpack layer upon layer without a limit. */
static struct reading *reading_create(const struct input_file *file)
{
    struct reading *reading = xcalloc(1, sizeof(*reading));

    reading->file = file;
    reading->unpacker = unpacker_create(file);
    reading->archive = archive_read_new();
    if (reading->archive) {
        archive_read_support_format_tar(reading->archive);
        archive_read_support_format_zip_streamable(reading->archive);
    }
    if (reading->archive && archive_read_open(reading->archive, reading, NULL, read_block, NULL)) {
        archive_read_free(reading->archive);
        reading->archive = NULL;
    }
    return reading;
}

static void reading_destroy(struct reading *reading)
{
    archive_read_free(reading->archive);
    unpacker_destroy(reading->unpacker);
    free(reading);
}

/* A warning is about such things as the encoding of a name. */
static int next_entry(struct reading *reading, struct archive_entry **entry)
{
    int result =
        reading->archive ? archive_read_next_header(reading->archive, entry) : ARCHIVE_FATAL;

    return result == ARCHIVE_WARN ? ARCHIVE_OK : result;
}

bool archive_recognises(const struct input_file *file)
{
    struct reading *reading = reading_create(file);
    struct archive_entry *entry;
    bool found = next_entry(reading, &entry) == ARCHIVE_OK;

    reading_destroy(reading);
    return found;
}

/* /tmp is often memory, and a capture can be large. */
static const char *temporary_folder(void)
{
    const char *folder = getenv("TMPDIR");

    return folder && *folder ? folder : access("/var/tmp", W_OK) ? "/tmp" : "/var/tmp";
}

static FILE *open_temporary(void)
{
    char *path = xasprintf("%s/qprof-XXXXXX", temporary_folder());
    int fd = mkostemp(path, O_CLOEXEC);

    if (fd >= 0)
        unlink(path);
    free(path);
    return fd < 0 ? NULL : fdopen(fd, "r+");
}

static size_t offset_of(const struct reading *reading)
{
    size_t offset;

    unpacker_problem(reading->unpacker, &offset);
    return offset;
}

/* Reads an entry's data even where `out` is NULL, so that the limit holds for it too. Returns false
 * if the data ended early. */
static bool copy_data(struct reading *reading, FILE *out)
{
    la_ssize_t size;

    while ((size = archive_read_data(reading->archive, reading->out, BLOCK_SIZE)) > 0) {
        reading->unpacked_size += (uint64_t)size;
        if (reading->unpacked_size > unpacker_limit(offset_of(reading))) {
            message("%s: " UNPACKER_TOO_TIGHT, reading->file->path);
            reading->refused = true;
            break;
        }
        if (out && fwrite(reading->out, (size_t)size, 1, out) != 1)
            break;
    }
    return !size;
}

static bool take_member(struct reading *reading, const char *name, archive_member_handler *handler,
                        void *user)
{
    char *path = xasprintf("%s/%.*s", reading->file->path, MAX_NAME_LENGTH, name);
    FILE *out = open_temporary();
    bool whole = out && copy_data(reading, out);
    struct input_file member;
    const char *problem = !out || fflush(out) || ferror(out)
                              ? strerror(errno)
                              : input_file_init_open(&member, path, fileno(out));

    if (out)
        fclose(out);
    if (problem) {
        message("%s: cannot unpack it in %s: %s; TMPDIR names another place", path,
                temporary_folder(), problem);
        reading->refused = true;
        free(path);
    } else {
        handler(user, &member, path);
    }
    return whole;
}

static void report_damage(const struct reading *reading)
{
    size_t offset;
    const char *problem = unpacker_problem(reading->unpacker, &offset);
    const char *detail = reading->archive ? archive_error_string(reading->archive) : NULL;

    if (problem || !detail)
        message("%s: %s at byte %zu; kept what came before it", reading->file->path,
                problem ? problem : "damaged", offset);
    else
        message("%s: unreadable before byte %zu (%s); kept what came before it",
                reading->file->path, offset, detail);
}

/* gzip's checksum comes after the last member. */
static bool check_end(struct reading *reading)
{
    size_t offset;

    while (unpacker_read(reading->unpacker, reading->in, BLOCK_SIZE))
        continue;
    return !unpacker_problem(reading->unpacker, &offset);
}

bool archive_unpack(const struct input_file *file, archive_member_handler *handler, void *user)
{
    struct reading *reading = reading_create(file);
    struct archive_entry *entry;
    bool whole = true;
    int result = ARCHIVE_OK;

    while (whole && !reading->refused && (result = next_entry(reading, &entry)) == ARCHIVE_OK) {
        const char *name = archive_entry_pathname(entry);

        if (++reading->member_count > ARCHIVE_MAX_MEMBERS) {
            message("%s: holds more than %s files, which no capture does", file->path,
                    text_count(ARCHIVE_MAX_MEMBERS).text);
            reading->refused = true;
        } else if (archive_entry_filetype(entry) == AE_IFREG && !archive_entry_hardlink(entry)) {
            whole = take_member(reading, name ? name : "unnamed", handler, user);
        } else {
            whole = copy_data(reading, NULL);
        }
    }

    bool accepted = !reading->refused;
    if (accepted && !(result == ARCHIVE_EOF && check_end(reading)))
        report_damage(reading);
    reading_destroy(reading);
    return accepted;
}
