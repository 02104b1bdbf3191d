#include "jit/jitdump_record.h"

/* The specification says 1, and some writers took its own revision for the number. */
#define LAST_VERSION 2

bool jitdump_recognises(const void *bytes, size_t size)
{
    return size >= 4 &&
           (!memcmp(bytes, JITDUMP_MAGIC, 4) || !memcmp(bytes, JITDUMP_MAGIC_SWAPPED, 4));
}

const char *jitdump_read_header(struct cursor *dump, struct jitdump_header *header)
{
    bool is_dump = jitdump_recognises(dump->at, dump->left);

    if (!cursor_read(dump, header, sizeof(*header)))
        return "cut off inside its header";
    if (!is_dump)
        return "not a jitdump";
    if (memcmp(header->magic, JITDUMP_MAGIC, sizeof(header->magic)) != 0)
        return "written on a big-endian machine, which qprof cannot read";
    if (header->version > LAST_VERSION)
        return "has a version of the jitdump format that needs a newer qprof";
    if (header->size < sizeof(*header) || !cursor_take(dump, header->size - sizeof(*header)))
        return "its header is damaged";
    return NULL;
}

bool jitdump_next(struct cursor *dump, struct jitdump_record *record)
{
    struct cursor rest = *dump;

    if (!cursor_read(&rest, &record->header, sizeof(record->header)) ||
        record->header.size < sizeof(record->header))
        return false;
    record->fields = cursor_split(&rest, record->header.size - sizeof(record->header));
    if (rest.failed)
        return false;
    *dump = rest;
    return true;
}

static bool is_load(struct cursor at, int32_t pid)
{
    struct jitdump_record record;
    struct jitdump_load load;

    return jitdump_next(&at, &record) && record.header.type == JITDUMP_LOAD &&
           cursor_read(&record.fields, &load, sizeof(load)) && load.pid == pid && load.address &&
           load.address == load.mapped_address && load.size < record.fields.left;
}

bool jitdump_recover(struct cursor *dump, int32_t pid)
{
    for (struct cursor rest = *dump; cursor_take(&rest, 1);) {
        if (is_load(rest, pid)) {
            *dump = rest;
            return true;
        }
    }
    return false;
}
