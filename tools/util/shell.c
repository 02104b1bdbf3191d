#include "util/shell.h"

#include <string.h>

#include "util/alloc.h"

char *shell_quote(const char *word)
{
    static const char plain[] =
        "ABCDEFGHIJKLMNOPQRSTUVWXYZabcdefghijklmnopqrstuvwxyz0123456789_+-./:,@";

    if (*word && !word[strspn(word, plain)])
        return xstrdup(word);

    char *quoted = xcalloc(4 * strlen(word) + sizeof("''"), 1), *end = stpcpy(quoted, "'");
    for (; *word; word++)
        end = stpcpy(end, *word == '\'' ? "'\\''" : (char[]){*word, '\0'});
    *end = '\'';
    return quoted;
}
