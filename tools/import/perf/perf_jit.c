#include "import/perf/perf_jit.h"

#include <unistd.h>

#include "formats/notes_format.h"
#include "import/perf/perf_clock.h"
#include "jit/file_names.h"
#include "jit/injected.h"
#include "util/alloc.h"
#include "util/message.h"
#include "util/time.h"

/* A runtime may take this long from opening its dump to writing the first record. */
#define LONGEST_START_NS (100 * NS_PER_MS)
#define NEAR_BOUND_NS (2 * (int64_t)NS_PER_MS)

enum sought {
    SOUGHT_DUMP,
    SOUGHT_MAP,
    SOUGHT_INJECTED,
};

static struct jit *code_of(const struct perf_jit *jit)
{
    return &jit->inputs->timeline->jit;
}

static char *folder_of(const char *path)
{
    return xasprintf("%.*s", (int)(basename(path) - path), path);
}

void perf_jit_init(struct perf_jit *jit, struct jit_inputs *inputs, struct modules *modules,
                   const struct perf_header *header, const char *path)
{
    *jit = (struct perf_jit){
        .inputs = inputs,
        .modules = modules,
        .header = header,
        .folder = folder_of(path),
    };
}

void perf_jit_finish(struct perf_jit *jit)
{
    map_finish(&jit->sought);
    map_finish(&jit->mapped_numbers);
    vec_finish(&jit->mapped_ns);
    free(jit->folder);
}

void perf_jit_set_clock(struct perf_jit *jit, const struct perf_event_attr *attr, bool same_kernel)
{
    struct clocks *clocks = &jit->inputs->timeline->clocks;

    jit->same_kernel = same_kernel;
    jit->clock = perf_host_clock(attr->use_clockid ? attr->clockid : PERF_CLOCK_UNSTATED);
    if (jit->clock != HOST_MONOTONIC && !clocks->readings.count)
        jit->clock = PERF_CLOCK_UNSTATED;
    clocks_sort(clocks);
}

int64_t perf_jit_time(const struct perf_jit *jit, int64_t time_ns)
{
    if (jit->clock == PERF_CLOCK_UNSTATED)
        time_ns += jit->offset_ns;
    else if (jit->clock != HOST_MONOTONIC)
        time_ns = clocks_to_monotonic(&jit->inputs->timeline->clocks, (enum host_clock)jit->clock,
                                      time_ns);
    return MIN(MAX(time_ns, 0), MAX_TIME_NS);
}

/* True the first time only. */
static bool begin_seeking(struct perf_jit *jit, int32_t pid, enum sought kind)
{
    if (map_get(&jit->sought, (uint32_t)pid, kind))
        return false;
    map_put(&jit->sought, (uint32_t)pid, kind, 1);
    return true;
}

/* A dump is mapped before its first record is written, which bounds the clocks' distance. They are
 * taken to agree while that allows it. */
static void learn_offset(struct perf_jit *jit, int64_t mapped_ns, int64_t start_ns)
{
    int64_t bound_ns = start_ns - mapped_ns;

    if (jit->clock != PERF_CLOCK_UNSTATED || !mapped_ns || !start_ns)
        return;
    if (!jit->has_offset) {
        jit->max_offset_ns = bound_ns;
        jit->offset_ns = bound_ns > LONGEST_START_NS ? bound_ns : 0;
    }
    jit->has_offset = true;
    jit->max_offset_ns = MIN(jit->max_offset_ns, bound_ns);
    jit->offset_ns = MIN(jit->offset_ns, jit->max_offset_ns);
}

static bool offer_dump(struct perf_jit *jit, const char *folder, int32_t pid)
{
    char *path = xasprintf("%s" JITDUMP_NAME, folder, (int)pid);
    bool found = jit_inputs_offer_dump(jit->inputs, path, pid);

    free(path);
    return found;
}

/* `own_pid` is the one in the dump's name, which differs in a PID namespace. Returns the pid by
 * which the dump goes among the inputs, or 0. */
static int32_t seek_dump(struct perf_jit *jit, const struct perf_record *record, int32_t own_pid)
{
    const struct jit_input *given = jit_inputs_find(jit->inputs, own_pid, false);

    if (jit_inputs_find(jit->inputs, record->pid, false))
        return record->pid;

    char *folder = folder_of(record->mapping.key.path);
    bool found = (given && !given->is_read) || offer_dump(jit, jit->folder, own_pid) ||
                 offer_dump(jit, folder, own_pid);
    free(folder);
    return found ? own_pid : 0;
}

static bool read_dump(struct perf_jit *jit, const struct perf_record *record, int32_t own_pid,
                      int64_t mapped_ns)
{
    int32_t input_pid = seek_dump(jit, record, own_pid);
    struct jitdump_clues clues = {
        .pid = record->pid,
        .opened_ns = mapped_ns ? perf_jit_time(jit, mapped_ns) : 0,
        .tsc_tick_ns = jit->header->tsc_tick_ns,
    };

    if (!input_pid)
        return false;
    jit_inputs_read_dumps(jit->inputs, input_pid, &clues);
    learn_offset(jit, mapped_ns, jit_inputs_find(jit->inputs, record->pid, false)->start_ns);
    return true;
}

static struct elf_file *open_injected(struct perf_jit *jit, const struct module *module)
{
    char *beside = xasprintf("%s%s", jit->folder, basename(module->key.path));
    struct elf_file *file = elf_file_open(module->key.path);

    if (!file)
        file = elf_file_open(beside);
    if (!file && module->build_id.size)
        file = file_search_by_id(&jit->modules->search, &module->build_id, FILE_BINARY);
    free(beside);
    return file;
}

/* `perf inject -j` maps a file for each load, and drops the dump's own mapping. The dump knows more
 * than those files, and is usually still beside them. */
static void add_injected(struct perf_jit *jit, const struct perf_record *record,
                         const struct module *module, int32_t own_pid)
{
    if (begin_seeking(jit, record->pid, SOUGHT_DUMP))
        read_dump(jit, record, own_pid, 0);
    if (jit_inputs_find(jit->inputs, record->pid, false))
        return;

    struct elf_file *file = open_injected(jit, module);
    struct jit_load load = {
        .pid = record->pid,
        .tid = record->tid,
        .time_ns = perf_jit_time(jit, record->time_ns),
        .address = record->mapping.start,
    };
    if (file)
        injected_add(code_of(jit), file, load);
    else if (begin_seeking(jit, record->pid, SOUGHT_INJECTED))
        message("%s: is gone, and so is its jitdump, so JIT code has no names; add the dump as an "
                "input",
                module->key.path);
    elf_file_destroy(file);
}

static bool is_anonymous(const struct module *module)
{
    return !strcmp(module->key.path, MODULE_PATH_ANONYMOUS);
}

void perf_jit_add_mapping(struct perf_jit *jit, const struct perf_record *record,
                          const struct module *module)
{
    if (!module || is_anonymous(module) || perf_record_in_kernel(record))
        return;

    const char *path = module->key.path;
    if (injected_name_pid(path)) {
        add_injected(jit, record, module, injected_name_pid(path));
    } else if (jitdump_name_pid(path)) {
        if (!read_dump(jit, record, jitdump_name_pid(path), record->time_ns) &&
            begin_seeking(jit, record->pid, SOUGHT_DUMP))
            message("%s: is gone or empty, so the JIT code in it has no names; if you have it, add "
                    "it as an input",
                    path);
    } else if (!map_get(&jit->mapped_numbers, (uint32_t)record->pid, module->id)) {
        vec_push(&jit->mapped_ns, record->time_ns);
        map_put(&jit->mapped_numbers, (uint32_t)record->pid, module->id,
                (uint32_t)jit->mapped_ns.count);
    }
}

void perf_jit_apply(struct perf_jit *jit, const struct perf_record *record)
{
    if (record->type == PERF_RECORD_COMM && record->misc & PERF_RECORD_MISC_COMM_EXEC)
        jit_exec(code_of(jit), record->pid);
    if (record->type != PERF_RECORD_FORK || record->pid == record->parent.pid ||
        record->misc & PERF_RECORD_MISC_FORK_EXEC)
        return;
    /* A parent that has had no sample in its code yet may still hand some down. */
    if (!jit_inputs_find(jit->inputs, record->parent.pid, false))
        jit_inputs_read_process(jit->inputs, record->parent.pid);
    jit_fork(code_of(jit), record->pid, record->parent.pid, perf_jit_time(jit, record->time_ns));
}

/* A capture has its maps with it, so for one, any in /tmp is of another process. */
static void seek_map(struct perf_jit *jit, int32_t pid)
{
    char *beside = xasprintf("%s" PERF_MAP_NAME, jit->folder, (int)pid);
    char *usual = xasprintf(PERF_MAP_FOLDER "/" PERF_MAP_NAME, (int)pid);
    char *notes = xasprintf("%s" NOTES_FILE_NAME, jit->folder);

    if (!jit_inputs_find(jit->inputs, pid, true) &&
        !jit_inputs_offer_map(jit->inputs, beside, pid) && jit->same_kernel && access(notes, F_OK))
        jit_inputs_offer_map(jit->inputs, usual, pid);
    jit_inputs_read_process(jit->inputs, pid);
    free(notes);
    free(usual);
    free(beside);
}

void perf_jit_begin_stack(struct perf_jit *jit, const struct perf_record *record)
{
    jit->pid = record->pid;
    jit->has_code = jit_has_process(code_of(jit), record->pid);
    jit->time_ns = jit->has_code ? perf_jit_time(jit, record->time_ns) : 0;
}

bool perf_jit_seek_map(struct perf_jit *jit, const struct code_address *at)
{
    if (!is_anonymous(at->module) || !begin_seeking(jit, jit->pid, SOUGHT_MAP))
        return false;
    seek_map(jit, jit->pid);
    code_of(jit)->changes++;
    return true;
}

/* Runtimes also list code that lies in files, such as V8's builtins. But a library may have been
 * mapped where JIT code once was, and against a map only a file's own symbols can be trusted. */
static bool is_hidden_by_file(const struct perf_jit *jit, const struct jit_code *code,
                              struct module *module)
{
    uint32_t number = map_get(&jit->mapped_numbers, (uint32_t)jit->pid, module->id);

    if (!number)
        return false;
    if (code->origin == JIT_FROM_MAP) {
        /* Where the recording has no build id, the file gives it. */
        if (!module->build_id.size)
            module_binary(jit->modules, module);
        return module->build_id.size;
    }
    return perf_jit_time(jit, jit->mapped_ns.items[number - 1]) > code->loaded_ns;
}

/* No code runs before it is loaded, so the clocks are at least that much further apart. */
static bool catch_up(struct perf_jit *jit, const struct code_address *at,
                     const struct jit_found *found)
{
    int64_t early_ns = found->until_ns - jit->time_ns;

    if (found->code || !jit->has_offset || !is_anonymous(at->module) ||
        early_ns > jit->max_offset_ns - jit->offset_ns)
        return false;
    /* Code runs soon after it is loaded, and is long dead when its address is used again. So of two
     * offsets that are close, the larger names more samples rightly. */
    if (jit->max_offset_ns - jit->offset_ns - early_ns <= NEAR_BOUND_NS)
        early_ns = jit->max_offset_ns - jit->offset_ns;
    jit->offset_ns += early_ns;
    jit->time_ns += early_ns;
    return true;
}

bool perf_jit_correct_clock(struct perf_jit *jit, const struct code_address *at)
{
    if (!jit->has_code || !is_anonymous(at->module))
        return false;

    struct jit_found found = jit_find(code_of(jit), jit->pid, at->address, jit->time_ns);
    return catch_up(jit, at, &found);
}

struct jit_found perf_jit_find(struct perf_jit *jit, const struct code_address *at)
{
    if (!jit->has_code || !at->address)
        return (struct jit_found){.until_ns = INT64_MAX};

    struct jit_found found = jit_find(code_of(jit), jit->pid, at->address, jit->time_ns);
    if (catch_up(jit, at, &found))
        found = jit_find(code_of(jit), jit->pid, at->address, jit->time_ns);
    if (found.code && is_hidden_by_file(jit, jit_code(code_of(jit), found.code), at->module))
        found.code = 0;
    return found;
}
