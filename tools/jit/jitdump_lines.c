#include "jit/jitdump_lines.h"

#include "util/alloc.h"

/* `perf inject` once put the code after an ELF header. V8 and LLVM still allow for that. */
#define ELF_HEADER_SIZE 0x40
#define V8_PADDING 0xdeadbeef
#define RECORD_ALIGNMENT 8
/* perf's own format for "the same file as before". */
#define SAME_FILE "\xff"

/* The file's name follows. */
struct entry {
    uint64_t address;
    int32_t line, column;
};

uint32_t jitdump_lines_bias(const struct jitdump_header *header, struct cursor records)
{
    struct jitdump_record record;
    uint64_t lowest = UINT64_MAX;

    while (jitdump_next(&records, &record)) {
        uint64_t code = cursor_u64(&record.fields);
        uint64_t count = cursor_u64(&record.fields);
        uint64_t first = cursor_u64(&record.fields);
        if (record.header.type == JITDUMP_LINES && count && !record.fields.failed)
            lowest = MIN(lowest, first - code);
    }
    bool is_biased =
        lowest == ELF_HEADER_SIZE || (lowest > ELF_HEADER_SIZE && header->padding == V8_PADDING);
    return is_biased ? ELF_HEADER_SIZE : 0;
}

static bool is_text(const char *name)
{
    for (; *name; name++) {
        if ((unsigned char)*name < ' ')
            return false;
    }
    return true;
}

static bool is_well_formed(struct cursor entries, uint64_t count)
{
    for (uint64_t i = 0; i < count && !entries.failed; i++) {
        cursor_take(&entries, sizeof(struct entry));
        entries.failed |= !is_text(cursor_string(&entries));
    }
    return !entries.failed && entries.left < 2 * RECORD_ALIGNMENT;
}

/* Whether entries of this size all lie in the code. */
static bool has_stride(struct cursor entries, uint64_t count, size_t stride, uint64_t start,
                       uint64_t size)
{
    for (uint64_t i = 0; i < count; i++) {
        struct cursor entry = cursor_split(&entries, stride);
        if (cursor_u64(&entry) - start > size || entry.failed)
            return false;
    }
    return stride > sizeof(struct entry);
}

/* For a script whose path is a slice of another string, node 20 writes as many bytes of its heap
 * in place of the name, NULs among them. The entries are then all of one size, and the code's name
 * has the path. Returns that size, or 0. */
static size_t find_stride(const struct jit_code *code, struct cursor entries, uint64_t count,
                          uint64_t start)
{
    for (size_t padding = 0; code->facts.file && padding < RECORD_ALIGNMENT; padding++) {
        size_t stride = (size_t)((entries.left - MIN(padding, entries.left)) / count);
        if (has_stride(entries, count, stride, start, code->size))
            return stride;
    }
    return 0;
}

/* node 18 writes the first name from memory that it has freed, and "as before" for the others.
 * Returns the size of the first entry, or 0. */
static size_t find_first_size(const struct jit_code *code, struct cursor entries, uint64_t count,
                              uint64_t start)
{
    const size_t stride = sizeof(struct entry) + sizeof(SAME_FILE);

    if (!code->facts.file || count > entries.left / stride)
        return 0;
    for (size_t padding = 0; padding < RECORD_ALIGNMENT; padding++) {
        size_t size = entries.left - (size_t)(count - 1) * stride - padding;
        struct cursor rest = entries;

        cursor_take(&rest, size);
        if (size > sizeof(struct entry) && has_stride(rest, count - 1, stride, start, code->size))
            return size;
    }
    return 0;
}

void jitdump_lines_add(struct jit *jit, struct cursor fields, uint32_t bias)
{
    const struct jit_code *code = vec_last(&jit->codes);
    uint64_t start = cursor_u64(&fields) + bias;
    uint64_t count = cursor_u64(&fields);
    const char *file = strtab_get(&jit->strings, code->facts.file);
    bool is_garbled = count && !is_well_formed(fields, count);
    size_t stride = is_garbled ? find_stride(code, fields, count, start) : 0;
    size_t first_size = is_garbled && !stride ? find_first_size(code, fields, count, start) : 0;
    struct entry entry;

    for (uint64_t i = 0; i < count && cursor_read(&fields, &entry, sizeof(entry)); i++) {
        if (stride || (first_size && !i)) {
            cursor_take(&fields, MAX(stride, first_size) - sizeof(entry));
        } else {
            const char *name = cursor_string(&fields);
            file = strcmp(name, SAME_FILE) != 0 ? name : file;
        }
        if (fields.failed || !is_text(file))
            return;
        jit_add_line(jit, entry.address - start, file, entry.line);
    }
}
