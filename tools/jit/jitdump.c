#include "jit/jitdump.h"

#include "jit/jitdump_lines.h"
#include "jit/mangled.h"
#include "util/alloc.h"
#include "util/time.h"

#define EH_HEADER_VERSION 1
#define EH_ABSOLUTE_64 0x04 /* DW_EH_PE_udata8, with or without DW_EH_PE_signed */
#define EH_SIGNED 0x08u

void jitdump_finish(struct jitdump *dump)
{
    vec_finish(&dump->waiting);
    vec_finish(&dump->next_table);
    map_finish(&dump->waiting_numbers);
    map_finish(&dump->code_ids);
}

int64_t jitdump_time_ns(const struct jitdump *dump, uint64_t time)
{
    if (dump->header.flags & JITDUMP_FLAG_TSC)
        return tsc_clock_convert(&dump->tsc, time);
    return time <= MAX_TIME_NS ? (int64_t)time : -1;
}

/* JITLink writes the lines of a whole object before any of its loads, so they go by address. */
static void keep_for_load(struct jitdump *dump, const struct jitdump_record *record)
{
    struct cursor fields = record->fields;
    uint64_t address = cursor_u64(&fields);

    if (dump->only_unwinding || fields.failed)
        return;
    vec_push(&dump->waiting, record->fields);
    map_put(&dump->waiting_numbers, address, record->header.type, (uint32_t)dump->waiting.count);
}

static struct cursor take_kept(struct jitdump *dump, uint64_t address, enum jitdump_type type)
{
    uint32_t number = map_get(&dump->waiting_numbers, address, type);

    if (!number)
        return cursor_over(NULL, 0);
    map_put(&dump->waiting_numbers, address, type, 0);
    return dump->waiting.items[number - 1];
}

static void add_notes(struct jit *jit, struct cursor fields)
{
    cursor_u64(&fields);
    for (uint64_t count = cursor_u64(&fields); count && !fields.failed; count--) {
        uint32_t offset = cursor_u32(&fields);
        const char *text = cursor_string(&fields);
        if (!fields.failed)
            jit_add_note(jit, offset, text);
    }
}

/* The specification puts the table's header first, as JITLink does, whose header has the table's
 * address. V8 and CPython put it last. No table starts as a header does, with an odd length. */
static bool read_unwind(struct jitdump *dump, struct cursor fields)
{
    uint64_t size = cursor_u64(&fields);
    uint64_t header_size = cursor_u64(&fields);

    cursor_u64(&fields); /* how much of it is mapped */
    struct cursor data = cursor_split(&fields, size), header = {0};
    if (data.failed || header_size > size)
        return false;
    if (size && data.at[0] == EH_HEADER_VERSION)
        header = cursor_split(&data, header_size);
    struct cursor table = cursor_split(&data, size - header_size);

    bool is_absolute = (cursor_u32(&header) >> 8 & 0xff & ~EH_SIGNED) == EH_ABSOLUTE_64;
    uint64_t address = cursor_u64(&header);
    dump->shared_table = 0;
    dump->next_table.count = 0;
    if (table.left && is_absolute && !header.failed) {
        dump->shared_table = jit_add_unwind_table(dump->jit, table.at, table.left, address);
    } else if (table.left) {
        vec_append(&dump->next_table, table.at, table.left);
    }
    return true;
}

/* perf puts such a table after the code, at the next multiple of 8. Writers have differed over the
 * gap, so a table of one function is put where that starts at the code. */
static uint64_t table_address(struct cursor table, const struct jit_code *code)
{
    uint64_t address = 0;
    size_t functions = 0;

    for (struct cursor rest = table; rest.left;) {
        struct cursor entry = cursor_split(&rest, cursor_u32(&rest));
        bool is_function = cursor_u32(&entry);
        uint64_t field = (uint64_t)(entry.failed ? 0 : entry.at - table.at);
        int32_t distance = (int32_t)cursor_u32(&entry);
        if (is_function && !entry.failed) {
            address = code->address - (uint64_t)(int64_t)distance - field;
            functions++;
        }
    }
    return functions == 1 ? address : code->address + (((uint64_t)code->size + 7) & ~7ull);
}

static uint32_t take_table(struct jitdump *dump, const struct jit_code *code)
{
    struct cursor table = cursor_over(dump->next_table.items, dump->next_table.count);

    if (!table.left)
        return dump->shared_table;
    dump->next_table.count = 0;
    return jit_add_unwind_table(dump->jit, table.at, table.left, table_address(table, code));
}

/* A forked child may go on writing to its parent's dump. The ids of a PID namespace mean nothing
 * to the recording, so there all is put down to the main thread. */
static void set_loader(const struct jitdump *dump, const struct jitdump_load *fields,
                       struct jit_load *load)
{
    bool has_own_ids = dump->pid == dump->header.pid && fields->pid > 0;

    load->pid = has_own_ids ? fields->pid : dump->pid;
    load->tid = has_own_ids && fields->tid > 0 ? fields->tid : load->pid;
}

/* A forked child also writes out what its parent had buffered. */
static bool is_repeat(const struct jitdump *dump, uint64_t index, const struct jit_load *load)
{
    jit_code_id id = map_get(&dump->code_ids, index, 0);

    return id && jit_code(dump->jit, id)->loaded_ns == load->time_ns &&
           jit_code(dump->jit, id)->address == load->address;
}

static bool read_load(struct jitdump *dump, struct cursor fields, int64_t time_ns)
{
    struct jitdump_load head;

    cursor_read(&fields, &head, sizeof(head));
    struct jit_load load = {
        .origin = JIT_FROM_DUMP,
        .time_ns = time_ns,
        .address = head.address,
        .size = head.size,
        .name = cursor_string(&fields),
        .machine = (uint16_t)dump->header.machine,
    };
    if (fields.failed)
        return false;
    if (!dump->only_unwinding)
        load.bytes = cursor_take(&fields, head.size);
    set_loader(dump, &head, &load);

    struct cursor lines = take_kept(dump, head.address, JITDUMP_LINES);
    struct cursor notes = take_kept(dump, head.address, JITDUMP_NOTES);
    if (is_repeat(dump, head.index, &load)) {
        dump->next_table.count = 0;
        return true;
    }
    jit_code_id id = jit_add_mangled_code(dump->jit, load);
    if (!id)
        return false;
    jitdump_lines_add(dump->jit, lines, dump->line_bias);
    add_notes(dump->jit, notes);
    jit_code(dump->jit, id)->unwind_table = take_table(dump, jit_code(dump->jit, id));
    map_put(&dump->code_ids, head.index, 0, id);
    dump->load_count++;
    dump->last_ns = time_ns;
    return true;
}

static bool read_move(struct jitdump *dump, struct cursor fields, int64_t time_ns)
{
    struct jitdump_move move;

    if (!cursor_read(&fields, &move, sizeof(move)))
        return false;
    jit_move(dump->jit, map_get(&dump->code_ids, move.index, 0), move.address, time_ns);
    return true;
}

static bool read_unload(struct jitdump *dump, struct cursor fields, int64_t time_ns)
{
    uint64_t index = cursor_u64(&fields);

    if (!fields.failed)
        jit_unload(dump->jit, map_get(&dump->code_ids, index, 0), time_ns);
    return !fields.failed;
}

static bool read_exit(struct jitdump *dump, struct cursor fields)
{
    jit_code_id from = map_get(&dump->code_ids, cursor_u64(&fields), 0);
    struct jit_exit exit = {.target = map_get(&dump->code_ids, cursor_u64(&fields), 0)};

    exit.number = cursor_u32(&fields);
    exit.offset = cursor_u32(&fields);

    const char *guard = cursor_string(&fields);
    if (!fields.failed && from && exit.target) {
        exit.guard = strtab_add(&dump->jit->strings, guard);
        vec_push(&jit_code(dump->jit, from)->exits, exit);
    }
    return !fields.failed;
}

static bool read_record(struct jitdump *dump, const struct jitdump_record *record)
{
    int64_t time_ns = jitdump_time_ns(dump, record->header.time);

    switch (record->header.type) {
    case JITDUMP_LOAD:
        return read_load(dump, record->fields, time_ns);
    case JITDUMP_MOVE:
        return read_move(dump, record->fields, time_ns);
    case JITDUMP_UNLOAD:
        return read_unload(dump, record->fields, time_ns);
    case JITDUMP_EXIT:
        return read_exit(dump, record->fields);
    case JITDUMP_UNWIND:
        return read_unwind(dump, record->fields);
    case JITDUMP_LINES:
    case JITDUMP_NOTES:
        keep_for_load(dump, record);
        return true;
    default:
        return true;
    }
}

void jitdump_read(struct jitdump *dump, struct cursor *records)
{
    struct jitdump_record record;

    for (struct cursor rest = *records; jitdump_next(&rest, &record) && read_record(dump, &record);)
        *records = rest;
}

struct jitdump_damage jitdump_read_all(struct jitdump *dump, struct cursor records)
{
    struct jitdump_record record;

    dump->line_bias = jitdump_lines_bias(&dump->header, records);
    jitdump_read(dump, &records);

    struct jitdump_damage damage = {records.left, dump->load_count, dump->last_ns, false};
    struct cursor at_fault = records;
    bool is_whole = jitdump_next(&at_fault, &record);
    damage.is_cut = !is_whole && (records.left < sizeof(record.header) ||
                                  record.header.size >= sizeof(record.header));

    while (records.left && jitdump_recover(&records, dump->header.pid)) {
        damage.is_cut = false;
        dump->next_table.count = dump->shared_table = 0;
        map_finish(&dump->waiting_numbers);
        jitdump_read(dump, &records);
    }
    return damage;
}

uint64_t jitdump_start_time(const struct jitdump_header *header, struct cursor records)
{
    struct jitdump_record first;

    if (!jitdump_next(&records, &first))
        return 0;

    /* A wall clock in microseconds is near a time since boot only by chance, after three weeks. */
    uint64_t wait = first.header.time - header->time;
    bool is_same_clock = header->time && header->time <= first.header.time &&
                         wait < 3600ull * NS_PER_S && wait < header->time;
    return is_same_clock ? header->time : first.header.time;
}
