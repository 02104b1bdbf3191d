/* Reads as much of Markdown as the manual uses. The scratch scope owns all that is returned. */
#pragma once

#include <stddef.h>

enum piece_kind {
    PIECE_ANCHOR,      /* of a heading, as GitHub makes it */
    PIECE_LINK,        /* its target */
    PIECE_CODE,        /* between backquotes, in running text */
    PIECE_SHELL,       /* an sh block */
    PIECE_SHELL_UNRUN, /* one that follows <!-- not run: REASON --> */
};

struct piece {
    enum piece_kind kind;
    const char *text;
    int line;
    struct piece *next;
};

/* In the page's order. */
const struct piece *markdown_read(const char *path);
