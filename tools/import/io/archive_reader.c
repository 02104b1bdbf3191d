#include "import/io/archive_reader.h"

#include <archive.h>
#include <archive_entry.h>
#include <errno.h>
#include <fcntl.h>
#include <locale.h>
#include <pthread.h>
#include <stdlib.h>
#include <unistd.h>

#include "import/io/gzip_stream.h"
#include "util/alloc.h"
#include "util/message.h"
#include "util/progress.h"
#include "util/text.h"

#define BLOCK_SIZE (64 << 10)
#define RELEASE_STEP (8 << 20)
#define MAX_NAME_LENGTH 1024
#define MAGIC(text) text, sizeof(text) - 1

/* Left to choose its filters, libarchive stacks layer upon layer, where no limit can see them. */
static const struct {
    const char *magic;
    size_t size;
    int code;
} filters[] = {
    {MAGIC("\x28\xb5\x2f\xfd"), ARCHIVE_FILTER_ZSTD},
    {MAGIC("\x50\x2a\x4d\x18"), ARCHIVE_FILTER_ZSTD}, /* pzstd begins with a skippable frame */
    {MAGIC("\3757zXZ"), ARCHIVE_FILTER_XZ},
    {MAGIC("\x5d\0\0"), ARCHIVE_FILTER_LZMA},
    {MAGIC("LZIP"), ARCHIVE_FILTER_LZIP},
    {MAGIC("BZh"), ARCHIVE_FILTER_BZIP2},
    {MAGIC("\x04\x22\x4d\x18"), ARCHIVE_FILTER_LZ4},
};

struct archive_reader {
    const struct input_file *file;
    struct unpack_totals *totals;
    struct archive *archive;
    bool is_packed, is_gzip;
    int status;           /* libarchive's, of the last step */
    bool failed_to_begin; /* libarchive then takes the file for empty, and forgets the error */
    bool is_too_tight, refuses;
    size_t offset, released;
    uint64_t member_count, inflated;
    struct gzip_stream gzip;
    char in[BLOCK_SIZE], out[BLOCK_SIZE];
};

static uint64_t limit_for(uint64_t packed_size)
{
    return MAX(packed_size * UNPACK_MAX_RATIO, UNPACK_ANY_RATIO_SIZE);
}

/* Accounts for what has been read of the file, and for `size` more bytes that came of it. */
static bool is_within_limit(struct archive_reader *reader, size_t size)
{
    const struct input_file *file = reader->file;
    size_t offset = reader->is_gzip ? file->size - reader->gzip.in.left
                                    : (size_t)MAX(archive_filter_bytes(reader->archive, -1), 0);

    offset = MIN(MAX(offset, reader->offset), file->size);
    if (!file->is_unpacked)
        reader->totals->packed += offset - reader->offset;
    reader->totals->unpacked += size;
    reader->offset = offset;
    progress_set(offset);
    if (offset - reader->released >= RELEASE_STEP) {
        input_file_release(file, reader->released, offset);
        reader->released = offset;
    }
    reader->is_too_tight |=
        MAX(reader->totals->unpacked, reader->inflated) > limit_for(reader->totals->packed);
    return !reader->is_too_tight;
}

static la_ssize_t inflate_block(struct archive *archive, void *user, const void **block)
{
    struct archive_reader *reader = user;
    size_t size = gzip_stream_read(&reader->gzip, reader->in, BLOCK_SIZE);

    (void)archive;
    *block = reader->in;
    reader->inflated += size;
    return is_within_limit(reader, 0) ? (la_ssize_t)size : ARCHIVE_FATAL;
}

static int open_archive(struct archive_reader *reader)
{
    struct cursor bytes = cursor_over(reader->file->bytes, reader->file->size);
    struct archive *archive = reader->archive;

    reader->is_packed = reader->is_gzip = gzip_recognises(bytes);
    for (size_t i = 0; i < ARRAY_SIZE(filters) && !reader->is_packed; i++) {
        reader->is_packed =
            bytes.left >= filters[i].size && !memcmp(bytes.at, filters[i].magic, filters[i].size);
        if (reader->is_packed && archive_read_append_filter(archive, filters[i].code))
            return ARCHIVE_FATAL;
    }
    archive_read_support_format_tar(archive);
    archive_read_support_format_zip_streamable(archive);
    if (reader->is_packed) {
        archive_read_support_format_empty(archive);
        archive_read_support_format_raw(archive);
    } else {
        archive_read_support_format_7zip(archive);
    }
    if (!reader->is_gzip)
        return archive_read_open_memory(archive, bytes.at, bytes.left);
    gzip_stream_init(&reader->gzip, bytes);
    return archive_read_open(archive, reader, NULL, inflate_block, NULL);
}

struct archive_reader *archive_reader_create(const struct input_file *file,
                                             struct unpack_totals *totals)
{
    struct archive_reader *reader = xcalloc(1, sizeof(*reader));

    reader->file = file;
    reader->totals = totals;
    reader->archive = archive_read_new();
    if (!reader->archive)
        out_of_memory(0);
    reader->status = open_archive(reader);
    reader->failed_to_begin = archive_error_string(reader->archive);
    return reader;
}

void archive_reader_destroy(struct archive_reader *reader)
{
    archive_read_free(reader->archive);
    free(reader);
}

static pthread_once_t utf8_once = PTHREAD_ONCE_INIT;
static locale_t utf8; /* shared by all threads' readers, and never freed */

static void load_utf8(void)
{
    utf8 = newlocale(LC_CTYPE_MASK, "C.UTF-8", (locale_t)0);
}

/* libarchive gives no name that the locale cannot spell, and warns of it. */
static struct archive_entry *next_entry(struct archive_reader *reader)
{
    struct archive_entry *entry;

    if (reader->status != ARCHIVE_OK)
        return NULL;

    pthread_once(&utf8_once, load_utf8);
    locale_t before = uselocale(utf8);
    int status = archive_read_next_header(reader->archive, &entry);
    uselocale(before);
    reader->status = status == ARCHIVE_WARN ? ARCHIVE_OK : status;
    return reader->status == ARCHIVE_OK ? entry : NULL;
}

static bool is_one_file(const struct archive_reader *reader)
{
    return archive_format(reader->archive) == ARCHIVE_FORMAT_RAW;
}

static bool is_empty_file(const struct archive_reader *reader)
{
    return reader->status == ARCHIVE_EOF && !reader->failed_to_begin && !reader->gzip.problem &&
           archive_format(reader->archive) == ARCHIVE_FORMAT_EMPTY;
}

enum packing archive_packing(const struct input_file *file)
{
    struct unpack_totals totals = {0};
    struct archive_reader *reader = archive_reader_create(file, &totals);
    enum packing packing = next_entry(reader) && !is_one_file(reader) ? PACKING_ARCHIVE
                           : reader->is_packed                        ? PACKING_ONE_FILE
                                                                      : PACKING_NONE;

    archive_reader_destroy(reader);
    return packing;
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

/* Reads an entry's data even where `out` is NULL, so that the limit holds for it too. */
static void copy_data(struct archive_reader *reader, FILE *out)
{
    la_ssize_t size;

    while ((size = archive_read_data(reader->archive, reader->out, BLOCK_SIZE)) > 0) {
        if (!is_within_limit(reader, (size_t)size) ||
            (out && fwrite(reader->out, (size_t)size, 1, out) != 1))
            break;
    }
    if (size)
        reader->status = ARCHIVE_FATAL;
}

static bool unpack_member(struct archive_reader *reader, struct input_file *member,
                          const char *path)
{
    FILE *out = open_temporary();

    if (out)
        copy_data(reader, out);

    const char *problem = !out || fflush(out) || ferror(out) ? strerror(errno) : NULL;
    if (!problem && !reader->is_too_tight)
        problem = input_file_init_open(member, path, fileno(out));
    if (out)
        fclose(out);
    if (problem) {
        message("%s: cannot unpack it in %s: %s; TMPDIR names another place", path,
                temporary_folder(), problem);
        reader->refuses = true;
    }
    member->is_unpacked = true;
    return !problem && !reader->is_too_tight;
}

/* An entry that states its size need not be unpacked to be refused. */
static bool admit(struct archive_reader *reader, struct archive_entry *entry)
{
    uint64_t packed_size = reader->totals->packed + reader->file->size - reader->offset;

    reader->is_too_tight |= reader->totals->unpacked + (uint64_t)MAX(archive_entry_size(entry), 0) >
                            limit_for(packed_size);
    if (++reader->member_count > UNPACK_MAX_MEMBERS) {
        message("%s: holds more than %s files, which no capture does, so it is refused",
                reader->file->path, text_count(UNPACK_MAX_MEMBERS).text);
        reader->refuses = true;
    }
    return !reader->is_too_tight && !reader->refuses;
}

static void report_end(struct archive_reader *reader)
{
    const char *path = reader->file->path, *detail = archive_error_string(reader->archive);
    const void *block;

    /* gzip's checksum comes after the last member. */
    while (reader->is_gzip && !reader->is_too_tight && inflate_block(NULL, reader, &block) > 0)
        continue;
    if (reader->is_too_tight) {
        message("%s: " UNPACK_TOO_TIGHT ", so it is refused: the limit is %d MiB, or %d times the "
                "packed size; if you trust it, unpack it first",
                path, UNPACK_ANY_RATIO_SIZE >> 20, UNPACK_MAX_RATIO);
        reader->refuses = true;
    } else if (reader->gzip.problem) {
        message("%s: %s at byte %zu; kept what came before it", path, reader->gzip.problem,
                reader->offset);
    } else if (reader->status != ARCHIVE_EOF && reader->member_count) {
        message("%s: unreadable after byte %zu (%s); kept what came before it", path,
                reader->offset, detail ? detail : "cut off or damaged");
    } else if (!reader->member_count) {
        message("%s: nothing can be unpacked from it: it is empty, cut off or damaged", path);
    }
}

bool archive_reader_next(struct archive_reader *reader, struct input_file *member, char **path)
{
    for (struct archive_entry *entry; (entry = next_entry(reader)) && admit(reader, entry);) {
        const char *name = archive_entry_pathname(entry);

        if (archive_entry_filetype(entry) != AE_IFREG || archive_entry_hardlink(entry)) {
            copy_data(reader, NULL);
            continue;
        }
        *path = is_one_file(reader) ? xstrdup(reader->file->path)
                                    : xasprintf("%s/%.*s", reader->file->path, MAX_NAME_LENGTH,
                                                name ? name : "unnamed");
        if (unpack_member(reader, member, *path))
            return true;
        free(*path);
        break;
    }
    if (is_empty_file(reader) && !reader->member_count++) {
        *path = xstrdup(reader->file->path);
        *member = (struct input_file){.path = *path};
        return true;
    }
    if (!reader->refuses)
        report_end(reader);
    return false;
}

bool archive_reader_refuses(const struct archive_reader *reader)
{
    return reader->refuses;
}
