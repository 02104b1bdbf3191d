#include "record/jit/jit_files.h"

#include <errno.h>
#include <fcntl.h>
#include <time.h>
#include <unistd.h>

#include "jit/file_names.h"
#include "jit/jitdump_record.h"
#include "jit/perf_map.h"
#include "record/capture/folder_file.h"
#include "record/proc/proc.h"
#include "util/alloc.h"
#include "util/file.h"
#include "util/message.h"

/* Anyone may put a link or a pipe under a name in /tmp, and a capture is sent to others. */
#define OPEN_FLAGS (O_RDONLY | O_CLOEXEC | O_NOFOLLOW | O_NONBLOCK | O_NOCTTY)

/* A process that has made code, and so may have a map. */
struct map_owner {
    int32_t pid, own_pid; /* the second is the one that it knows, in its PID namespace */
    uid_t uid;
    int folder; /* its /tmp if that is not ours, or else -1 */
};

void jit_files_init(struct jit_files *files, const struct folder *folder, bool attached, bool moves)
{
    *files = (struct jit_files){
        .folder = folder,
        .moves = moves,
        .oldest = attached ? 0 : time(NULL) - 1,
        .start = tsc_clock_now(),
    };
}

static bool is_same_file(const struct stat *a, const struct stat *b)
{
    return a->st_dev == b->st_dev && a->st_ino == b->st_ino;
}

/* Takes `path`. Returns -1 for anything but a regular file. */
static int open_file(int folder, char *path, struct stat *status)
{
    int fd = openat(folder, path, OPEN_FLAGS);

    free(path);
    if (fd >= 0 && (fstat(fd, status) || !S_ISREG(status->st_mode))) {
        close(fd);
        errno = EINVAL;
        return -1;
    }
    return fd;
}

/* Opened now, it stays readable when it is deleted or its container is gone. */
static void add_dump(struct jit_files *files, int32_t pid, const char *path)
{
    struct jit_dump_file dump = {.pid = pid};

    dump.fd = open_file(AT_FDCWD, xasprintf("/proc/%d/root%s", (int)pid, path), &dump.status);
    if (dump.fd < 0)
        dump.fd = open_file(AT_FDCWD, xstrdup(path), &dump.status);
    if (dump.fd < 0) {
        message("%s: cannot read: %s; its JIT code will have no names", path, strerror(errno));
        return;
    }
    vec_foreach (known, &files->dumps) {
        if (is_same_file(&known->status, &dump.status)) {
            close(dump.fd);
            return;
        }
    }
    if (files->moves)
        fchmod(dump.fd, 0600);
    dump.path = xstrdup(path);
    vec_push(&files->dumps, dump);
}

/* The last of the numbers on one of the lines of /proc/PID/status. */
static long last_number(const char *status, const char *key, long otherwise)
{
    const char *line = strstr(status, key);
    const char *tab = line ? memrchr(line, '\t', strcspn(line + 1, "\n") + 1) : NULL;

    return tab ? strtol(tab, NULL, 10) : otherwise;
}

static int open_other_tmp(int32_t pid)
{
    char *path = xasprintf("/proc/%d/root" PERF_MAP_FOLDER, (int)pid);
    struct stat theirs, ours;
    bool is_other =
        !stat(path, &theirs) && (stat(PERF_MAP_FOLDER, &ours) || !is_same_file(&theirs, &ours));
    int fd = is_other ? open(path, O_PATH | O_DIRECTORY | O_CLOEXEC) : -1;

    free(path);
    return fd;
}

static void add_owner(struct jit_files *files, int32_t pid)
{
    char status[4096];

    if (map_get(&files->owner_numbers, (uint32_t)pid, 0))
        return;
    proc_read(status, sizeof(status), "/proc/%d/status", (int)pid);

    pid_t inner_pid = proc_inner_id(pid);
    struct map_owner owner = {
        .pid = pid,
        .own_pid = inner_pid ? inner_pid : pid,
        .uid = (uid_t)last_number(status, "\nUid:", geteuid()),
        .folder = open_other_tmp(pid),
    };
    vec_push(&files->owners, owner);
    map_put(&files->owner_numbers, (uint32_t)pid, 0, (uint32_t)files->owners.count);
}

void jit_files_apply(struct jit_files *files, const struct perf_record *record,
                     const struct module *module)
{
    bool inherits_code = record->type == PERF_RECORD_FORK &&
                         map_get(&files->owner_numbers, (uint32_t)record->parent.pid, 0);

    if (module && jitdump_name_pid(module->key.path))
        add_dump(files, record->pid, module->key.path);
    else if (inherits_code || (module && !strcmp(module->key.path, MODULE_PATH_ANONYMOUS)))
        add_owner(files, record->pid);
}

/* Only this boot of this machine can say what its ticks mean, so the copy has nanoseconds. */
static void write_dump(const struct jit_files *files, struct folder_file *copy, struct cursor dump)
{
    struct cursor records = dump;
    struct jitdump_header header;
    struct jitdump_record record;

    if (!jitdump_read_header(&records, &header) && header.flags & JITDUMP_FLAG_TSC &&
        files->start.ticks) {
        struct tsc_clock clock = tsc_clock_since(files->start);
        header.size = sizeof(header);
        header.flags &= ~JITDUMP_FLAG_TSC;
        header.time = (uint64_t)MAX(tsc_clock_convert(&clock, header.time), 0);
        folder_file_write(copy, &header, sizeof(header));
        while (jitdump_next(&records, &record)) {
            record.header.time = (uint64_t)tsc_clock_convert(&clock, record.header.time);
            folder_file_write(copy, &record.header, sizeof(record.header));
            folder_file_write(copy, record.fields.at, record.fields.left);
        }
        dump = records;
    }
    folder_file_write(copy, dump.at, dump.left);
}

/* Takes `name`. Returns whether the capture now has a whole copy. */
static bool copy_file(const struct jit_files *files, int fd, char *name, bool is_map)
{
    char *path = xasprintf("/proc/self/fd/%d", fd);
    struct input_file file;
    bool copied = false;

    if (!input_file_init(&file, path)) {
        struct cursor bytes = cursor_over(file.bytes, file.size);
        struct folder_file copy;
        if (is_map ? perf_map_recognises(bytes, 1) : jitdump_recognises(file.bytes, file.size)) {
            folder_file_init(&copy, files->folder, name);
            if (is_map)
                folder_file_write(&copy, bytes.at, bytes.left);
            else
                write_dump(files, &copy, bytes);
            copied = folder_file_finish(&copy);
        }
        input_file_finish(&file);
    }
    free(path);
    free(name);
    return copied;
}

static void remove_original(const struct jit_files *files, int32_t pid, int folder,
                            const char *path, const struct stat *status)
{
    struct stat now;

    if (files->moves && !proc_is_alive(pid) && !fstatat(folder, path, &now, AT_SYMLINK_NOFOLLOW) &&
        is_same_file(&now, status))
        unlinkat(folder, path, 0);
}

/* A runtime that runs in the capture's folder, or is told of it, writes its file there itself.
 * Returns whether that is so, and the file is then made private like the rest. */
static bool adopt(const struct jit_files *files, int fd, const char *name,
                  const struct stat *status)
{
    char *path = xasprintf("%s/%s", files->folder->path, name);
    struct stat there;
    bool is_there = !stat(path, &there) && is_same_file(&there, status);

    if (is_there)
        fchmod(fd, 0600);
    free(path);
    return is_there;
}

/* A process has a dump for each runtime in it, and for each program that it has run. */
static char *unused_dump_name(const struct jit_files *files, int32_t pid)
{
    for (unsigned number = 1;; number++) {
        char *name = number > 1 ? xasprintf(JITDUMP_LATER_NAME, (int)pid, number)
                                : xasprintf(JITDUMP_NAME, (int)pid);
        char *path = xasprintf("%s/%s", files->folder->path, name);
        bool is_used = !access(path, F_OK);
        free(path);
        if (!is_used)
            return name;
        free(name);
    }
}

static void collect_dump(const struct jit_files *files, const struct jit_dump_file *dump)
{
    struct stat now;

    if (adopt(files, dump->fd, basename(dump->path), &dump->status) || fstat(dump->fd, &now))
        return;
    if (!now.st_size)
        message("%s: is empty, so its JIT code has no names; most runtimes write it out only when "
                "they end normally",
                dump->path);
    if (!now.st_size || copy_file(files, dump->fd, unused_dump_name(files, dump->pid), false))
        remove_original(files, dump->pid, AT_FDCWD, dump->path, &dump->status);
}

static void collect_map(const struct jit_files *files, const struct map_owner *owner)
{
    char *path = xasprintf("%s" PERF_MAP_NAME, owner->folder < 0 ? PERF_MAP_FOLDER "/" : "",
                           (int)owner->own_pid);
    struct stat status;
    int fd = open_file(owner->folder, xstrdup(path), &status);

    if (fd >= 0 && (status.st_uid == owner->uid || status.st_uid == geteuid()) &&
        status.st_mtime >= files->oldest && !adopt(files, fd, basename(path), &status) &&
        (!status.st_size || copy_file(files, fd, xasprintf(PERF_MAP_NAME, (int)owner->pid), true)))
        remove_original(files, owner->pid, owner->folder, path, &status);
    if (fd >= 0)
        close(fd);
    free(path);
}

void jit_files_finish(struct jit_files *files)
{
    vec_foreach (dump, &files->dumps) {
        collect_dump(files, dump);
        close(dump->fd);
        free(dump->path);
    }
    vec_foreach (owner, &files->owners) {
        collect_map(files, owner);
        if (owner->folder >= 0)
            close(owner->folder);
    }
    vec_finish(&files->dumps);
    vec_finish(&files->owners);
    map_finish(&files->owner_numbers);
}
