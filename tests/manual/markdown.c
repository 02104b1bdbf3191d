#include "markdown.h"

#include <ctype.h>

#include "support/test.h"

struct reader {
    struct piece **end;
    int line;
};

static bool begins(const char *text, const char *start)
{
    return !strncmp(text, start, strlen(start));
}

static struct piece *add(struct reader *reader, enum piece_kind kind, const char *text, size_t size)
{
    struct piece *piece = scratch_alloc(sizeof(*piece));

    *piece = (struct piece){kind, scratch_printf("%.*s", (int)size, text), reader->line, NULL};
    *reader->end = piece;
    reader->end = &piece->next;
    return piece;
}

static void add_anchor(struct reader *reader, const char *heading)
{
    char *anchor = scratch_alloc(strlen(heading) + 1);
    size_t size = 0;

    for (const char *at = heading + strspn(heading, "# "); *at; at++) {
        if (isalnum((unsigned char)*at) || *at == '_')
            anchor[size++] = (char)tolower((unsigned char)*at);
        else if (*at == ' ' || *at == '-')
            anchor[size++] = '-';
    }
    add(reader, PIECE_ANCHOR, anchor, size);
}

static void add_each(struct reader *reader, enum piece_kind kind, const char *line,
                     const char *opening, char closing)
{
    for (const char *at = line; (at = strstr(at, opening));) {
        const char *inside = at + strlen(opening), *end = strchr(inside, closing);
        if (!end)
            return;
        add(reader, kind, inside, (size_t)(end - inside));
        at = end + 1;
    }
}

const struct piece *markdown_read(const char *path)
{
    struct piece *first = NULL, *block = NULL;
    struct reader reader = {.end = &first};
    char *rest = scratch_read(path, NULL);
    const char *previous = "";
    bool is_fenced = false;

    for (const char *line; (line = strsep(&rest, "\n")); previous = line) {
        line += strspn(line, " ");
        reader.line++;
        if (begins(line, "```")) {
            bool is_run = !begins(previous, "<!-- not run: ");
            is_fenced = !is_fenced;
            block = NULL;
            if (!strcmp(line, "```sh"))
                block = add(&reader, is_run ? PIECE_SHELL : PIECE_SHELL_UNRUN, "", 0);
        } else if (block) {
            block->text = scratch_printf("%s%s\n", block->text, line);
        } else if (!is_fenced && *line == '#') {
            add_anchor(&reader, line);
        } else if (!is_fenced) {
            add_each(&reader, PIECE_LINK, line, "](", ')');
            add_each(&reader, PIECE_CODE, line, "`", '`');
        }
    }
    return first;
}
