#include "record/proc/snapshot.h"

#include <stdio.h>
#include <sys/mman.h>

#include "formats/perf_record.h"
#include "record/proc/proc.h"
#include "symbols/names/kernel.h"
#include "util/alloc.h"

struct origin {
    byte_buffer *out;
    int64_t time_ns;
    pid_t pid, tid;
    uint32_t cpu;
};

static void put_thread(const struct origin *origin)
{
    bytes_u32(origin->out, (uint32_t)origin->pid);
    bytes_u32(origin->out, (uint32_t)origin->tid);
}

static size_t begin_record(const struct origin *origin, uint32_t type, uint16_t misc)
{
    struct perf_event_header header = {type, misc, 0};

    bytes_put(origin->out, &header, sizeof(header));
    return origin->out->count - sizeof(header);
}

static void end_record(const struct origin *origin, size_t start)
{
    bytes_align(origin->out, 8);
    put_thread(origin);
    bytes_u64(origin->out, (uint64_t)origin->time_ns);
    bytes_u64(origin->out, origin->cpu);

    uint16_t size = (uint16_t)(origin->out->count - start);
    memcpy(origin->out->items + start + offsetof(struct perf_event_header, size), &size,
           sizeof(size));
}

static void put_mapping(const struct origin *origin, uint16_t mode,
                        const struct perf_mapping *mapping)
{
    const struct build_id *id = &mapping->key.build_id;
    byte_buffer *out = origin->out;
    size_t start = begin_record(origin, PERF_RECORD_MMAP2,
                                mode | (id->size ? PERF_RECORD_MISC_MMAP_BUILD_ID : 0));

    put_thread(origin);
    bytes_u64(out, mapping->start);
    bytes_u64(out, mapping->size);
    bytes_u64(out, mapping->offset);
    if (id->size) {
        bytes_u32(out, id->size);
        bytes_put(out, id->bytes, sizeof(id->bytes));
    } else {
        bytes_u64(out, 0); /* the device */
        bytes_u64(out, mapping->key.inode);
        bytes_u64(out, 0); /* the generation */
    }
    bytes_u32(out, PROT_READ | (mode & PERF_RECORD_MISC_MMAP_DATA ? 0 : PROT_EXEC));
    bytes_u32(out, MAP_PRIVATE);
    bytes_string(out, mapping->key.path);
    end_record(origin, start);
}

void snapshot_kernel(byte_buffer *out, int64_t time_ns)
{
    uint64_t text = kernel_text_address();
    struct perf_mapping mapping = {
        .start = text,
        .size = UINT64_MAX - text,
        .offset = text,
        .key = {.path = PERF_KERNEL_MAPPING "_text", .build_id = kernel_build_id()},
    };

    if (text)
        put_mapping(&(struct origin){out, time_ns, -1, 0, 0}, PERF_RECORD_MISC_KERNEL, &mapping);
}

static char *after_field(char *text)
{
    text += strspn(text, " ");
    return text + strcspn(text, " ");
}

/* A line reads "start-end r-xp offset device inode   path". */
static bool parse_mapping(char *line, struct perf_mapping *mapping, bool *is_code)
{
    char *at;

    line[strcspn(line, "\n")] = '\0';
    *mapping = (struct perf_mapping){.start = strtoull(line, &at, 16)};
    if (*at != '-')
        return false;
    mapping->size = strtoull(at + 1, &at, 16) - mapping->start;
    if (strnlen(at, 4) < 4)
        return false;
    *is_code = at[3] == 'x';
    mapping->offset = strtoull(after_field(at), &at, 16);
    mapping->key.inode = strtoull(after_field(at), &at, 10);
    at += strspn(at, " ");
    mapping->key.path = *at ? at : "//anon";
    return true;
}

static void put_mappings(const struct origin *origin)
{
    char *path = xasprintf("/proc/%d/maps", (int)origin->tid), line[8192];
    FILE *maps = fopen(path, "re");
    struct perf_mapping mapping;

    while (maps && fgets(line, sizeof(line), maps)) {
        bool is_code;
        if (parse_mapping(line, &mapping, &is_code))
            put_mapping(origin, PERF_RECORD_MISC_USER | (is_code ? 0 : PERF_RECORD_MISC_MMAP_DATA),
                        &mapping);
    }
    if (maps)
        fclose(maps);
    free(path);
}

void snapshot_switch(byte_buffer *out, int64_t time_ns, pid_t pid, pid_t tid, uint32_t cpu,
                     uint16_t misc)
{
    const struct origin origin = {out, time_ns, pid, tid, cpu};

    end_record(&origin, begin_record(&origin, PERF_RECORD_SWITCH, misc));
}

static void put_name_and_state(const struct origin *origin)
{
    char name[32];
    ssize_t length =
        proc_read(name, sizeof(name), "/proc/%d/task/%d/comm", (int)origin->pid, (int)origin->tid);

    if (length <= 0)
        return;
    name[length - 1] = '\0';
    size_t start = begin_record(origin, PERF_RECORD_COMM, 0);
    put_thread(origin);
    bytes_string(origin->out, name);
    end_record(origin, start);

    char state = proc_thread_state(origin->pid, origin->tid);
    if (state == 'S' || state == 'D')
        snapshot_switch(origin->out, origin->time_ns, origin->pid, origin->tid, 0,
                        PERF_RECORD_MISC_SWITCH_OUT);
}

void snapshot_process(byte_buffer *out, int64_t time_ns, pid_t pid, const tid_list *only)
{
    tid_list tids = proc_threads(pid);
    const tid_list *told = only ? only : &tids;

    vec_foreach (tid, told)
        put_name_and_state(&(struct origin){out, time_ns, pid, *tid, 0});
    /* The first thread may have exited, and then has no mappings. */
    size_t before = out->count;
    put_mappings(&(struct origin){out, time_ns, pid, pid, 0});
    for (size_t i = 0; out->count == before && i < tids.count; i++)
        put_mappings(&(struct origin){out, time_ns, pid, tids.items[i], 0});
    vec_finish(&tids);
}
