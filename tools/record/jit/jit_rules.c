#include "record/jit/jit_rules.h"

#include <dirent.h>
#include <unistd.h>

#include "jit/itt_code.h"
#include "jit/jitdump.h"
#include "record/launch/injection.h"
#include "util/alloc.h"
#include "util/file.h"
#include "util/time.h"

#define READ_SIZE (1u << 20)
/* Anything longer is damage, which would otherwise be buffered to the end of the file. */
#define LARGEST_RECORD (64u << 20)

struct followed_dump {
    struct jitdump parser;
    bool has_header;
    off_t offset;        /* up to which the file has been read */
    VEC(uint8_t) unread; /* of that, the part that is no whole record yet */
    int64_t read_ns;
};

/* A runtime that buffers its dump leaves it empty, or in the middle of a record. */
static bool is_up_to_date(const struct followed_dump *dump)
{
    return dump->has_header && !dump->unread.count;
}

static void parse(const struct jit_rules *rules, struct followed_dump *dump)
{
    struct cursor records = cursor_over(dump->unread.items, dump->unread.count);

    if (!dump->has_header) {
        if (jitdump_read_header(&records, &dump->parser.header))
            return;
        dump->has_header = true;
    }
    if (dump->parser.header.flags & JITDUMP_FLAG_TSC)
        dump->parser.tsc = tsc_clock_since(rules->files->start);
    jitdump_read(&dump->parser, &records);
    memmove(dump->unread.items, records.at, records.left);
    dump->unread.count = records.left;
}

static void catch_up(const struct jit_rules *rules, struct followed_dump *dump, int fd)
{
    dump->read_ns = time_now_ns(CLOCK_MONOTONIC);
    while (dump->unread.count < LARGEST_RECORD) {
        vec_reserve(&dump->unread, READ_SIZE);
        ssize_t got = pread(fd, dump->unread.items + dump->unread.count, READ_SIZE, dump->offset);
        if (got <= 0)
            return;
        dump->offset += got;
        dump->unread.count += (size_t)got;
        parse(rules, dump);
    }
}

static const struct unwind_rule *find(struct unwind_source *source,
                                      const struct unwind_frame *place)
{
    struct jit_rules *rules = (struct jit_rules *)source;

    for (size_t i = 0; !rules->has_ended && i < rules->dumps.count; i++) {
        struct followed_dump *dump = &rules->dumps.items[i];
        if (dump->parser.pid != place->pid)
            continue;
        if (dump->read_ns < place->time_ns)
            catch_up(rules, dump, rules->files->dumps.items[i].fd);
    }
    if (!rules->missed_code && !strcmp(place->mapping->module->key.path, MODULE_PATH_ANONYMOUS) &&
        jit_rules_may_come(rules, place->pid))
        rules->missed_code =
            !jit_find(&rules->jit, place->pid, place->address, place->time_ns).code;
    return rules->unwind.source.find(&rules->unwind.source, place);
}

void jit_rules_init(struct jit_rules *rules, const struct jit_files *files)
{
    *rules = (struct jit_rules){.source.find = find, .files = files};
    unwind_jit_init(&rules->unwind, &rules->jit);
}

void jit_rules_finish(struct jit_rules *rules)
{
    vec_foreach (dump, &rules->dumps) {
        jitdump_finish(&dump->parser);
        vec_finish(&dump->unread);
    }
    vec_finish(&rules->dumps);
    map_finish(&rules->itt_users);
    unwind_jit_finish(&rules->unwind);
    jit_finish(&rules->jit);
}

void jit_rules_apply(struct jit_rules *rules, const struct perf_record *record)
{
    while (rules->dumps.count < rules->files->dumps.count) {
        struct jitdump parser = {
            .jit = &rules->jit,
            .pid = rules->files->dumps.items[rules->dumps.count].pid,
            .only_unwinding = true,
        };
        vec_push(&rules->dumps, (struct followed_dump){.parser = parser});
    }
    if (record->type == PERF_RECORD_MMAP2 &&
        !strcmp(basename(record->mapping.key.path), INJECTION_ITT_LIBRARY))
        map_put(&rules->itt_users, (uint32_t)record->pid, 0, 1);
    if (record->type != PERF_RECORD_FORK || record->pid == record->parent.pid)
        return;
    for (size_t i = 0; i < rules->dumps.count; i++) {
        if (rules->dumps.items[i].parser.pid == record->parent.pid)
            catch_up(rules, &rules->dumps.items[i], rules->files->dumps.items[i].fd);
    }
    jit_fork(&rules->jit, record->pid, record->parent.pid, record->time_ns);
}

bool jit_rules_have_source(const struct jit_rules *rules)
{
    return rules->dumps.count || rules->itt_users.count;
}

bool jit_rules_may_come(const struct jit_rules *rules, int32_t pid)
{
    vec_foreach (dump, &rules->dumps) {
        if (dump->parser.pid == pid && !is_up_to_date(dump))
            return true;
    }
    return map_get(&rules->itt_users, (uint32_t)pid, 0);
}

static void load_itt_modules(struct jit *jit, const char *folder)
{
    DIR *entries = opendir(folder);

    for (const struct dirent *entry; entries && (entry = readdir(entries));) {
        char *path = xasprintf("%s/%s", folder, entry->d_name);
        struct input_file file;

        if (is_sideband_name(entry->d_name) && !input_file_init(&file, path)) {
            itt_code_load_modules(cursor_over(file.bytes, file.size), jit);
            input_file_finish(&file);
        }
        free(path);
    }
    if (entries)
        closedir(entries);
}

void jit_rules_end(struct jit_rules *rules)
{
    load_itt_modules(&rules->jit, rules->files->folder->path);
    for (size_t i = 0; i < rules->dumps.count; i++)
        catch_up(rules, &rules->dumps.items[i], rules->files->dumps.items[i].fd);
    rules->has_ended = true;
}
