#include "formats/build_id.h"
#include "formats/notes_format.h"
#include "privacy/copy.h"
#include "util/alloc.h"

#define MODULE_HEAD_SIZE (2 * sizeof(uint64_t) + 2 * (1 + (size_t)BUILD_ID_MAX_SIZE))
#define TYPE_LIMIT 64

/* Old captures have the whole command line. The new key is as long as the old one. */
static void keep_only_program(char *key)
{
    char *line = key + sizeof("command"), *arguments = line + strcspn(line, " \t\n=");

    memcpy(key, "program", sizeof("program"));
    memset(arguments, 0, strlen(arguments));
}

/* Facts are found by their keys, so that damage to a note's header lets none through. */
static void copy_facts(struct copy *copy, struct cursor bytes)
{
    char *draft = copy_draft(copy, bytes), *end = draft + bytes.left;

    for (char *text = draft; text < end; text += strlen(text) + 1) {
        char *value = text + strlen(text) + 1;
        if (value < end && !strcmp(text, "command"))
            keep_only_program(text);
        else if (value < end && !strcmp(text, HOME_FACT))
            user_names_hide_home(copy->names, value);
    }
    user_names_hide(copy->names, draft, bytes.left);
    copy_plain(copy, cursor_over(draft, bytes.left));
}

static void copy_note(struct copy *copy, uint32_t type, struct cursor fields)
{
    if (type == NOTE_FACT)
        copy_facts(copy, fields);
    else if (type == NOTE_MODULE)
        copy_masked_after(copy, fields, MODULE_HEAD_SIZE);
    else
        copy_masked(copy, fields);
}

static bool next_note(struct cursor *notes, struct note_header *header, struct cursor *fields)
{
    cursor_read(notes, header, sizeof(*header));
    *fields = cursor_split(notes, header->size);
    return !notes->failed && header->type && header->type < TYPE_LIMIT;
}

/* A size that is wrong but fits would take other notes for this one's fields. */
static bool is_at_note(struct cursor notes)
{
    struct note_header header;
    struct cursor fields;

    return next_note(&notes, &header, &fields) &&
           (!notes.left || next_note(&notes, &header, &fields));
}

void copy_notes(struct copy *copy, const struct input_file *file)
{
    struct cursor rest = cursor_over(file->bytes, file->size), fields;
    struct note_header header;

    copy_plain(copy, cursor_split(&rest, MIN(sizeof(struct notes_header), rest.left)));
    while (rest.left) {
        struct cursor damaged = rest;

        while (rest.left && !is_at_note(rest))
            cursor_take(&rest, 1);
        copy_facts(copy, cursor_split(&damaged, damaged.left - rest.left));
        if (next_note(&rest, &header, &fields)) {
            copy_plain(copy, cursor_over(&header, sizeof(header)));
            copy_note(copy, header.type, fields);
        }
    }
}
