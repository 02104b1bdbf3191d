#include "timeline/jit.h"

#include <string.h>

#include "util/alloc.h"
#include "util/time.h"

void jit_finish(struct jit *jit)
{
    vec_foreach (code, &jit->codes) {
        free(code->bytes);
        vec_finish(&code->lines);
        vec_finish(&code->notes);
        vec_finish(&code->exits);
    }
    vec_foreach (table, &jit->unwind_tables)
        free(table->bytes);
    vec_foreach (process, &jit->processes)
        jit_ranges_finish(&process->ranges);
    vec_finish(&jit->codes);
    vec_finish(&jit->unwind_tables);
    vec_finish(&jit->processes);
    vec_finish(&jit->seen_in_maps);
    map_finish(&jit->process_ids);
    map_finish(&jit->samples_at);
    strtab_finish(&jit->strings);
}

static uint32_t process_number(const struct jit *jit, int32_t pid)
{
    return map_get(&jit->process_ids, (uint32_t)pid, 0);
}

bool jit_has_process(const struct jit *jit, int32_t pid)
{
    return process_number(jit, pid);
}

static struct jit_process *process_to_change(struct jit *jit, int32_t pid)
{
    if (!process_number(jit, pid)) {
        vec_push(&jit->processes, (struct jit_process){0});
        map_put(&jit->process_ids, (uint32_t)pid, 0, (uint32_t)jit->processes.count);
    }
    jit->changes++;
    return &jit->processes.items[process_number(jit, pid) - 1];
}

static bool is_possible(uint64_t address, uint64_t size, int64_t time_ns)
{
    return size <= UINT32_MAX && address <= UINT64_MAX - size && time_ns >= 0 &&
           time_ns <= MAX_TIME_NS;
}

static void add_range(struct jit *jit, jit_code_id id, uint64_t address, int64_t time_ns)
{
    struct jit_code *code = jit_code(jit, id);
    struct jit_range range = {
        .start = address,
        .end = address + code->size,
        .from_ns = time_ns,
        .until_ns = INT64_MAX,
        .code = id,
        .name = code->name,
        .is_untimed = code->origin == JIT_FROM_MAP,
    };

    code->range = jit_ranges_add(&process_to_change(jit, code->pid)->ranges, range);
}

static void remove_code(struct jit *jit, const struct jit_code *code, int64_t time_ns)
{
    struct jit_range *range = &process_to_change(jit, code->pid)->ranges.all.items[code->range];

    range->until_ns = MIN(range->until_ns, time_ns);
}

static uint8_t *copy_bytes(const void *bytes, size_t size)
{
    return bytes && size ? memcpy(xreallocarray(NULL, size, 1), bytes, size) : NULL;
}

jit_code_id jit_add_code(struct jit *jit, const struct jit_load *load)
{
    if (load->pid <= 0 || !is_possible(load->address, load->size, load->time_ns))
        return 0;

    const char *name = *load->name ? load->name : "[unnamed code]";
    struct jit_code code = {
        .origin = load->origin,
        .pid = load->pid,
        .tid = MAX(load->tid, 0),
        .loaded_ns = load->origin == JIT_FROM_MAP ? 0 : load->time_ns,
        .address = load->address,
        .size = (uint32_t)load->size,
        .name = strtab_add(&jit->strings, name),
        .facts = jit_name_facts(&jit->strings, name),
        .bytes = jit->skips_listings ? NULL : copy_bytes(load->bytes, (size_t)load->size),
        .machine = load->machine,
    };
    vec_push(&jit->codes, code);
    add_range(jit, (jit_code_id)jit->codes.count, load->address, load->time_ns);
    return (jit_code_id)jit->codes.count;
}

/* Runtimes give these in order or nearly so, and the item goes after others of its offset. */
#define INSERT_BY_OFFSET(vec, item)                                                                \
    do {                                                                                           \
        size_t at = (vec)->count;                                                                  \
        vec_reserve(vec, 1);                                                                       \
        if (at && vec_last(vec)->offset > (item).offset)                                           \
            vec_partition(at, vec, old, old->offset <= (item).offset);                             \
        memmove((vec)->items + at + 1, (vec)->items + at, ((vec)->count++ - at) * sizeof(item));   \
        (vec)->items[at] = (item);                                                                 \
    } while (0)

void jit_add_line(struct jit *jit, uint64_t offset, const char *file, int64_t line)
{
    if (!jit->codes.count || offset >= vec_last(&jit->codes)->size)
        return;

    struct jit_line added = {(uint32_t)offset, strtab_add(&jit->strings, file),
                             line > 0 && line <= INT32_MAX ? (uint32_t)line : 0};
    INSERT_BY_OFFSET(&vec_last(&jit->codes)->lines, added);
}

void jit_add_note(struct jit *jit, uint64_t offset, const char *text)
{
    if (!jit->codes.count || (offset >= vec_last(&jit->codes)->size && offset != JIT_NOTE_UNPLACED))
        return;

    struct jit_note added = {(uint32_t)offset, strtab_add(&jit->strings, text)};
    INSERT_BY_OFFSET(&vec_last(&jit->codes)->notes, added);
}

void jit_move(struct jit *jit, jit_code_id id, uint64_t address, int64_t time_ns)
{
    if (!id || !is_possible(address, jit_code(jit, id)->size, time_ns))
        return;
    remove_code(jit, jit_code(jit, id), time_ns);
    add_range(jit, id, address, time_ns);
}

void jit_unload(struct jit *jit, jit_code_id id, int64_t time_ns)
{
    if (!id || !is_possible(0, 0, time_ns) || jit_code(jit, id)->unloaded_ns)
        return;
    remove_code(jit, jit_code(jit, id), time_ns);
    jit_code(jit, id)->unloaded_ns = time_ns;
}

uint32_t jit_add_unwind_table(struct jit *jit, const void *bytes, size_t size, uint64_t address)
{
    vec_push(&jit->unwind_tables,
             (struct jit_unwind_table){copy_bytes(bytes, size), size, address});
    return (uint32_t)jit->unwind_tables.count;
}

void jit_fork(struct jit *jit, int32_t pid, int32_t parent, int64_t time_ns)
{
    uint32_t parent_number = process_number(jit, parent);

    if (!parent_number) {
        jit_exec(jit, pid);
        return;
    }
    struct jit_process *child = process_to_change(jit, pid);
    child->parent = parent_number;
    child->forked_ns = time_ns;
}

void jit_exec(struct jit *jit, int32_t pid)
{
    if (process_number(jit, pid))
        process_to_change(jit, pid)->parent = 0;
}

struct jit_found jit_find(struct jit *jit, int32_t pid, uint64_t address, int64_t time_ns)
{
    uint32_t number = process_number(jit, pid);

    if (!number)
        return (struct jit_found){.until_ns = INT64_MAX};

    struct jit_process *process = &jit->processes.items[number - 1];
    struct jit_found own = jit_ranges_find(&process->ranges, address, time_ns), found = own;

    /* Reused pids can make a circle of parents. */
    for (size_t steps = 0; !found.code && process->parent && steps < jit->processes.count;
         steps++) {
        time_ns = process->forked_ns;
        process = &jit->processes.items[process->parent - 1];
        found = jit_ranges_find(&process->ranges, address, time_ns);
    }
    found.from_ns = own.from_ns;
    found.until_ns = own.until_ns;
    return found;
}

struct jit_line jit_line_at(const struct jit_code *code, uint32_t offset)
{
    size_t later;

    vec_partition(later, &code->lines, line, line->offset <= offset);
    if (!later && code->facts.file)
        return (struct jit_line){0, code->facts.file, code->facts.line};
    if (!later)
        return (struct jit_line){.file = code->lines.count ? code->lines.items[0].file : 0};
    return code->lines.items[later - 1];
}

uint32_t jit_samples_at(const struct jit *jit, jit_code_id id, uint32_t offset, bool is_inner)
{
    return map_get(&jit->samples_at, (uint64_t)offset << 1 | is_inner, id);
}

void jit_count_sample(struct jit *jit, const struct jit_found *found, bool is_innermost,
                      bool recurs)
{
    struct jit_code *code = jit_code(jit, found->code);

    code->total_samples += !recurs;
    code->samples += is_innermost;
    map_put(&jit->samples_at, (uint64_t)found->offset << 1 | !is_innermost, found->code,
            jit_samples_at(jit, found->code, found->offset, !is_innermost) + 1);
}

static int compare_addresses(const void *a, const void *b)
{
    const struct jit_address *left = a, *right = b;

    return left->pid != right->pid ? COMPARE(left->pid, right->pid)
                                   : COMPARE(left->address, right->address);
}

void jit_doubt_hidden(struct jit *jit)
{
    __auto_type seen = &jit->seen_in_maps;
    size_t first;

    vec_sort(seen, compare_addresses);
    vec_foreach (code, &jit->codes) {
        struct jit_address start = {code->pid, code->address};

        if (code->origin != JIT_FROM_MAP || code->first_seen_ns)
            continue;
        vec_partition(first, seen, at, compare_addresses(at, &start) < 0);
        code->is_uncertain = first < seen->count && seen->items[first].pid == code->pid &&
                             seen->items[first].address - code->address < code->size;
    }
}
