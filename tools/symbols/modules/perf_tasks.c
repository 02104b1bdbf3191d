#include "symbols/modules/perf_tasks.h"

#include <stdio.h>
#include <unistd.h>

#include "util/alloc.h"
#include "util/message.h"

#define DELETED " (deleted)"
#define MAX_IMAGE_HEADER_SIZE 0x10000
/* A file could otherwise cost the square of its size: a fork's first mapping copies all its
 * parent's, and any mapping moves those above it. */
#define MAX_COPIED_MAPPINGS 4000000
#define MAX_MOVED_MAPPINGS 1000000000
#define MOVES_PER_CHANGE 10000

void perf_tasks_init(struct perf_tasks *tasks, struct modules *modules)
{
    *tasks = (struct perf_tasks){.modules = modules};
}

void perf_tasks_finish(struct perf_tasks *tasks)
{
    vec_foreach (space, &tasks->spaces)
        address_space_release(*space);
    vec_finish(&tasks->spaces);
    map_finish(&tasks->space_ids);
}

struct address_space *perf_tasks_space(const struct perf_tasks *tasks, int32_t pid)
{
    uint32_t id = map_get(&tasks->space_ids, (uint32_t)pid, 0);

    return id ? tasks->spaces.items[id - 1] : NULL;
}

static struct address_space **space_slot(struct perf_tasks *tasks, int32_t pid)
{
    if (!map_get(&tasks->space_ids, (uint32_t)pid, 0)) {
        vec_push(&tasks->spaces, NULL);
        map_put(&tasks->space_ids, (uint32_t)pid, 0, (uint32_t)tasks->spaces.count);
    }
    return &tasks->spaces.items[map_get(&tasks->space_ids, (uint32_t)pid, 0) - 1];
}

static void replace_space(struct perf_tasks *tasks, int32_t pid, struct address_space *space)
{
    struct address_space **slot = space_slot(tasks, pid);

    tasks->changes++;
    address_space_hold(space);
    address_space_release(*slot);
    *slot = space;
}

static bool starts_with(const char *text, const char *prefix)
{
    return !strncmp(text, prefix, strlen(prefix));
}

static bool is_anonymous(const struct module_key *key)
{
    static const char *const prefixes[] = {
        "//anon", "/dev/zero", "/anon_hugepage", "/SYSV", "/memfd:", "[heap]", "[stack", "[anon",
    };

    for (size_t i = 0; i < ARRAY_SIZE(prefixes); i++) {
        if (starts_with(key->path, prefixes[i]))
            return !key->build_id.size;
    }
    return !*key->path;
}

static struct module *file_module(struct modules *modules, const struct perf_mapping *mapping)
{
    struct module_key key = mapping->key;
    char *path = xstrdup(key.path);
    size_t length = strlen(path);

    if (length > strlen(DELETED) && !strcmp(path + length - strlen(DELETED), DELETED))
        path[length - strlen(DELETED)] = '\0';
    /* 32-bit processes get another image under the same name. */
    bool is_vdso32 = !strcmp(path, MODULE_PATH_VDSO) && mapping->start <= UINT32_MAX;
    key.path = is_vdso32 ? MODULE_PATH_VDSO32 : path;

    struct module *module = modules_get(modules, &key);
    free(path);
    return module;
}

/* A thread through which /proc shows the process's files. Its first may have exited. */
static pid_t live_thread(const struct perf_record *record)
{
    char path[32];

    snprintf(path, sizeof(path), "/proc/%d/root", (int)record->tid);
    return access(path, F_OK) ? record->pid : record->tid;
}

static bool maps_data(const struct perf_record *record)
{
    return (record->type == PERF_RECORD_MMAP || record->type == PERF_RECORD_MMAP2) &&
           record->misc & PERF_RECORD_MISC_MMAP_DATA;
}

/* Wine maps a Windows module's header from its file, but reads the sections into anonymous memory
 * unless they are aligned to pages. So the header stands for the whole image. */
static struct module *image_of(struct perf_tasks *tasks, const struct perf_record *record)
{
    const struct perf_mapping *from = &record->mapping;

    if (from->offset || is_anonymous(&from->key) ||
        (maps_data(record) && from->size > MAX_IMAGE_HEADER_SIZE))
        return NULL;
    struct module *module = file_module(tasks->modules, from);
    module->same_kernel |= tasks->is_live;
    return module_is_image(tasks->modules, module,
                           tasks->is_live && !module->image_sought ? live_thread(record) : 0)
               ? module
               : NULL;
}

/* An image whose header `from` replaces, which is the only sign that it was unloaded. */
static const struct mapping *image_under(const struct address_space *space,
                                         const struct perf_mapping *from)
{
    size_t index;

    if (!space)
        return NULL;
    vec_partition(index, &space->mappings, old, old->start < from->start);
    for (; index < space->mappings.count; index++) {
        const struct mapping *old = &space->mappings.items[index];
        if (old->start - from->start >= from->size)
            break;
        if (old->module->image_size)
            return old;
    }
    return NULL;
}

bool perf_tasks_needs(struct perf_tasks *tasks, const struct perf_record *record)
{
    return !maps_data(record) || image_of(tasks, record) ||
           image_under(perf_tasks_space(tasks, record->pid), &record->mapping);
}

static struct mapping code_mapping(struct perf_tasks *tasks, const struct perf_record *record)
{
    const struct perf_mapping *from = &record->mapping;
    struct mapping mapping = {from->start, from->start + from->size, from->offset, NULL};
    const struct mapping *old =
        address_space_find(perf_tasks_space(tasks, record->pid), from->start);
    bool in_image = old && old->module->image_size;

    if (is_anonymous(&from->key)) {
        /* The kernel joins an image's last section to anonymous memory after it. */
        mapping.start = mapping.offset = in_image ? old->end : mapping.start;
        if (mapping.start < mapping.end)
            mapping.module =
                modules_get(tasks->modules, &(struct module_key){.path = MODULE_PATH_ANONYMOUS});
        return mapping;
    }
    mapping.module = file_module(tasks->modules, from);
    if (in_image && mapping.module == old->module)
        return (struct mapping){0};
    if (!mapping.module->mapped_size) {
        mapping.module->mapped_offset = from->offset;
        mapping.module->mapped_size = from->size;
    }
    if (!strcmp(from->key.path, MODULE_PATH_VDSO))
        mapping.offset = 0; /* old kernels give its address here */
    if (tasks->is_live)
        module_open_live(mapping.module, live_thread(record), mapping.start, mapping.end);
    return mapping;
}

static bool is_affordable(struct perf_tasks *tasks, const struct address_space *space,
                          uint64_t start)
{
    size_t below;

    if (!space || tasks->is_live)
        return true;
    vec_partition(below, &space->mappings, old, old->start < start);
    tasks->moved += space->mappings.count - below;
    if (space->holders > 1 && (tasks->copied += space->mappings.count) > MAX_COPIED_MAPPINGS)
        return false;
    return tasks->moved <= MAX_MOVED_MAPPINGS + MOVES_PER_CHANGE * tasks->changes;
}

static void forget_mappings(struct perf_tasks *tasks, int32_t pid)
{
    if (!tasks->has_forgotten)
        message("process %d: has more mappings than qprof follows, so some code has no names",
                (int)pid);
    tasks->has_forgotten = true;
    replace_space(tasks, pid, NULL);
}

static struct module *map_user(struct perf_tasks *tasks, const struct perf_record *record)
{
    struct address_space **space = space_slot(tasks, record->pid);
    uint64_t start = record->mapping.start;
    struct module *image = image_of(tasks, record);
    struct mapping mapping = {0};

    if (!is_affordable(tasks, *space, start))
        forget_mappings(tasks, record->pid);
    for (const struct mapping *old; (old = image_under(*space, &record->mapping));)
        address_space_map(space, (struct mapping){.start = old->start, .end = old->end});
    if (image)
        mapping = (struct mapping){start, start + image->image_size, 0, image};
    else if (!maps_data(record))
        mapping = code_mapping(tasks, record);
    address_space_map(space, mapping);
    return mapping.module;
}

/* The name ends in that of a symbol, whose address stands in place of the offset. The kernel's
 * loaded modules are in kallsyms with the rest, so their mappings are not needed. */
static struct module *map_kernel(struct perf_tasks *tasks, const struct perf_mapping *mapping)
{
    struct module_key key = {.path = MODULE_PATH_KERNEL, .build_id = mapping->key.build_id};

    if (strcmp(mapping->key.path, PERF_KERNEL_MAPPING "_text") != 0)
        return NULL;
    tasks->kernel = modules_get(tasks->modules, &key);
    tasks->kernel->kernel_text = mapping->offset;
    return tasks->kernel;
}

struct module *perf_tasks_apply(struct perf_tasks *tasks, const struct perf_record *record)
{
    bool maps = record->type == PERF_RECORD_MMAP || record->type == PERF_RECORD_MMAP2;

    tasks->changes += maps;
    if (maps && perf_record_in_kernel(record))
        return map_kernel(tasks, &record->mapping);
    if (maps)
        return map_user(tasks, record);

    if (record->type == PERF_RECORD_COMM && record->misc & PERF_RECORD_MISC_COMM_EXEC)
        replace_space(tasks, record->pid, NULL);
    /* perf marks the forks that it makes up for processes that were already running. */
    if (record->type == PERF_RECORD_FORK && record->pid != record->parent.pid &&
        !(record->misc & PERF_RECORD_MISC_FORK_EXEC))
        replace_space(tasks, record->pid, perf_tasks_space(tasks, record->parent.pid));
    return NULL;
}

struct code_address perf_tasks_user_address(struct perf_tasks *tasks,
                                            const struct address_space *space, uint64_t address)
{
    const struct mapping *mapping = address_space_find(space, address);
    struct module_key unknown = {.path = MODULE_PATH_UNKNOWN};

    if (mapping)
        return (struct code_address){mapping->module, mapping_offset(mapping, address), address};
    return (struct code_address){modules_get(tasks->modules, &unknown), address, address};
}

struct code_address perf_tasks_kernel_address(struct perf_tasks *tasks, uint64_t address)
{
    if (!tasks->kernel)
        tasks->kernel =
            modules_get(tasks->modules, &(struct module_key){.path = MODULE_PATH_KERNEL});
    return (struct code_address){tasks->kernel, address - tasks->kernel->kernel_text, 0};
}
