#include "privacy/shell_paths.h"

#include "privacy/user_names.h"
#include "util/alloc.h"
#include "util/shell.h"
#include "util/text.h"

typedef VEC(char) text_buffer;

static void append(text_buffer *words, const char *text)
{
    size_t size = strlen(text);

    vec_append(words, text, size);
}

/* The length of the character at `at` if it may be shown, or else 0. */
static size_t shown_size(const char *path, const char *hidden, size_t at)
{
    /* An "x" of the name itself looks the same once hidden, so it goes by its neighbours. */
    size_t begin = at, end = at + strspn(hidden + at, "x");

    while (begin && hidden[at] == 'x' && hidden[begin - 1] == 'x')
        begin--;
    if (memcmp(path + begin, hidden + begin, end - begin) != 0 || (unsigned char)path[at] < ' ')
        return 0;
    return text_char_size(path + at);
}

static void append_pattern(text_buffer *words, const char *path, const char *hidden, size_t at)
{
    while (path[at]) {
        size_t begin = at;

        for (size_t size; path[at] && (size = shown_size(path, hidden, at));)
            at += size;
        if (at > begin) {
            char *part = xasprintf("%.*s", (int)(at - begin), path + begin);
            char *quoted = shell_quote(part);

            append(words, quoted);
            free(quoted);
            free(part);
        }
        if (path[at])
            append(words, "*");
        while (path[at] && !shown_size(path, hidden, at))
            at++;
    }
}

/* A relative path begins with a name that the rule for paths would not take for a folder's. */
static char *hide_names(struct user_names *names, const char *path)
{
    char *hidden = xstrdup(path), *slash = strchr(hidden, '/');

    user_names_hide(names, hidden, strlen(hidden));
    if (slash)
        *slash = '\0';
    user_names_hide_file_name(names, hidden);
    if (slash)
        *slash = '/';
    return hidden;
}

static void append_path(text_buffer *words, struct user_names *names, const char *path)
{
    const char *home = getenv("HOME");
    size_t home_size = home ? strlen(home) : 0, at = 0;
    char *hidden = hide_names(names, path);

    if (home_size > 1 && !strncmp(path, home, home_size) && path[home_size] == '/') {
        append(words, "~/");
        at = home_size + 1;
    } else if (*path == '-') {
        append(words, "./");
    }
    append_pattern(words, path, hidden, at);
    free(hidden);
}

char *shell_paths_without_users(const char *const *paths, size_t count)
{
    struct user_names names = {0};
    text_buffer words = {0};

    user_names_add_accounts(&names, paths, count);
    for (size_t i = 0; i < count; i++) {
        append(&words, i ? " " : "");
        append_path(&words, &names, paths[i]);
    }
    user_names_finish(&names);
    vec_push(&words, '\0');
    return words.items;
}
