#include "jit/itt_code.h"

#include "formats/sideband_walk.h"
#include "jit/itt_object.h"
#include "jit/mangled.h"

/* A runtime tells of a method and of what it inlined in one go. */
#define MAX_INLINE_DISTANCE 256

/* Of an SB_JIT_OBJECT, `record` has the time, the id and the thread. */
struct jit_record {
    struct sb_jit_code record;
    struct cursor tail;
    struct cursor sections; /* empty unless it is an object */
};

/* The codes of one load have consecutive ids. */
struct load {
    jit_code_id first, last;
};

struct code_tail {
    struct cursor lines;
    const char *name, *file;
    const void *bytes;
};

bool itt_code_add(itt_code_list *list, const struct sb_jit_code *record, struct cursor tail)
{
    if (!is_time(record->time_ns) || record->tid <= 0)
        return false;
    vec_push(list, (struct jit_record){.record = *record, .tail = tail});
    return true;
}

bool itt_code_add_object(itt_code_list *list, const struct sb_jit_object *record,
                         struct cursor tail)
{
    struct sb_jit_code load = {
        .time_ns = record->time_ns, .id = record->id, .tid = record->tid, .event = SB_JIT_LOADED};
    struct cursor sections =
        cursor_split(&tail, (uint64_t)record->section_count * sizeof(struct sb_jit_section));

    if (!sections.left || !itt_code_add(list, &load, tail))
        return false;
    vec_last(list)->sections = sections;
    return true;
}

static struct code_tail split_tail(const struct jit_record *code)
{
    struct cursor rest = code->tail;
    struct code_tail tail;

    tail.lines =
        cursor_split(&rest, (uint64_t)code->record.line_count * sizeof(struct sb_jit_line));
    tail.name = cursor_string(&rest);
    tail.file = cursor_string(&rest);
    tail.bytes =
        code->record.byte_count == code->record.size ? cursor_take(&rest, code->record.size) : NULL;
    return tail;
}

static void note_inlined(const itt_code_list *list, struct jit *jit, const struct jit_record *code)
{
    const struct jit_record *all = list->items;
    size_t index = (size_t)(code - all);

    for (size_t i = index - MIN(index, MAX_INLINE_DISTANCE);
         i < MIN(index + MAX_INLINE_DISTANCE, list->count); i++) {
        uint64_t offset = all[i].record.address - code->record.address;
        if (all[i].record.event != SB_JIT_INLINED || offset >= code->record.size)
            continue;

        char *note = xasprintf("inlined %s", split_tail(&all[i]).name);
        jit_add_note(jit, offset, note);
        free(note);
    }
}

static void add_code(const itt_code_list *list, struct jit *jit, const struct jit_record *code,
                     struct jit_load load)
{
    struct code_tail tail = split_tail(code);
    struct sb_jit_line line;
    uint32_t offset = 0;

    load.address = code->record.address;
    load.size = code->record.size;
    load.machine = code->record.machine;
    load.name = *tail.name ? tail.name : "unnamed code";
    load.bytes = tail.bytes;
    if (!jit_add_mangled_code(jit, load))
        return;
    for (; *tail.file && cursor_read(&tail.lines, &line, sizeof(line)); offset = line.end_offset) {
        if (line.end_offset > offset)
            jit_add_line(jit, offset, tail.file, line.line);
    }
    note_inlined(list, jit, code);
}

static void unload(struct jit *jit, struct load *load, int64_t time_ns)
{
    for (; load->first <= load->last; load->first++)
        jit_unload(jit, load->first, time_ns);
}

size_t itt_code_load(const itt_code_list *list, struct jit *jit, int32_t pid)
{
    VEC(struct load) loads = {0};
    struct map load_numbers = {0};
    size_t unreadable_count = 0;

    vec_foreach (code, list) {
        const struct sb_jit_code *record = &code->record;
        struct jit_load load = {
            .origin = JIT_FROM_ITT,
            .pid = pid,
            .tid = record->tid,
            .time_ns = record->time_ns,
        };
        uint32_t number = map_get(&load_numbers, record->id, 0);
        jit_code_id first = (jit_code_id)jit->codes.count + 1;

        if (record->event == SB_JIT_UNLOADED && number && loads.items)
            unload(jit, &loads.items[number - 1], record->time_ns);
        if (record->event != SB_JIT_LOADED)
            continue;

        if (code->sections.left)
            unreadable_count += !itt_object_add(jit, code->tail, code->sections, load);
        else
            add_code(list, jit, code, load);
        vec_push(&loads, (struct load){first, (jit_code_id)jit->codes.count});
        map_put(&load_numbers, record->id, 0, (uint32_t)loads.count);
    }
    map_finish(&load_numbers);
    vec_finish(&loads);
    return unreadable_count;
}

void itt_code_load_modules(struct cursor file, struct jit *jit)
{
    struct cursor records, tail;
    struct sb_header header;
    struct sb_chunk chunk;
    itt_code_list list = {0};
    union body body;
    uint16_t type;
    int32_t pid = 0;

    if (!next_header(&file, &header) || header.version != SB_VERSION)
        return;
    while (next_chunk(&file, &chunk, &records)) {
        while (chunk.stream == SB_STATE && next_record(&records, &type, &body, &tail)) {
            if (type == SB_PROCESS)
                pid = body.process.pid;
            else if (type == SB_JIT_OBJECT)
                itt_code_add_object(&list, &body.jit_object, tail);
            else if (type == SB_JIT_CODE && body.jit_code.event == SB_JIT_UNLOADED)
                itt_code_add(&list, &body.jit_code, tail);
        }
    }
    if (pid > 0)
        itt_code_load(&list, jit, pid);
    vec_finish(&list);
}
