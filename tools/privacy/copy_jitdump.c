#include "jit/jitdump_record.h"
#include "privacy/copy.h"
#include "util/alloc.h"

#define LINES_HEAD_SIZE 16
#define LINE_ENTRY_SIZE 16
#define MAX_CODE_SIZE (64u << 20)
#define SAME_FILE "\xff"
/* No text, so that a reader still sees that the names are garbled. */
#define BLANK 1

/* Marks the entries, which begin with an address in the code, and returns how many there are. */
static uint64_t find_entries(struct cursor fields, bool *is_entry)
{
    uint64_t code, address, count = 0;

    memcpy(&code, fields.at, sizeof(code));
    memset(is_entry, true, LINES_HEAD_SIZE);
    for (size_t at = LINES_HEAD_SIZE; at + LINE_ENTRY_SIZE <= fields.left; at++) {
        size_t end = at + LINE_ENTRY_SIZE;

        memcpy(&address, fields.at + at, sizeof(address));
        if (address - code > MAX_CODE_SIZE)
            continue;
        if (fields.left - end >= sizeof(SAME_FILE) &&
            !memcmp(fields.at + end, SAME_FILE, sizeof(SAME_FILE)))
            end += sizeof(SAME_FILE);
        memset(is_entry + at, true, end - at);
        count++;
    }
    return count;
}

static bool has_garbled_names(struct cursor fields, const bool *is_entry)
{
    for (size_t i = LINES_HEAD_SIZE; i < fields.left; i++) {
        bool follows_end = !is_entry[i - 1] && !fields.at[i - 1];
        if (!is_entry[i] && fields.at[i] && (fields.at[i] < ' ' || follows_end))
            return true;
    }
    return false;
}

/* In place of a script's name, node may write any bytes of its heap; see jit/jitdump_lines.c. */
static void copy_line_table(struct copy *copy, struct cursor fields)
{
    bool *is_entry = xcalloc(fields.left, sizeof(*is_entry));
    char *draft = copy_draft(copy, fields);
    uint64_t count;

    memcpy(&count, fields.at + sizeof(uint64_t), sizeof(count));
    if (find_entries(fields, is_entry) >= count && has_garbled_names(fields, is_entry)) {
        for (size_t i = 0; i < fields.left; i++)
            draft[i] = (char)(is_entry[i] ? draft[i] : BLANK);
    } else {
        user_names_hide(copy->names, draft, fields.left);
    }
    copy_plain(copy, cursor_over(draft, fields.left));
    free(is_entry);
}

void copy_jitdump(struct copy *copy, const struct input_file *file)
{
    struct cursor rest = cursor_over(file->bytes, file->size), start = rest;
    struct jitdump_header header;
    struct jitdump_record record;

    if (!jitdump_read_header(&rest, &header)) {
        for (; jitdump_next(&rest, &record); start = rest) {
            copy_plain(copy, bytes_between(start.at, record.fields.at));
            if (record.header.type == JITDUMP_LINES && record.fields.left >= LINES_HEAD_SIZE)
                copy_line_table(copy, record.fields);
            else
                copy_masked(copy, record.fields);
        }
    }
    copy_masked(copy, start);
}
