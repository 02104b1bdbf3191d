#include "record/capture/rewrites.h"

/* In PERF_RECORD_MMAP2 it follows the thread, the range, the offset, the device and the inode. */
#define GENERATION_OFFSET (sizeof(struct perf_event_header) + 6 * sizeof(uint64_t))
#define ONE_REWRITE (UINT64_C(1) << 32)

void rewrites_finish(struct rewrites *rewrites)
{
    map_finish(&rewrites->module_ids);
    vec_finish(&rewrites->record);
}

struct stat *mapped_file_status(const struct module *module)
{
    if (module->binary && module->binary->fd >= 0)
        return &module->binary->status;
    return module->image ? &module->image->status : NULL;
}

static bool is_intact(const struct module *module)
{
    return module->binary ? elf_file_is_intact(module->binary) : pe_file_is_intact(module->image);
}

void rewrites_mark(struct rewrites *rewrites, const struct modules *modules,
                   struct perf_record *record, struct cursor *bytes)
{
    struct module_key *key = &record->mapping.key;
    uint32_t id = record->type == PERF_RECORD_MMAP2
                      ? map_get(&rewrites->module_ids, key->inode, (uint32_t)key->generation)
                      : 0;

    if (!id)
        return;

    const struct module *latest = modules->all.items[id - 1];
    key->generation = latest->key.generation + (is_intact(latest) ? 0 : ONE_REWRITE);
    rewrites->record.count = 0;
    bytes_put(&rewrites->record, bytes->at, bytes->left);
    memcpy(rewrites->record.items + GENERATION_OFFSET, &key->generation, sizeof(key->generation));
    *bytes = bytes_cursor(&rewrites->record);
}

/* The time of writing alone may have been set to anything. */
static bool was_written_after(const struct stat *status, int64_t time_ns)
{
    int64_t real_ns = time_ns - time_now_ns(CLOCK_MONOTONIC) + time_now_ns(CLOCK_REALTIME);

    return file_time_ns(status->st_mtim) > real_ns && file_time_ns(status->st_ctim) > real_ns;
}

void rewrites_apply(struct rewrites *rewrites, const struct perf_record *record,
                    struct module *module)
{
    struct stat *status = module && module->key.inode ? mapped_file_status(module) : NULL;

    if (!status || map_get(&rewrites->module_ids, module->key.inode,
                           (uint32_t)module->key.generation) == module->id)
        return;
    map_put(&rewrites->module_ids, module->key.inode, (uint32_t)module->key.generation, module->id);

    /* It was opened too late. With this status, no file passes for the one that was mapped. */
    if (was_written_after(status, record->time_ns)) {
        status->st_mtim = (struct timespec){0};
        module->build_id = module->key.build_id;
    }
}
