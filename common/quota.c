#include "common/quota.h"

#include <dirent.h>
#include <fcntl.h>
#include <string.h>
#include <sys/stat.h>
#include <sys/statvfs.h>

#include "common/clock.h"
#include "common/owned_file.h"

/* The others' files are measured again after this share of the cap, or after a second. */
#define STEPS 64

/* The folder may be one that holds much else, such as the user's home. */
static bool grows_with_capture(const char *name)
{
    const char *suffix = strrchr(name, '.');

    return (suffix && !strcmp(suffix, ".qprof")) || !strcmp(name, "perf.data") ||
           !strcmp(name, "record.notes");
}

static uint64_t measure(const char *path)
{
    DIR *folder = opendir(path);
    struct statx status;
    uint64_t bytes = 0;

    for (const struct dirent *entry; folder && (entry = readdir(folder));) {
        if (grows_with_capture(entry->d_name) &&
            !statx(dirfd(folder), entry->d_name, AT_SYMLINK_NOFOLLOW, STATX_SIZE, &status))
            bytes += status.stx_size;
    }
    if (folder)
        closedir(folder);
    return bytes;
}

void quota_init(struct quota *quota, const char *folder, uint64_t max_bytes)
{
    struct statvfs disk;

    *quota = (struct quota){.max_bytes = max_bytes ? max_bytes : QUOTA_DEFAULT_BYTES};
    format_path(quota->folder, "%s", folder);
    quota->measured_bytes = measure(folder);
    if (max_bytes || statvfs(folder, &disk) || !disk.f_blocks)
        return;

    /* One who joins late must come to the same cap as the first. */
    uint64_t half = (disk.f_bavail * disk.f_frsize + quota->measured_bytes) / 2 + 1;
    if (half < quota->max_bytes)
        quota->max_bytes = half;
}

void quota_add(struct quota *quota, uint64_t bytes, int64_t time_ns)
{
    quota->added_bytes += bytes;
    if (!quota->max_bytes || quota_is_full(quota) ||
        (quota->added_bytes < quota->max_bytes / STEPS && time_ns < quota->measured_ns + NS_PER_S))
        return;

    /* The caller may still have its last bytes in a buffer. */
    uint64_t at_least = quota->measured_bytes + quota->added_bytes;
    uint64_t measured = measure(quota->folder);
    quota->measured_bytes = measured > at_least ? measured : at_least;
    quota->added_bytes = 0;
    quota->measured_ns = time_ns;
}
